// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds code that several functions share. Linkers (--icf) and compilers fold functions with
 * identical code into one copy, and a sample there may belong to any of them.
 *
 * ELF does not mark such symbols, so they are told from ordinary aliases by convention:
 *
 * - Mangled names are distinct functions, unless they differ only in a compiler's suffix, the
 *   variant of a constructor or destructor, or Rust's hash.
 * - Plain names are distinct only if the linker is one that can fold, and never if they are weak,
 *   reserved to the implementation, or a version of another name.
 * - The exported names of a file from GNU ld, which cannot fold, are all aliases.
 */
#pragma once

#include "libbase/table.h"
#include "libimage/elf/file.h"

/* The address range of one function symbol. */
struct function_range {
	struct elf_vaddr start;
	const char *name; /* may be NULL */
	uint32_t size;
	uint32_t outer : 28; /* the position, from 1, of the last earlier range around `start` */
	uint32_t rank : 4;   /* enum alias_rank */
};

/* All zeroes is empty, and takes all names for aliases. */
struct folded_index {
	bool has_symtab;
	bool linker_can_fold;
	bool defines_versions;
	bool hides_weak_binding; /* mold makes the symbols that it does not export local */
	TABLE(struct elf_vaddr, struct folded_copies) copies; /* by the debug data's count */
	TABLE(struct elf_vaddr, struct folded_group) groups;
	VECTOR(const char *) names; /* of all groups, end to end */
};

void folded_deinit(struct folded_index *index);

/* Notes what `file` says about how it was linked. Call it for each symbol table that is read. */
MUST_CHECK struct error *folded_survey(struct folded_index *index, const struct elf_file *file,
				       const struct elf_section *symbol_table);

/* Examines all the symbols of one range, which come sorted with the best name first. */
MUST_CHECK struct error *folded_add(struct folded_index *index,
				    const struct function_range *symbols, size_t count);

/* The result lasts until the next addition. */
struct folded_names folded_find(const struct folded_index *index,
				const struct function_range *range);
