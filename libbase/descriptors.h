// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The budget of file descriptors. Holding a file open keeps it readable after it is deleted, but a
 * recording may meet more files than RLIMIT_NOFILE allows. So the last quarter of the limit is kept
 * for opening files briefly.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

/* A clause that can follow "PATH: ". */
#define DESCRIPTORS_RAN_OUT "hotbin ran out of file descriptors (raise the limit with 'ulimit -n')"

/*
 * Whether `fd`, which was just opened, should be closed again soon. The kernel gives out the lowest
 * free number, so it tells how many are in use.
 */
static inline bool descriptor_is_in_reserve(int fd)
{
	struct rlimit limit;
	return fd >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	       (rlim_t)fd >= limit.rlim_cur - limit.rlim_cur / 4;
}

/* Whether at most `count` descriptors are free, judging by the lowest free number. */
static inline bool descriptors_are_down_to(unsigned count)
{
	struct rlimit limit;
	int lowest = open("/", O_PATH | O_CLOEXEC);
	if (lowest < 0)
		return true;
	close(lowest);
	return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)lowest + count >= limit.rlim_cur;
}

static inline bool descriptors_ran_out(int errnum)
{
	return errnum == EMFILE || errnum == ENFILE;
}

/*
 * Call before anything is opened, or a session or a socket could get the number of a closed stdout
 * or stderr, and receive what is printed. The stand-ins fail when used, as a closed descriptor
 * would. Those for output are a directory, so that they fail when reopened as /dev/stdout too. They
 * close on exec, so a command still finds those descriptors closed.
 */
static inline void descriptors_reserve_standard_streams(void)
{
	if (fcntl(STDIN_FILENO, F_GETFD) < 0)
		open("/dev/null", O_WRONLY | O_CLOEXEC);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
	}
}
