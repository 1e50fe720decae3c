// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * An image's unwind rules. Each is decoded once and then remembered by its exact address, failures
 * too: the ranges that libdw gives can be stale after DW_CFA_restore_state.
 */
#pragma once

#include "libimage/elf/file.h"
#include "libimage/elf/functions.h"
#include "libstack/cfi_row.h"

struct rulebook;

/* These must outlive the rulebook. `path` and `root` are as in struct debug_search. */
struct rulebook_origin {
	const struct elf_source *source; /* NULL if the file is no longer the one that was mapped */
	const char *path;
	const char *root;
	uint16_t machine;
};

/* Reads the file's own unwind data. Fails only for lack of memory. */
MUST_CHECK struct error *rulebook_create(struct rulebook_origin origin, struct rulebook **book);
void rulebook_destroy(struct rulebook *book);

/*
 * There is a rule for every address, if only one that says that nothing is known. It lasts as long
 * as the rulebook.
 */
MUST_CHECK struct error *rulebook_find(struct rulebook *book, const struct functions *functions,
				       struct elf_vaddr address, bool is_caller,
				       const struct cfi_row **row);

size_t rulebook_bytes(const struct rulebook *book);
