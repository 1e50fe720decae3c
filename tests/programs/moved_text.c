// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Replaces its own text with a copy, as programs do to get huge pages. Each line of input is an
 * order, which it answers with its pid when it is done.
 *
 *   fixed, writable, memfd, file   copy the pages of touch() into a new mapping at their address
 *   mremap                         move a copy of the whole text there
 *   everything                     the same for every segment, so that none is the file's
 *   other, other-mremap            as fixed and mremap, but the page of touch() gets other code
 *   burn                           take 50 page faults in touch(), and 30 in neighbour()
 */
#define PAGE_FAULTS 1
#include "burn.h"

#include <fcntl.h>
#include <link.h>

#define LARGEST_PAGE 65536
#define OWN_PAGE __attribute__((aligned(LARGEST_PAGE)))

OWN_PAGE static DISTINCT void touch(const volatile char *page)
{
	(void)*page;
}

static DISTINCT void decoy_other(const volatile char *page)
{
	__asm__ volatile("nop");
	(void)*page;
}

OWN_PAGE static BURNER(neighbour)

OWN_PAGE static DISTINCT void burn(void)
{
	unsigned count = 50;
	for (char *page = NULL; (page = next_page(page, count--));)
		touch(page);
	neighbour(30);
	__asm__ volatile(""); /* no tail call */
}

static char *map(void *address, size_t size, int protection, int flags, int fd)
{
	char *memory = mmap(address, size, PROT_READ | protection,
			    MAP_PRIVATE | flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
	REQUIRE(memory != MAP_FAILED);
	return memory;
}

static char *copy_of(const char *start, size_t size)
{
	return memcpy(map(NULL, size, PROT_WRITE, 0, -1), start, size);
}

static void move(char *copy, char *start, size_t size, int protection)
{
	REQUIRE(mprotect(copy, size, PROT_READ | protection) == 0);
	REQUIRE(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == start);
}

static int move_segments(struct dl_phdr_info *program, size_t unused, void *with_data)
{
	const uintptr_t page = (uintptr_t)getpagesize();
	(void)unused;

	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		if (segment->p_type != PT_LOAD || !(with_data || segment->p_flags & PF_X))
			continue;
		uintptr_t address = program->dlpi_addr + segment->p_vaddr;
		char *start = (char *)(address / page * page);
		size_t size = (address % page + segment->p_memsz + page - 1) / page * page;
		move(copy_of(start, size), start, size,
		     segment->p_flags & PF_X ? PROT_EXEC : PROT_WRITE);
	}
	return 1;
}

static uint64_t microseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void replace_pages(const char *order)
{
	char *start = (char *)touch;
	const size_t size = 2 * LARGEST_PAGE;
	static char *original;
	original = original ? original : copy_of(start, size);
	char *copy = copy_of(original, size);

	if (strstr(order, "other"))
		memcpy(copy, (const char *)decoy_other, 64);
	if (strstr(order, "mremap")) {
		move(copy, start, size, PROT_EXEC);
	} else if (strstr(order, "memfd") || strstr(order, "file")) {
		int fd = strstr(order, "memfd") ? memfd_create("text", 0)
						: open("text", O_RDWR | O_CREAT, 0600);
		REQUIRE(write(fd, copy, size) == (ssize_t)size);
		map(start, size, PROT_EXEC, MAP_FIXED, fd);
	} else if (strstr(order, "writable")) {
		/* No record marks the end of this copy, so hotbin looks at growing intervals. */
		uint64_t began = microseconds();
		memcpy(map(start, size, PROT_WRITE | PROT_EXEC, MAP_FIXED, -1), copy, size);
		usleep((useconds_t)(2 * (microseconds() - began) + 10000));
	} else {
		memcpy(map(start, size, PROT_WRITE, MAP_FIXED, -1), copy, size);
		REQUIRE(mprotect(start, size, PROT_READ | PROT_EXEC) == 0);
	}
	__builtin___clear_cache(start, start + size);
}

int main(void)
{
	char order[32] = "";
	do {
		if (strcmp(order, "burn\n") == 0)
			burn();
		else if (strcmp(order, "mremap\n") == 0 || strcmp(order, "everything\n") == 0)
			dl_iterate_phdr(move_segments, *order == 'e' ? order : NULL);
		else if (*order)
			replace_pages(order);
		printf("%d\n", getpid());
		fflush(stdout);
	} while (fgets(order, sizeof(order), stdin));
	return 0;
}
