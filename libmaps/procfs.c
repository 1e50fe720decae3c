// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/open_in_root.h"
#include "libbase/text.h"

const char *procfs_path(char path[PROCFS_PATH_SIZE], uint32_t tid, const char *name)
{
	snprintf(path, PROCFS_PATH_SIZE, "/proc/%u/%s", tid, name);
	return path;
}

static struct error *list_numbers(const char *path, pid_vector *ids)
{
	ids->count = 0;
	DIR *listing = opendir(path);
	TRY_ALLOC(listing || errno != ENOMEM);
	if (!listing)
		return NULL;

	struct error *err = NULL;
	for (const struct dirent *entry; !err && (entry = readdir(listing));) {
		uint64_t id;
		if (text_to_u64(entry->d_name, 10, &id))
			err = vector_push(ids, (uint32_t)id);
	}
	closedir(listing);
	return err;
}

struct error *procfs_list_processes(pid_vector *ids)
{
	return list_numbers("/proc", ids);
}

struct error *procfs_list_threads(uint32_t pid, pid_vector *ids)
{
	char path[PROCFS_PATH_SIZE];
	return list_numbers(procfs_path(path, pid, "task"), ids);
}

/* The last number on the line with that label. */
static bool find_id(const char *text, const char *label, uint32_t *id)
{
	const char *at = strstr(text, label);
	if (!at)
		return false;

	at += strlen(label);
	for (uint64_t value; *at++ == '\t' && text_scan_u64(&at, 10, &value);)
		*id = (uint32_t)value;
	return true;
}

static uint64_t find_mask(const char *text, const char *label)
{
	const char *at = strstr(text, label);
	uint64_t mask;

	if (at)
		at += strlen(label);
	return at && text_scan_u64(&at, 16, &mask) ? mask : 0;
}

bool procfs_parse_status(const char *text, struct procfs_status *status)
{
	*status = (struct procfs_status){ 0 };
	if (!find_id(text, "\nTgid:", &status->pid))
		return false;
	status->pending_signals = find_mask(text, "\nSigPnd:\t");
	status->blocked_signals = find_mask(text, "\nSigBlk:\t");
	status->own_pid = status->pid;
	find_id(text, "\nNStgid:", &status->own_pid);
	return find_id(text, "\nPPid:", &status->parent) &&
	       find_id(text, "\nUid:", &status->file_uid);
}

/* Removes the "Groups:" list, which can take hundreds of kilobytes, and precedes "NStgid:". */
static void drop_groups(char *text)
{
	static const char label[] = "\nGroups:";
	char *list = strstr(text, label);
	if (!list)
		return;

	list += strlen(label);
	const char *end = strchrnul(list, '\n');
	memmove(list, end, strlen(end) + 1);
}

bool procfs_read_status(uint32_t tid, struct procfs_status *status)
{
	char path[PROCFS_PATH_SIZE];
	char text[8 * KIB] = "";
	AUTO_CLOSE int fd = open(procfs_path(path, tid, "status"), O_RDONLY | O_CLOEXEC);

	for (size_t length = 0; fd >= 0; length = strlen(text)) {
		ssize_t got = read(fd, text + length, sizeof(text) - 1 - length);
		if (got <= 0)
			break;
		text[length + (size_t)got] = '\0';
		drop_groups(text);
	}
	return procfs_parse_status(text, status);
}

/* Not file_read_line(), because the name of a thread may hold a newline. */
static bool read_text(const char *path, char *text, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : read(fd, text, size - 1);

	text[got > 0 && text[got - 1] == '\n' ? got - 1 : MAX(got, 0)] = '\0';
	return got >= 0;
}

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
	FIELD_COMM = 2,
	FIELD_START_TIME = 22,
	FIELD_START_CODE = 26,
	FIELD_END_CODE = 27,
	FIELD_START_STACK = 28,
};

