// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: containers PAGES. Each page fault is taken in code inlined from the standard library. */
#include <algorithm>

#include "burn.h"

static char *map_pages(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(pages != MAP_FAILED);
	madvise(pages, size, MADV_NOHUGEPAGE);
	return (char *)pages;
}

template <typename T> DISTINCT void mark(char *pages, size_t count, size_t page_size)
{
	for (size_t i = 0; i < count; i++)
		std::fill_n((volatile T *)(pages + i * page_size), 1, T(1));
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	size_t count = number(argv[1]);
	size_t page_size = (size_t)getpagesize();

	mark<short>(map_pages(count * page_size), count, page_size);
	mark<long>(map_pages(2 * count * page_size), 2 * count, page_size);
}
