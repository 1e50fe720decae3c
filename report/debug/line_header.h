// SPDX-License-Identifier: GPL-3.0-or-later
/* The header of a unit's line program, in DWARF 2 to 5: its parameters and its files. */
#pragma once

#include "libbase/string_pool.h"
#include "report/debug/sections.h"

struct line_file {
	const char *name;
	uint64_t directory;
	const char *path; /* NULL until it is asked for */
};

struct line_files {
	VECTOR(struct line_file) all; /* by the numbers that the unit uses */
};

/* All zeroes is a header with no files and no program. */
struct line_header {
	struct cursor program;
	const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
	uint8_t opcode_base;
	uint8_t instruction_size;
	uint8_t line_range;
	int8_t line_base;

	struct line_files directories; /* the first is the one that the compiler ran in */
	struct line_files files;
};

/* Where a unit's line program is. */
struct line_origin {
	const struct debug_sections *sections;
	uint64_t offset;
	const char *directory; /* the unit's DW_AT_comp_dir, or NULL */
};

/* A damaged header has no files and no program. Fails only for lack of memory. */
MUST_CHECK struct error *line_header_read(struct line_header *header, struct line_origin origin);
void line_header_deinit(struct line_header *header);

/* Gives the full path of a file, kept in `paths`, or "" if there is no such file. */
MUST_CHECK struct error *line_header_path(struct line_header *header, uint64_t number,
					  struct string_pool *paths, const char **path);
