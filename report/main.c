// SPDX-License-Identifier: GPL-3.0-or-later
/* hotbin-report: the subcommands that read sessions. `hotbin` runs it with the subcommand's name.
 */
#include <string.h>

#include "libbase/command.h"
#include "report/commands/commands.h"

static const struct {
	const char *name;
	struct error *(*run)(int argc, const char **argv);
} subcommands[] = {
	{ "report", report_command },
};

static struct error *dispatch(int argc, const char **argv)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_COUNT(subcommands); i++) {
		if (strcmp(argv[1], subcommands[i].name) == 0)
			return subcommands[i].run(argc - 1, argv + 1);
	}
	return error_remedy(
		error_usage("hotbin-report has no subcommand '%s'", argc > 1 ? argv[1] : ""),
		"'hotbin --help' lists the subcommands");
}

int main(int argc, char **argv)
{
	return (int)command_finish(dispatch(argc, (const char **)argv));
}
