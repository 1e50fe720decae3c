// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: mappings COUNT. Maps a page of its own file that many times, as code, in scattered order.
 * Then it works for a moment, so that there are samples to look up among them.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* A prime, so that stepping by it visits every place. */
enum {
	STRIDE = 7919
};

int main(int argc, char **argv)
{
	if (argc != 2)
		return EXIT_FAILURE;

	size_t count = strtoul(argv[1], NULL, 10);
	size_t page = (size_t)getpagesize();
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	char *area = mmap(NULL, count * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (fd < 0 || area == MAP_FAILED)
		return EXIT_FAILURE;

	for (size_t i = 0; i < count; i++) {
		if (mmap(area + i * STRIDE % count * page, page, PROT_READ | PROT_EXEC,
			 MAP_PRIVATE | MAP_FIXED, fd, 0) == MAP_FAILED)
			return EXIT_FAILURE;
	}
	for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
		continue;
	return EXIT_SUCCESS;
}
