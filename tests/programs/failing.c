// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A library to preload, which makes hotbin's own programs meet one fault:
 *
 *     FAIL_ALLOCATION=N  the Nth allocation fails
 *     FAULT_MIN_BYTES=N  allocations of fewer bytes neither count nor fail
 *     FAIL_WRITE=N       the disk fills up halfway through the Nth write to a file
 *     SHORT_WRITES=N     no write to a file takes more than N bytes
 *
 * The processes that it forks share its counts, and so can meet the fault in its place: the broker
 * of a report, and the workers of hotbin-parse. The file FAULT_COUNTS, if named, holds the counts.
 *
 * The allocations of some libraries are spared: ncurses and libseccomp crash when one fails, and
 * libbpf reports another cause.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

struct counts {
	atomic_size_t allocations;
	atomic_size_t writes;
};

static struct counts *counts; /* NULL in other programs */
static size_t failing_allocation, smallest_allocation, failing_write, longest_write;

struct address_range {
	uintptr_t start;
	size_t size;
};

static struct address_range spared[8];
static size_t spared_count;

static int note_if_spared(struct dl_phdr_info *library, size_t size, void *unused)
{
	static const char *const names[] = { "/libncurses", "/libtinfo", "/libseccomp", "/libbpf" };

	(void)size, (void)unused;
	for (size_t name = 0; name < sizeof(names) / sizeof(*names); name++) {
		for (size_t i = 0;
		     strstr(library->dlpi_name, names[name]) && i < library->dlpi_phnum; i++) {
			const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
			if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
				spared[spared_count++] = (struct address_range){
					library->dlpi_addr + segment->p_vaddr, segment->p_memsz
				};
		}
	}
	return 0;
}

/* It looks past the nearest callers, which may be the C library's. */
static bool caller_is_spared(void)
{
	void *callers[8];
	for (int depth = backtrace(callers, 8); depth--;) {
		for (size_t i = 0; i < spared_count; i++) {
			if ((uintptr_t)callers[depth] - spared[i].start < spared[i].size)
				return true;
		}
	}
	return false;
}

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
	smallest_allocation = setting("FAULT_MIN_BYTES");
	failing_write = setting("FAIL_WRITE");
	longest_write = setting("SHORT_WRITES");
	dl_iterate_phdr(note_if_spared, NULL);
	caller_is_spared(); /* The first backtrace() loads a library, and so allocates. */

	const char *path = getenv("FAULT_COUNTS");
	int fd = path ? open(path, O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;
	if (path && ftruncate(fd, sizeof(*counts)) < 0)
		abort();
	counts = mmap(NULL, sizeof(*counts), PROT_READ | PROT_WRITE,
		      MAP_SHARED | (path ? 0 : MAP_ANONYMOUS), fd, 0);
	if (path)
		close(fd);
}

static bool allocation_fails(size_t size)
{
	if (!counts || size < smallest_allocation || caller_is_spared() ||
	    ++counts->allocations != failing_allocation)
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return allocation_fails(size) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return allocation_fails(nmemb * size) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return allocation_fails(size) ? NULL : __libc_realloc(ptr, size);
}

static bool is_file_of_hotbin(int fd)
{
	struct stat status;
	return counts && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

/* Halves `*size` for the write that fills the disk. Returns false for those after it. */
static bool has_room(size_t *size)
{
	size_t number = ++counts->writes;
	if (failing_write && number > failing_write) {
		errno = ENOSPC;
		return false;
	}
	if (number == failing_write && *size > 1)
		*size /= 2;
	return true;
}

ssize_t write(int fd, const void *buf, size_t n)
{
	if (is_file_of_hotbin(fd)) {
		if (!has_room(&n))
			return -1;
		if (longest_write && n > longest_write)
			n = longest_write;
	}
	return syscall(SYS_write, fd, buf, n);
}

ssize_t sendfile(int out_fd, int in_fd, off_t *offset, size_t count)
{
	if (is_file_of_hotbin(out_fd) && !has_room(&count))
		return -1;
	return syscall(SYS_sendfile, out_fd, in_fd, offset, count);
}
