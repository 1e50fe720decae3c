// SPDX-License-Identifier: GPL-3.0-or-later
/* The flags of OProfile's tools, and what becomes of each. docs/oprofile.md follows this. */
#pragma once

enum flag_argument {
	BARE,
	PASSED,	 /* it follows our option */
	DROPPED, /* it is taken, and means nothing here */
};

struct oprofile_flag {
	const char *name; /* NULL ends a table */
	char letter;
	enum flag_argument argument;
	const char *ours;	/* options, with spaces between; NULL: the same name; "": ignored */
	const char *open_error; /* why it cannot work */
};

enum tool_trait {
	WRAPS_COMMAND = 1 << 0, /* options end at the first operand, and may be abbreviated */
	WRITES_SESSION = 1 << 1,
	READS_SESSION = 1 << 2,
};

struct oprofile_tool {
	const char *name;    /* NULL ends the table */
	const char *command; /* the subcommand and any fixed options, with spaces between */
	const struct oprofile_flag *flags;
	unsigned traits; /* enum tool_trait */
};

extern const struct oprofile_tool oprofile_tools[];

/* Looked up after a tool's own flags: by every tool, and by those that read a session. */
extern const struct oprofile_flag oprofile_common_flags[];
extern const struct oprofile_flag oprofile_reader_flags[];
