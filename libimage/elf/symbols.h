// SPDX-License-Identifier: GPL-3.0-or-later
/* Takes functions from ELF symbol tables. */
#pragma once

#include "libimage/elf/ada.h"
#include "libimage/elf/file.h"
#include "libimage/elf/labels.h"

/* A symbol table with its names. All zeroes is an empty one. */
struct symbol_table {
	struct elf_window entries;
	uint64_t count;
	struct buffer names;
};

MUST_CHECK struct error *symbol_table_open(struct symbol_table *table, const struct elf_file *file,
					   const struct elf_section *section);
void symbol_table_close(struct symbol_table *table);

/* Past the end, the symbol is all zeroes. A name that is out of bounds is empty. */
MUST_CHECK struct error *symbol_table_get(struct symbol_table *table, uint64_t index,
					  GElf_Sym *symbol, char **name);

/* Sees every symbol of the tables that are read. `on_symbol` may be NULL. */
struct symbol_observer {
	struct error *(*on_symbol)(void *context, const GElf_Sym *symbol, const char *name);
	void *context;
};

/* What symbol tables give besides the ranges of functions. Initialize `functions`. */
struct symbols {
	struct functions *functions;
	struct symbol_observer observer;
	struct labels labels;
	struct functions resolvers; /* the IFUNC symbols, whose names belong to `functions` */
	struct ada_units ada;
	bool has_locals; /* static functions have symbols too, so the file is not stripped */
};

void symbols_deinit(struct symbols *symbols);

/* Adds the functions of `section`, unless it is NULL. */
MUST_CHECK struct error *symbols_read(struct symbols *symbols, const struct elf_file *file,
				      const struct elf_section *section);

/* Gives each label a size, where its extent is certain. All other ranges must have been indexed. */
MUST_CHECK struct error *symbols_place_labels(struct symbols *symbols);

/* Finds `_text` in a vmlinux, whose sections must have been read. */
MUST_CHECK struct error *symbols_find_kernel_text(const struct elf_file *file,
						  struct elf_vaddr *text);
