// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/jvm.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/jit/agent.h"
#include "libbase/cursor.h"
#include "libbase/file.h"
#include "libbase/open_in_root.h"
#include "libbase/text.h"

bool jvm_init(struct jvm *jvm, uint32_t pid)
{
	*jvm = (struct jvm){ .pid = pid, .pidfd = (int)syscall(SYS_pidfd_open, pid, 0), .tmp = -1 };
	return jvm->pidfd >= 0;
}

void jvm_deinit(struct jvm *jvm)
{
	file_close(&jvm->pidfd);
	file_close(&jvm->tmp);
}

bool jvm_has_ended(const struct jvm *jvm)
{
	return poll(&(struct pollfd){ .fd = jvm->pidfd, .events = POLLIN }, 1, 0) > 0;
}

/* An upgrade of the package leaves a running JVM with a deleted library. */
bool jvm_is_library(const char *path)
{
	return text_ends_with(path, "/libjvm.so") ||
	       text_ends_with(path, "/libjvm.so" DELETED_SUFFIX);
}

struct maps_scan {
	struct jvm *jvm;
	bool has_library;
	bool has_dump;
	char counters[PATH_MAX];
	uint64_t counters_inode;
};

static struct error *scan_region(void *context, const struct procfs_region *region)
{
	struct maps_scan *scan = context;
	struct jvm *jvm = scan->jvm;
	const char *path = region->map.path;
	char dump[PROCFS_PATH_SIZE];

	snprintf(dump, sizeof(dump), "/jit-%u.dump", jvm->own_pid);
	scan->has_library |= region->is_executable && jvm_is_library(path);
	scan->has_dump |= text_ends_with(path, dump);

	const char *agent = strstr(path, "/" AGENT_NAME);
	if (agent)
		snprintf(jvm->agent, sizeof(jvm->agent), "%.*s/" AGENT_NAME, (int)(agent - path),
			 path);
	if (fnmatch("*/hsperfdata_*/[0-9]*", path, 0) == 0) {
		snprintf(scan->counters, sizeof(scan->counters), "%s", path);
		scan->counters_inode = region->map.file.inode;
	}
	return NULL;
}

/* Reads the number in a column of the line of /proc/PID/status with that label. */
static struct error *status_number(const char *status, const char *label, unsigned base,
				   unsigned column, uint64_t *value)
{
	const char *at = strstr(status, label);

	if (at)
		at += strlen(label);
	for (unsigned i = 0; i <= column; i++) {
		if (!at || *at++ != '\t' || !text_scan_u64(&at, base, value))
			return error_new("its status in /proc is incomplete");
	}
	return NULL;
}

/* Looks for HotSpot's Signal Dispatcher thread. A JVM with -Xrs, or its forked child, has none. */
static struct error *find_dispatcher(const struct jvm *jvm, bool *is_found)
{
	AUTO_VECTOR pid_vector threads = { 0 };
	char comm[COMM_SIZE];

	TRY(procfs_list_threads(jvm->pid, &threads));
	*is_found = false;
	FOR_EACH(tid, &threads) {
		/* Before JDK 9, all threads have the program's name, and that JVM is left alone. */
		*is_found = procfs_read_comm(*tid, comm) && strcmp(comm, "Signal Dispatch") == 0;
		if (*is_found)
			break;
	}
	return NULL;
}

/* Reads an hsperfdata file, which is in the machine's byte order after its magic number. */
static enum jvm_state classify_counters(struct cursor file)
{
	struct {
		uint8_t magic[4];
		uint8_t byte_order, major, minor, is_accessible;
		uint32_t used, overflow, modified[2], first_entry, entry_count;
	} header;
	struct {
		uint32_t size, name, length, type, data;
	} entry;

	struct cursor rest = file;
	cursor_copy(&rest, &header, sizeof(header));
	if (!header.is_accessible)
		return JVM_STARTING;
	if (memcmp(header.magic, "\xca\xfe\xc0\xc0", sizeof(header.magic)) != 0 ||
	    header.major != 2)
		return JVM_OPAQUE;

