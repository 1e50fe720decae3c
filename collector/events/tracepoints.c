// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/tracepoints.h"

#include <errno.h>
#include <fnmatch.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>

#include "collector/events/sysfs.h"
#include "libbase/suggestions.h"
#include "libbase/text.h"

void tracepoints_deinit(tracepoint_vector *tracepoints)
{
	FOR_EACH(tracepoint, tracepoints)
		free(tracepoint->name);
	vector_deinit(tracepoints);
}

struct tracefs_search {
	char events[PATH_MAX]; /* the directory that was tried last */
	bool was_denied;
	bool lacked_memory;
};

static bool try_directory(struct tracefs_search *search, const char *parent, const char *events)
{
	if (!sysfs_join(search->events, parent, events))
		return false;
	DIR *directory = opendir(search->events);
	if (!directory) {
		search->was_denied |= errno == EACCES || errno == EPERM;
		search->lacked_memory |= errno == ENOMEM;
		return false;
	}
	closedir(directory);
	return true;
}

static bool try_mounts(struct tracefs_search *search, const char *type, const char *events)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	if (!mounts) {
		search->lacked_memory |= errno == ENOMEM;
		return false;
	}

	bool found = false;
	struct mntent mount;
	char line[2 * PATH_MAX];
	while (!found && getmntent_r(mounts, &mount, line, sizeof(line)))
		found = strcmp(mount.mnt_type, type) == 0 &&
			try_directory(search, mount.mnt_dir, events);
	endmntent(mounts);
	return found;
}

static struct error *denied(void)
{
	return error_hint(error_usage("this user may not read tracefs"),
			  "run hotbin as root, with sudo");
}

/* debugfs comes last, because looking at its tracing directory makes the kernel mount tracefs. */
static struct error *find_tracefs(const char *sys, struct tracefs_search *search)
{
	if (sys ? try_directory(search, sys, "kernel/tracing/events") ||
			    try_directory(search, sys, "kernel/debug/tracing/events")
		: try_mounts(search, "tracefs", "events") ||
			    try_mounts(search, "debugfs", "tracing/events"))
		return NULL;
	TRY_ALLOC(!search->lacked_memory);
	if (search->was_denied)
		return denied();
	return error_hint(error_usage("tracefs is not mounted"),
			  "run 'sudo mount -t tracefs tracefs /sys/kernel/tracing'");
}

static struct error *add_system(const char *events, const char *system, const char *pattern,
				tracepoint_vector *found)
{
	AUTO_SYSFS_NAMES struct sysfs_names names = { 0 };
	TRY(sysfs_list(events, system, &names));

	FOR_EACH(entry, &names) {
		const char *name = (*entry)->d_name;
		char id[SYSFS_LINE_BYTES] = "";
		struct tracepoint tracepoint;
		if (fnmatch(pattern, name, FNM_CASEFOLD) != 0)
			continue;
		errno = 0;
		if (!sysfs_read(id, events, "%s/%s/id", system, name) && errno == EACCES)
			return denied();
		if (!text_to_u64(id, 10, &tracepoint.id))
			continue;
		TRY(vector_reserve(found, 1));
		TRY_ALLOC(asprintf(&tracepoint.name, "%s:%s", system, name) >= 0);
		found->items[found->count++] = tracepoint;
	}
	return NULL;
}

struct error *tracepoints_find(const char *sys, const char *pattern, tracepoint_vector *found)
{
	struct tracefs_search search = { 0 };
	TRY(find_tracefs(sys, &search));

	size_t length = strcspn(pattern, ":");
	const char *name_pattern = pattern[length] ? pattern + length + 1 : "";
	AUTO_FREE char *system_pattern = strndup(pattern, length);
	TRY_ALLOC(system_pattern);

	AUTO_SYSFS_NAMES struct sysfs_names systems = { 0 };
	TRY(sysfs_list(search.events, ".", &systems));
	FOR_EACH(entry, &systems) {
		const char *system = (*entry)->d_name;
		/* These are the records of ftrace's own tracers, most of which perf cannot open. */
		bool is_hidden = strcmp(system, "ftrace") == 0 && strpbrk(system_pattern, "*?[");
		if (!is_hidden && fnmatch(system_pattern, system, FNM_CASEFOLD) == 0)
			TRY(add_system(search.events, system, name_pattern, found));
	}
	return NULL;
}

struct error *tracepoints_explain_unknown(const char *sys, const char *pattern)
{
	CLEANUP(tracepoints_deinit) tracepoint_vector all = { 0 };
	struct error *err = tracepoints_find(sys, "*:*", &all);
	if (err)
		return error_context(err, "cannot look it up as a tracepoint");

	struct suggestions suggestions = { .wanted = pattern };
	FOR_EACH(tracepoint, &all)
		suggestions_add_candidate(&suggestions, tracepoint->name);
	err = error_hint(error_usage("this machine has no such event or tracepoint"),
			 "'hotbin list' shows the events");
	return suggestions_add_hint(&suggestions, err);
}
