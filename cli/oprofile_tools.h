// SPDX-License-Identifier: GPL-3.0-or-later
/* The flags of OProfile's tools, and hotbin's equivalent of each. Keep docs/oprofile.md in step. */
#pragma once

#include <popt.h>

enum flag_argument {
	NO_ARG,
	ARG_FORWARDED, /* the argument is passed to hotbin's option */
	ARG_IGNORED,   /* the argument is accepted and dropped */
};

struct oprofile_flag {
	const char *name; /* NULL ends a table */
	char letter;
	enum flag_argument argument;
	/* hotbin's options, separated by spaces. NULL keeps the name, and "" drops the flag. */
	const char *replacement;
	const char *why_unsupported; /* NULL if the flag is supported */
};

enum tool_trait {
	WRAPS_COMMAND = 1 << 0, /* options end at the first operand, and may be abbreviated */
	WRITES_SESSION = 1 << 1,
	READS_SESSION = 1 << 2,
};

struct oprofile_tool {
	const char *name; /* one that libbase/oprofile_names.c has; NULL ends the table */
	const struct oprofile_flag *flags;
	const char *default_option; /* goes before the user's options; may be NULL */
	unsigned traits;	    /* enum tool_trait */

	/* With WRAPS_COMMAND: hotbin's options, to tell their arguments from the command. */
	const struct poptOption *own_options;
};

extern const struct oprofile_tool oprofile_tools[];

/* Looked up after a tool's own flags: by every tool, and by those that read a session. */
extern const struct oprofile_flag oprofile_common_flags[];
extern const struct oprofile_flag oprofile_reader_flags[];
