// SPDX-License-Identifier: GPL-3.0-or-later
/* What all subcommands share: option parsing, --help, --version and exit statuses. */
#pragma once

#include <popt.h>

#include "libbase/vector.h"

enum exit_status {
	STATUS_SUCCESS = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
};

/* As with env(1), these keep the collector's failures apart from its command's own status. */
enum {
	STATUS_WRAPPER_FAILED = 125,
	STATUS_NOT_EXECUTABLE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

/* Ends the message of a collector that stops before its command does. `top` watches for it. */
#define COMMAND_RUNS_ON "has stopped, and the command runs on"

struct command {
	const char *name;     /* as typed, such as "hotbin record" */
	const char *operands; /* what follows the name in the usage line */
	const char *summary;
	const char *examples; /* whole lines, indented by two spaces */

	/* Each option has no `arg`, and a positive `val` that is passed to on_option() as `key`. */
	const struct poptOption *options;
	struct error *(*on_option)(void *settings, int key, const char *argument);

	/* Options end at the first operand, because the rest is another program's command line. */
	bool wraps_command;
};

/* Owns the operands, and the arguments that on_option() was given. Starts as all zeroes. */
struct command_line {
	VECTOR(char *) arguments;
	poptContext context;
	const char *const *operands; /* ends with NULL */
	size_t operand_count;
	bool help_shown; /* --help or --version was printed, and there is nothing more to do */
};

/* argv[0] is the subcommand's name. */
MUST_CHECK struct error *command_parse(const struct command *command, int argc, const char **argv,
				       void *settings, struct command_line *line);
void command_line_deinit(struct command_line *line);

/* Reads the argument of `option` as a whole number from `min` to `max`. */
MUST_CHECK struct error *command_number(const char *option, const char *argument, uint64_t min,
					uint64_t max, uint64_t *value);

/* Finds the argument of `option` among `count` names, and stores its index. */
MUST_CHECK struct error *command_choice(const char *option, const char *argument,
					const char *const *names, size_t count, size_t *index);

/* The same for the next item of a comma list. Leaves *text at the comma or the end that follows. */
MUST_CHECK struct error *command_next_choice(const char *option, const char **text,
					     const char *const *names, size_t count, size_t *index);

/* Flushes stdout, prints and destroys `err` if there is one, and returns the exit status. */
enum exit_status command_finish(struct error *err);

/* Reads the argument of `option` as seconds, such as "1.5", and stores nanoseconds. */
MUST_CHECK struct error *command_seconds(const char *option, const char *argument, double min,
					 uint64_t *nanoseconds);
