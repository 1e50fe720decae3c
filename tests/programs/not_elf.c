// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: not_elf FILE OFFSET MS. Maps FILE, whatever it holds, and burns at OFFSET in it. */
#include "generated.h"

#include <fcntl.h>

int main(int argc, char **argv)
{
	REQUIRE(argc == 4);
	size_t offset = number(argv[2]);
	size_t size = offset + (size_t)getpagesize();
	int fd = open(argv[1], O_RDWR);
	REQUIRE(fd >= 0 && ftruncate(fd, (off_t)size) == 0);

	char *file = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE, fd, 0);
	REQUIRE(file != MAP_FAILED);
	burn_at(file + offset, number(argv[3]));
	return 0;
}
