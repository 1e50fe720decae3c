// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: anonymous MS MIB... For each size, a child maps that much code at one fixed address, and
 * burns in its last page. All the mappings exist at once. Prints the children's pids.
 */
#include "generated.h"

#include <sys/wait.h>

int main(int argc, char **argv)
{
	int mapped[2], start[2];
	char byte = 0;
	REQUIRE(pipe(mapped) == 0 && pipe(start) == 0);

	for (int i = 2; i < argc; i++) {
		pid_t child = fork();
		if (child == 0) {
			size_t size = (size_t)number(argv[i]) << 20;
			char *code = map_code_at((void *)0x30000000, size, MAP_FIXED_NOREPLACE);
			close(start[1]);
			REQUIRE(write(mapped[1], &byte, 1) == 1 && read(start[0], &byte, 1) == 0);
			burn_at(code + size - getpagesize(), number(argv[1]));
			_exit(0);
		}
		REQUIRE(child > 0 && read(mapped[0], &byte, 1) == 1);
		printf("%d\n", child);
	}
	close(start[1]);
	for (int status; wait(&status) > 0;)
		REQUIRE(status == 0);
	return 0;
}
