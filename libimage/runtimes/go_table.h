// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Decodes Go's table of functions, the "pclntab", in each layout since Go 1.2. The names of fields
 * in quotes are those of Go's runtime/symtab.go.
 *
 * The table is found through the runtime's "moduledata", because an external linker may merge its
 * section into another, and because since Go 1.18 it is incomplete without two addresses there.
 */
#pragma once

#include "libimage/runtimes/loaded_file.h"

/* Each is named after the release that introduced it. */
enum go_layout {
	GO_LAYOUT_1_2,
	GO_LAYOUT_1_16,
	GO_LAYOUT_1_18,
	GO_LAYOUT_1_20,
};

struct go_table {
	struct loaded_file file;
	enum go_layout layout;
	uint8_t quantum; /* the size of the smallest instruction */
	bool has_inline_trees;
	uint32_t function_count;
	struct elf_vaddr text;		/* what functions' addresses are relative to */
	struct elf_vaddr funcdata_base; /* the same for their "funcdata" */

	struct cursor index;	    /* "ftab": each function's address and record, by address */
	struct cursor records;	    /* "pclntable" */
	struct cursor names;	    /* "funcnametab" */
	struct cursor file_offsets; /* "cutab" */
	struct cursor files;	    /* "filetab" */
	struct cursor values;	    /* "pctab" */
};

/* Go 1.17 introduced them. */
enum go_function_flag {
	GO_TOP_FRAME = 1 << 0, /* it has no caller */
	GO_WRITES_SP = 1 << 1, /* it moves the stack pointer in ways that `frame_sizes` omits */
};

struct go_function {
	const char *name;
	struct elf_vaddr start;
	struct cursor code; /* up to the next function, and so with any padding */
	uint32_t line;	    /* of its declaration; 0 before Go 1.20 */
	uint8_t flags;	    /* enum go_function_flag */

	/* Tables for go_ranges_start(); 0 where there is none. */
	uint32_t frame_sizes;
	uint32_t file_numbers;
	uint32_t lines;
	uint32_t inline_indexes;

	uint32_t first_file;	      /* what `file_numbers` are relative to */
	struct elf_vaddr inline_tree; /* 0 if there is none */
};

/* Fails if the file has no table that is understood. Call go_table_close() even then. */
MUST_CHECK struct error *go_table_open(struct go_table *table, const struct elf_file *file);
void go_table_close(struct go_table *table);

/* Functions are sorted by address, and do not overlap. Fails if the record is damaged. */
MUST_CHECK bool go_table_function(const struct go_table *table, uint32_t index,
				  struct go_function *function);
MUST_CHECK bool go_table_find(const struct go_table *table, struct elf_vaddr address,
			      struct go_function *function);

/* "" if the offset is invalid. */
const char *go_table_name(const struct go_table *table, uint32_t offset);

/* The source file of the instruction at `offset` in the function, or "". */
const char *go_function_file(const struct go_table *table, const struct go_function *function,
			     uint32_t offset);

/* Without padding. It is 0 for what Go did not compile, such as C code that it only linked. */
uint32_t go_function_size(const struct go_table *table, const struct go_function *function);

/* Iterates over one of a function's tables, which give a value to each range of its code. */
struct go_ranges {
	uint32_t start; /* offsets in the function */
	uint32_t end;
	int32_t value;

	struct cursor in;
	uint32_t limit;
	uint8_t quantum;
};

struct go_ranges go_ranges_start(const struct go_table *table, const struct go_function *function,
				 uint32_t values);
MUST_CHECK bool go_ranges_next(struct go_ranges *ranges);

/* The value at `offset` in the function, or -1. */
int32_t go_function_value(const struct go_table *table, const struct go_function *function,
			  uint32_t values, uint32_t offset);