static bool parse_stat_field(const char *line, enum stat_field wanted, uint64_t *value)
{
	const char *at = strrchr(line, ')');

	for (unsigned field = FIELD_COMM; at && field < wanted; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return false;
	at++;
	return text_scan_u64(&at, 10, value);
}

bool procfs_parse_start_ticks(const char *line, uint64_t *ticks)
{
	return parse_stat_field(line, FIELD_START_TIME, ticks);
}

struct procfs_layout procfs_read_layout(uint32_t tid)
{
	char path[PROCFS_PATH_SIZE];
	char line[KIB];
	struct procfs_layout layout;

	return read_text(procfs_path(path, tid, "stat"), line, sizeof(line)) &&
			       parse_stat_field(line, FIELD_START_CODE, &layout.text_start.value) &&
			       parse_stat_field(line, FIELD_END_CODE, &layout.text_end.value) &&
			       parse_stat_field(line, FIELD_START_STACK, &layout.stack_start.value)
		       ? layout
		       : (struct procfs_layout){ 0 };
}

char procfs_read_state(uint32_t pid, uint32_t tid)
{
	char path[PROCFS_PATH_SIZE];
	char text[KIB];

	/* /proc/TID/stat would add up the times of all the process's threads. */
	snprintf(path, sizeof(path), "/proc/%u/task/%u/stat", pid, tid);
	if (!read_text(path, text, sizeof(text)))
		return 0;

	const char *comm_end = strrchr(text, ')');
	return comm_end && comm_end[1] ? comm_end[2] : 0;
}

uint64_t procfs_read_start_time(uint32_t pid)
{
	char path[PROCFS_PATH_SIZE];
	char line[KIB];
	uint64_t ticks;

	if (!read_text(procfs_path(path, pid, "stat"), line, sizeof(line)) ||
	    !procfs_parse_start_ticks(line, &ticks))
		return 0;

	/* Subtract one tick, because file timestamps lag by up to that much. */
	uint64_t tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	return clock_now(CLOCK_REALTIME) - clock_now(CLOCK_BOOTTIME) + ticks * tick - tick;
}

int procfs_open_tmp(uint32_t tid)
{
	char path[PROCFS_PATH_SIZE];
	return open_in_root(procfs_path(path, tid, "root"), "/tmp");
}

static bool scan_field(const char **at, unsigned base, uint64_t *value, char separator)
{
	return text_scan_u64(at, base, value) && *(*at)++ == separator;
}

/* The kernel writes a newline in a path as "\012". */
static void restore_newlines(char *path)
{
	for (char *escape; (escape = strstr(path, "\\012")); path = escape) {
		*escape = '\n';
		memmove(escape + 1, escape + 4, strlen(escape + 4) + 1);
	}
}

bool procfs_parse_map(char *line, struct mmap_event *event, bool *is_executable)
{
	const char *at = line;
	uint64_t major;
	uint64_t minor;

	*event = (struct mmap_event){ 0 };
	if (!scan_field(&at, 16, &event->start.value, '-') ||
	    !scan_field(&at, 16, &event->end.value, ' ') || strcspn(at, " ") != 4 || !at[4])
		return false;
	*is_executable = at[2] == 'x';
	at += sizeof("rwxp");
	if (!scan_field(&at, 16, &event->offset.value, ' ') || !scan_field(&at, 16, &major, ':') ||
	    !scan_field(&at, 16, &minor, ' ') || !text_scan_u64(&at, 10, &event->file.inode))
		return false;

	char *path = line + (at - line) + strspn(at, " ");
	path[strcspn(path, "\n")] = '\0';
	restore_newlines(path);
	event->path = path;
	event->file.device = makedev((unsigned)major, (unsigned)minor);
	return true;
}

struct error *procfs_for_each_region(uint32_t tid,
				     struct error *(*found)(void *context,
							    const struct procfs_region *region),
				     void *context)
{
	char path[PROCFS_PATH_SIZE];
	FILE *maps = fopen(procfs_path(path, tid, "maps"), "re");
	TRY_ALLOC(maps || errno != ENOMEM);
	if (!maps)
		return NULL;

	struct error *err = NULL;
	AUTO_FREE char *line = NULL;
	for (size_t size = 0; !err && getline(&line, &size, maps) > 0;) {
		struct procfs_region region;
		if (!procfs_parse_map(line, &region.map, &region.is_executable))
			continue;
		region.is_readable = line[strcspn(line, " ") + 1] == 'r';
		err = found(context, &region);
	}
	if (!err && !feof(maps) && errno == ENOMEM)
		err = error_no_memory();
	fclose(maps);
	return err;
}

struct map_filter {
	struct error *(*found)(void *context, const struct mmap_event *event);
	void *context;
};

static struct error *pass_if_executable(void *context, const struct procfs_region *region)
{
	const struct map_filter *filter = context;
	return region->is_executable ? filter->found(filter->context, &region->map) : NULL;
}

struct error *procfs_for_each_map(uint32_t tid,
				  struct error *(*found)(void *context,
							 const struct mmap_event *event),
				  void *context)
{
	return procfs_for_each_region(tid, pass_if_executable,
				      &(struct map_filter){ found, context });
}

struct region_search {
	struct runtime_addr address;
	struct runtime_addr end;
};

static struct error *check_region(void *context, const struct procfs_region *region)
{
	struct region_search *search = context;
	if (region->map.start.value <= search->address.value &&
	    search->address.value < region->map.end.value)
		search->end = region->map.end;
	return NULL;
}

struct error *procfs_find_region_end(uint32_t tid, struct runtime_addr address,
				     struct runtime_addr *end)
{
	struct region_search search = { address, address };
	struct error *err = procfs_for_each_region(tid, check_region, &search);

	*end = search.end;
	return err;
}

void procfs_update_uid(uint32_t tid, uint32_t *uid)
{
	char path[PROCFS_PATH_SIZE];
	struct stat status;

	/* Unlike its files, the directory is the user's even if the process is not dumpable. */
	if (stat(procfs_path(path, tid, ""), &status) == 0)
		*uid = status.st_uid;
}

bool procfs_read_comm(uint32_t tid, char comm[COMM_SIZE])
{
	char path[PROCFS_PATH_SIZE];
	return read_text(procfs_path(path, tid, "comm"), comm, COMM_SIZE);
}

bool procfs_read_program(uint32_t tid, char path[PATH_MAX])
{
	char link[PROCFS_PATH_SIZE];
	ssize_t length = readlink(procfs_path(link, tid, "exe"), path, PATH_MAX - 1);
	path[MAX(length, 0)] = '\0';
	if (text_ends_with(path, DELETED_SUFFIX))
		path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
	return length > 0;
}

bool procfs_is_initial_pid_namespace(void)
{
	const ino_t initial_inode = 0xeffffffc; /* the kernel's PROC_PID_INIT_INO */
	struct stat status;
	return stat("/proc/self/ns/pid", &status) < 0 || status.st_ino == initial_inode;
}
