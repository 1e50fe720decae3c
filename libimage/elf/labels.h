// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Makes functions of the symbols that have no size, as assembly code often has. Such a function
 * extends to the next one, past the local labels of its loops and branches.
 */
#pragma once

#include "libimage/elf/file.h"
#include "libimage/elf/functions.h"

struct label {
	struct elf_vaddr start;
	struct elf_vaddr section_start;
	struct elf_vaddr section_end;
	const char *name;
	enum alias_rank rank; /* ALIAS_LABEL if the symbol has no type */
	bool is_local;
	enum label_use {
		LABEL_USE_UNKNOWN,
		LABEL_NOT_CALLED,
		LABEL_CALLED, /* or its address is taken */
	} use;
};

struct labels {
	VECTOR(struct label) list;
};

/* Finds the `use` of local labels with no type, if the file has the code around them. */
MUST_CHECK struct error *labels_find_uses(struct labels *labels, const struct elf_file *file);

/*
 * Adds a function for each label that starts one whose extent is certain. All other ranges must
 * have been indexed.
 */
MUST_CHECK struct error *labels_place(struct labels *labels, struct functions *functions,
				      bool is_stripped);
