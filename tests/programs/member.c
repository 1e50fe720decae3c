// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: member FILE OFFSET... Maps the library at each offset of the file, as Android's loader
 * does from an APK, and has its entry point take 50 page faults. No library may need relocations.
 *
 * With -DLIBRARY, this is such a library.
 */
#define PAGE_FAULTS 1
#include "burn.h"

#include <fcntl.h>
#include <link.h>

#ifdef LIBRARY

static DISTINCT void HOT(const volatile char *page)
{
	(void)*page; /* the hot line */
}

DISTINCT void entry(const volatile char *page);
DISTINCT void entry(const volatile char *page)
{
	HOT(page);
	__asm__ volatile(""); /* no tail call */
}

#ifdef EMBEDDED
/* Another ELF file among its constants, as libraries for GPUs have. */
__asm__(".section .rodata\n.balign 4096\n.incbin \"" EMBEDDED "\"\n.previous");
#endif

#else

typedef void entry_function(const volatile char *page);

static entry_function *load(int fd, off_t start)
{
	const size_t page = (size_t)getpagesize();
	ElfW(Ehdr) header;
	REQUIRE(pread(fd, &header, sizeof(header), start) == sizeof(header));
	char *base = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t i = 0; i < header.e_phnum; i++) {
		ElfW(Phdr) segment;
		off_t at = start + (off_t)(header.e_phoff + i * sizeof(segment));
		REQUIRE(pread(fd, &segment, sizeof(segment), at) == sizeof(segment));
		size_t before = segment.p_vaddr % page;
		if (segment.p_type == PT_LOAD)
			REQUIRE(mmap(base + segment.p_vaddr - before, before + segment.p_filesz,
				     PROT_READ | (segment.p_flags & PF_X ? PROT_EXEC : 0),
				     MAP_PRIVATE | MAP_FIXED | MAP_POPULATE, fd,
				     start + (off_t)(segment.p_offset - before)) != MAP_FAILED);
	}
	return (entry_function *)(base + header.e_entry);
}

int main(int argc, char **argv)
{
	int fd = open(argv[1], O_RDONLY);
	for (int i = 2; i < argc; i++) {
		entry_function *entry = load(fd, number(argv[i]));
		unsigned count = 50;
		for (char *page = NULL; (page = next_page(page, count--));)
			entry(page);
	}
	return 0;
}

#endif
