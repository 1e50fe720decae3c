// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The line of each instruction of one unit.
 *
 * libdw's table is unsuitable because it sorts the rows of all sequences into one list. The rows of
 * a function that the linker discarded start at address 0, and get mixed with those of real code.
 */
#pragma once

#include "report/debug/line_header.h"
#include "report/debug/spans.h"

struct line_row {
	uint32_t offset; /* from the start of its sequence */
	uint32_t file;
	uint32_t line;
	uint32_t discriminator;
};

/* All zeroes is an empty table. */
struct line_table {
	struct line_header header;
	struct spans spans; /* of the sequences */
	VECTOR(struct line_sequence) sequences;
	VECTOR(struct line_row) rows;
};

/* Keeps the sequences that come before any damage. Fails only for lack of memory. */
MUST_CHECK struct error *line_table_read(struct line_table *table, struct line_origin origin);
void line_table_deinit(struct line_table *table);

const struct line_row *line_table_find(const struct line_table *table, struct elf_vaddr address);
