// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Function names, unwind rules and source positions from a runtime's own tables, such as Go's.
 * Every call fails only for lack of memory, and does nothing for a file without such tables.
 */
#pragma once

#include "libimage/runtimes/format.h"

/* All zeroes is a file that has none. */
struct runtime_tables {
	const struct runtime_format *format;
	void *content;
};

/* The file's sections must have been read. The tables do not refer to the file afterwards. */
MUST_CHECK struct error *runtime_tables_open(struct runtime_tables *tables,
					     const struct elf_file *file);
void runtime_tables_close(struct runtime_tables *tables);

#define AUTO_RUNTIME_TABLES CLEANUP(runtime_tables_close)

/*
 * Adds the functions that no indexed range names already, and does not index them. Their names are
 * copied.
 */
MUST_CHECK struct error *runtime_tables_add_functions(const struct runtime_tables *tables,
						      struct functions *functions);

/* The same for a file whose tables are not open. */
MUST_CHECK struct error *runtime_tables_read_functions(const struct elf_file *file,
						       struct functions *functions);

/* `rows` must be empty. */
MUST_CHECK struct error *runtime_tables_add_rows(const struct runtime_tables *tables,
						 struct runtime_rows *rows);

/* Gives no positions for an address that the tables do not describe. */
void runtime_tables_locate(const struct runtime_tables *tables, struct elf_vaddr address,
			   struct runtime_positions *positions);