	for (cursor_bytes(&file, header.first_entry); file.left; cursor_bytes(&file, entry.size)) {
		struct cursor name = file;
		struct cursor data = file;

		rest = file;
		cursor_copy(&rest, &entry, sizeof(entry));
		if (!entry.size)
			break;
		cursor_bytes(&name, entry.name);
		cursor_bytes(&data, entry.data);
		if (strcmp(cursor_string(&name), "sun.rt.jvmCapabilities") == 0)
			return cursor_u8(&data) == '1' ? JVM_READY : JVM_CLOSED;
	}
	return JVM_OPAQUE;
}

static struct error *read_counters(const struct jvm *jvm, const struct maps_scan *scan,
				   enum jvm_state *state)
{
	char root[PROCFS_PATH_SIZE];
	struct stat status;

	*state = JVM_OPAQUE;
	AUTO_CLOSE int handle = open_in_root(procfs_path(root, jvm->pid, "root"), scan->counters);
	AUTO_CLOSE int fd = handle < 0 ? -1 : file_reopen_regular(handle, &status);
	if (fd < 0 || status.st_ino != scan->counters_inode)
		return NULL;

	size_t size = (size_t)MIN(status.st_size, (off_t)(2 * MIB));
	AUTO_FREE void *bytes = malloc(size + 1);
	TRY_ALLOC(bytes);
	ssize_t length = file_read_at(fd, bytes, size, 0);
	*state = classify_counters(cursor_over(bytes, (size_t)MAX(length, 0)));
	return NULL;
}

struct error *jvm_inspect(struct jvm *jvm, enum jvm_state *state)
{
	AUTO_BUFFER struct buffer text = { 0 };
	char path[PROCFS_PATH_SIZE];
	struct procfs_status ids;
	struct maps_scan scan = { .jvm = jvm };

	*state = JVM_ABSENT;
	if (!procfs_read_status(jvm->pid, &ids))
		return NULL;
	jvm->own_pid = ids.own_pid;
	TRY(procfs_for_each_region(jvm->pid, scan_region, &scan));
	if (!scan.has_library)
		return NULL;
	if (*jvm->agent && scan.has_dump) {
		*state = JVM_PUBLISHING;
		return NULL;
	}

	struct error *err = file_read_whole(procfs_path(path, jvm->pid, "status"), MIB, &text);
	if (err)
		return error_ignore_unless_oom(err);
	const char *status = buffer_text(&text);
	uint64_t uid;
	uint64_t gid;
	uint64_t caught;
	TRY(status_number(status, "\nUid:", 10, 1, &uid));
	TRY(status_number(status, "\nGid:", 10, 1, &gid));
	TRY(status_number(status, "\nSigCgt:", 16, 0, &caught));
	jvm->user = (struct credentials){ (uid_t)uid, (gid_t)gid };
	file_close(&jvm->tmp);
	jvm->tmp = procfs_open_tmp(jvm->pid);
	jvm->tmp_errnum = jvm->tmp < 0 ? errno : 0;

	bool has_dispatcher;
	TRY(find_dispatcher(jvm, &has_dispatcher));
	TRY(read_counters(jvm, &scan, state));
	bool is_stopped = strcasestr(status, "\nState:\tT");
	bool catches_quit = caught & (1U << (SIGQUIT - 1));

	jvm->has_started = *state != JVM_STARTING && !is_stopped && jvm->tmp >= 0;
	if (jvm->tmp < 0 && *state != JVM_CLOSED)
		*state = JVM_NO_TMP;
	if (is_stopped && *state != JVM_CLOSED)
		*state = JVM_STOPPED;
	if (*state == JVM_READY && (!catches_quit || !has_dispatcher))
		*state = JVM_STARTING;

	/* If the process still exists, its pid was not reused while /proc was read. */
	if (jvm_has_ended(jvm))
		*state = JVM_ABSENT;
	return NULL;
}
