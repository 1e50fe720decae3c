// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/pmu.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "collector/events/cpus.h"
#include "libbase/suggestions.h"
#include "libbase/text.h"

void pmus_deinit(pmu_vector *pmus)
{
	FOR_EACH(pmu, pmus)
		free(pmu->directory);
	vector_deinit(pmus);
}

static bool has_file(const char *directory, const char *name)
{
	char path[PATH_MAX];
	return sysfs_join(path, directory, name) && access(path, F_OK) == 0;
}

static struct error *add_pmu(const char *devices, const char *name, pmu_vector *pmus)
{
	char path[PATH_MAX];
	uint64_t type;
	if (!sysfs_join(path, devices, name) || !sysfs_read_number(path, "type", &type) ||
	    type > UINT32_MAX)
		return NULL;

	TRY(vector_reserve(pmus, 1));
	char *directory = strdup(path);
	TRY_ALLOC(directory);

	/* Only a core type has `cpus`: Intel's cpu_core and cpu_atom, or an Arm cluster. */
	bool is_core =
		strcmp(name, "cpu") == 0 || strcmp(name, "cpum_cf") == 0 || has_file(path, "cpus");
	pmus->items[pmus->count++] = (struct pmu){
		.directory = directory,
		.name = text_base_name(directory),
		.type = (uint32_t)type,
		.is_core = is_core,
		.is_cpu_wide = !is_core && has_file(path, "cpumask"),
	};
	return NULL;
}

/* The length of a PMU's name without the _N of an instance. */
static size_t family_length(const char *name)
{
	const char *underscore = strrchr(name, '_');
	uint64_t number;
	bool is_instance = underscore && text_to_u64(underscore + 1, 10, &number);
	return is_instance ? (size_t)(underscore - name) : strlen(name);
}

bool pmus_are_alike(const struct pmu *one, const struct pmu *other)
{
	size_t length = family_length(one->name);
	return (one->is_core && other->is_core) || (length == family_length(other->name) &&
						    memcmp(one->name, other->name, length) == 0);
}

static bool name_matches(const char *name, const char *glob)
{
	size_t length = family_length(name);
	return fnmatch(glob, name, FNM_CASEFOLD) == 0 ||
	       (strlen(glob) == length && strncasecmp(name, glob, length) == 0);
}

static bool matches(const struct pmu *pmu, const char *glob)
{
	static const char prefix[] = "uncore_";
	if (strcasecmp(glob, "cpu") == 0)
		return pmu->is_core;
	return name_matches(pmu->name, glob) || (text_starts_with(pmu->name, prefix) &&
						 name_matches(pmu->name + strlen(prefix), glob));
}

static void remove_pmu(pmu_vector *pmus, size_t index)
{
	struct pmu *pmu = &pmus->items[index];
	free(pmu->directory);
	memmove(pmu, pmu + 1, (--pmus->count - index) * sizeof(*pmu));
}

struct error *pmus_find(const char *sys, const char *name, pmu_vector *found)
{
	char devices[PATH_MAX];
	AUTO_SYSFS_NAMES struct sysfs_names names = { 0 };
	if (sysfs_join(devices, sys ? sys : "/sys", "bus/event_source/devices"))
		TRY(sysfs_list(devices, ".", &names));

	const char *exact = name ? sysfs_names_find(&names, name) : NULL;
	if (exact)
		return add_pmu(devices, exact, found);
	FOR_EACH(entry, &names)
		TRY(add_pmu(devices, (*entry)->d_name, found));
	for (size_t index = found->count; name && index--;) {
		if (!matches(&found->items[index], name))
			remove_pmu(found, index);
	}
	return NULL;
}

struct error *pmus_find_by_alias(const char *sys, const char *alias, pmu_vector *found)
{
	TRY(pmus_find(sys, NULL, found));
	for (size_t index = found->count; index--;) {
		AUTO_SYSFS_NAMES struct sysfs_names aliases = { 0 };
		TRY(pmu_list_aliases(&found->items[index], &aliases));
		if (!sysfs_names_find(&aliases, alias))
			remove_pmu(found, index);
	}
	return NULL;
}

static int compare_types(const void *a, const void *b)
{
	return COMPARE(((const struct pmu *)a)->type, ((const struct pmu *)b)->type);
}

struct error *pmus_find_core_types(const char *sys, pmu_vector *found)
{
	TRY(pmus_find(sys, "cpu", found));
	if (found->count == 1)
		remove_pmu(found, 0);
	vector_sort(found, compare_types);
	return NULL;
}

struct error *pmus_explain_unknown(const char *sys, const char *name)
{
	CLEANUP(pmus_deinit) pmu_vector all = { 0 };
	struct error *err = pmus_find(sys, NULL, &all);
	if (err)
		return err;
	if (strcasecmp(name, "cpu") == 0)
		return error_hint(error_usage("this machine has no PMU (hardware counters), as is "
					      "usual in a virtual machine"),
				  "'hotbin list --available' shows what opens");

	struct suggestions suggestions = { .wanted = name };
	FOR_EACH(pmu, &all)
		suggestions_add_candidate(&suggestions, pmu->name);
	err = error_hint(error_usage("the kernel has no PMU called '%s'", name),
			 "'hotbin list --pmus --available' shows their names");
	return suggestions_add_hint(&suggestions, err);
}

struct error *pmu_cpus(const struct pmu *pmu, const char *sys, cpu_vector *cpus)
{
	const char *file = pmu->is_cpu_wide ? "cpumask" : "cpus";
	char path[PATH_MAX];
	if (!has_file(pmu->directory, file) || !sysfs_join(path, pmu->directory, file))
		return cpus_online(sys, cpus);

	AUTO_VECTOR cpu_vector online = { 0 };
	TRY(cpus_online(sys, &online));
	TRY(cpus_read(path, cpus));
	cpus_intersect(cpus, &online);
	return NULL;
}

struct error *pmu_list_terms(const struct pmu *pmu, struct sysfs_names *terms)
{
	return sysfs_list(pmu->directory, "format", terms);
}

struct error *pmu_list_aliases(const struct pmu *pmu, struct sysfs_names *aliases)
{
	TRY(sysfs_list(pmu->directory, "events", aliases));

	/* Files such as ALIAS.scale and ALIAS.unit describe an alias. */
	size_t kept = 0;
	FOR_EACH(alias, aliases) {
		if (strchr((*alias)->d_name, '.'))
			free(*alias);
		else
			aliases->items[kept++] = *alias;
	}
	aliases->count = kept;
	return NULL;
}
