// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/process_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"

struct process_file_name process_jitdump_name(const struct process_files *process)
{
	struct process_file_name name;
	snprintf(name.text, sizeof(name.text), "jit-%u.dump", process->own_pid);
	return name;
}

struct process_file_name process_perf_map_name(const struct process_files *process)
{
	struct process_file_name name;
	snprintf(name.text, sizeof(name.text), "perf-%u.map", process->own_pid);
	return name;
}

bool process_file_is_new(const struct process_files *process, int directory, const char *name)
{
	struct statx status;
	if (statx(directory, name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) <
	    0)
		return false;

	/* Use the mtime where the file system records no creation time. */
	struct statx_timestamp created =
		status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_mtime;
	uint32_t uid = process->uid;
	return S_ISREG(status.stx_mode) && status.stx_nlink == 1 &&
	       (uid == ANY_USER || status.stx_uid == uid) &&
	       (uint64_t)created.tv_sec * SECOND + created.tv_nsec >= process->not_before;
}

void process_file_remove_if_new(const struct process_files *process, int directory,
				const char *name)
{
	if (process_file_is_new(process, directory, name))
		unlinkat(directory, name, 0);
}

bool process_file_has_signature(int directory, const char *name, const void *signature, size_t size)
{
	char start[PROCESS_FILE_NAME_SIZE];
	struct stat status;
	AUTO_CLOSE int handle = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	AUTO_CLOSE int fd = handle < 0 ? -1 : file_reopen_regular(handle, &status);
	ssize_t length = fd < 0 ? -1 : file_read_at(fd, start, sizeof(start), 0);
	return length > 0 && memmem(start, (size_t)length, signature, size);
}
