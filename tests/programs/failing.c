// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A library to preload, which makes hotbin's own process meet one fault:
 *
 *     FAIL_ALLOCATION=N  the Nth allocation fails
 *     FAIL_WRITE=N       the disk fills up halfway through the Nth write to a file
 *     SHORT_WRITES=N     no write to a file takes more than N bytes
 *
 * At exit it stores in the file FAULT_COUNTS how many allocations and writes there were.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static pid_t victim;
static int counts_file = -1;
static size_t failing_allocation, failing_write, longest_write;
static atomic_size_t allocations, writes;

static size_t setting(const char *name)
{
	const char *text = getenv(name);
	return text ? strtoul(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void begin(void)
{
	if (strncmp(basename((const char *)getauxval(AT_EXECFN)), "hotbin-", 7) != 0)
		return;
	failing_allocation = setting("FAIL_ALLOCATION");
	failing_write = setting("FAIL_WRITE");
	longest_write = setting("SHORT_WRITES");
	/* It is opened now, because a report that root runs has dropped its privileges by exit. */
	const char *path = getenv("FAULT_COUNTS");
	if (path)
		counts_file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	victim = getpid();
}

__attribute__((destructor)) static void end(void)
{
	if (victim != getpid() || counts_file < 0)
		return;
	victim = 0;
	if (ftruncate(counts_file, 0) == 0)
		dprintf(counts_file, "%zu %zu\n", (size_t)allocations, (size_t)writes);
}

static bool allocation_fails(void)
{
	if (victim != getpid() || ++allocations != failing_allocation)
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return allocation_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return allocation_fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return allocation_fails() ? NULL : __libc_realloc(ptr, size);
}

ssize_t write(int fd, const void *buf, size_t n)
{
	struct stat status;
	if (victim == getpid() && fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
		size_t number = ++writes;
		if (failing_write && number > failing_write) {
			errno = ENOSPC;
			return -1;
		}
		if (number == failing_write && n > 1)
			n /= 2;
		if (longest_write && n > longest_write)
			n = longest_write;
	}
	return syscall(SYS_write, fd, buf, n);
}
