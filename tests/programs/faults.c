// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: faults MS COUNT. Burns in one function, then takes COUNT page faults in another. */
#include "burn.h"

#include <sys/mman.h>

static BURNER(alpha)

static DISTINCT void touch(volatile char *page)
{
	*page = 1;
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 3);
	size_t size = (size_t)getpagesize();
	char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(page != MAP_FAILED);

	alpha(number(argv[1]));
	for (unsigned left = number(argv[2]); left; left--) {
		touch(page);
		REQUIRE(madvise(page, size, MADV_DONTNEED) == 0);
	}
	return 0;
}
