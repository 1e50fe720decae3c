// SPDX-License-Identifier: GPL-3.0-or-later
/* hotbin-collect: the subcommands that talk to the kernel. Users reach it through `hotbin`. */
#include <malloc.h>
#include <string.h>

#include "collector/commands.h"
#include "libbase/command.h"
#include "libbase/descriptors.h"

static const struct {
	const char *name;
	int (*run)(int argc, const char **argv);
} commands[] = {
	{ "record", record_main },
	{ "count", count_main },
	{ "import", import_main },
	{ "list", list_main },
};

int main(int argc, const char **argv)
{
	/* Left to adapt, glibc moves large tables into the heap, where restarts leave holes. */
	mallopt(M_MMAP_THRESHOLD, 128 * KIB);
	/* Each further arena reserves 64 MiB, so a few threads would exhaust `ulimit -v`. */
	mallopt(M_ARENA_MAX, 1);
	descriptors_reserve_standard_streams();
	for (size_t i = 0; argc > 1 && i < ARRAY_COUNT(commands); i++) {
		if (strcmp(argv[1], commands[i].name) == 0)
			return commands[i].run(argc - 1, argv + 1);
	}
	return (int)command_finish(error_usage("run this program through 'hotbin'"));
}
