// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/pmu.h"

#include <stdio.h>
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
	bool is_core = strcmp(name, "cpu") == 0 || has_file(path, "cpus");
	pmus->items[pmus->count++] = (struct pmu){
		.directory = directory,
		.name = text_base_name(directory),
		.type = (uint32_t)type,
		.is_core = is_core,
		.is_cpu_wide = !is_core && has_file(path, "cpumask"),
	};
	return NULL;
}

static bool is_numbered(const char *name, const char *stem)
{
	size_t length = strlen(stem);
	uint64_t number;
	return strncasecmp(name, stem, length) == 0 &&
	       (!name[length] ||
		(name[length] == '_' && text_to_u64(name + length + 1, 10, &number)));
}

static bool is_instance(const struct pmu *pmu, const char *name)
{
	if (strcasecmp(name, "cpu") == 0)
		return pmu->is_core;
	return is_numbered(pmu->name, name) || (text_starts_with(pmu->name, "uncore_") &&
						is_numbered(pmu->name + strlen("uncore_"), name));
}

struct error *pmus_find(const char *sys, const char *name, pmu_vector *found)
{
	char devices[PATH_MAX];
	CLEANUP(sysfs_names_deinit) sysfs_names names = { 0 };
	if (sysfs_join(devices, sys ? sys : "/sys", "bus/event_source/devices"))
		TRY(sysfs_list(devices, &names));

	FOR_EACH(entry, &names) {
		if (name && strcasecmp(*entry, name) == 0)
			return add_pmu(devices, *entry, found);
	}
	FOR_EACH(entry, &names) {
		size_t index = found->count;
		TRY(add_pmu(devices, *entry, found));
		if (name && found->count > index && !is_instance(&found->items[index], name))
			free(found->items[--found->count].directory);
	}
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

struct error *pmu_list_terms(const struct pmu *pmu, sysfs_names *terms)
{
	char path[PATH_MAX];
	return sysfs_join(path, pmu->directory, "format") ? sysfs_list(path, terms) : NULL;
}

struct error *pmu_list_aliases(const struct pmu *pmu, sysfs_names *aliases)
{
	char path[PATH_MAX];
	if (sysfs_join(path, pmu->directory, "events"))
		TRY(sysfs_list(path, aliases));

	/* Files such as ALIAS.scale and ALIAS.unit describe an alias. */
	size_t kept = 0;
	FOR_EACH(alias, aliases) {
		if (strchr(*alias, '.'))
			free(*alias);
		else
			aliases->items[kept++] = *alias;
	}
	aliases->count = kept;
	return NULL;
}
