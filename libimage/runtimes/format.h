// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The format of the tables that a language's runtime keeps about its own code. The program needs
 * them to run, so stripping leaves them in place. To add a format:
 *
 * 1. Write libimage/runtimes/NAME.c, which defines a `struct runtime_format`, and list it in
 *    libimage/local.mk.
 * 2. Declare it below, and add it to the table in runtime_tables.c.
 * 3. Check its answers against the runtime's own, and add a file with such tables to the seeds
 *    of the fuzz target "elf".
 *
 * The tables are untrusted. Whatever is damaged gives no answer, and is no failure.
 */
#pragma once

#include "libimage/elf/file.h"
#include "libimage/elf/functions.h"
#include "libimage/unwind/runtime_rows.h"

enum {
	RUNTIME_MAX_POSITIONS = 128
};

/* The strings last as long as the tables. What is not known is "" or 0. */
struct runtime_position {
	const char *function;
	const char *file;
	uint32_t line;
	uint32_t function_line; /* where the function is declared */
};

/* An instruction's position, and then that of each call that was inlined, innermost first. */
struct runtime_positions {
	size_t count;
	struct runtime_position items[RUNTIME_MAX_POSITIONS];
};

/* runtime_tables.h describes each operation. */
struct runtime_format {
	/* Leaves `*tables` NULL if the file has none. It must be quick for such a file. */
	struct error *(*open)(const struct elf_file *file, void **tables);
	void (*close)(void *tables);

	struct error *(*add_functions)(const void *tables, struct functions *functions);
	struct error *(*add_rows)(const void *tables, struct runtime_rows *rows);
	void (*locate)(const void *tables, struct elf_vaddr address,
		       struct runtime_positions *positions);
};

extern const struct runtime_format runtime_format_go;
