// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Code that was announced with no usable time, as in a perf map. The last announcement of an
 * address wins, and the addresses that have had more than one name are remembered.
 */
#pragma once

#include "libmaps/jit/code.h"

struct untimed_code_map {
	struct range_map code;
	struct range_map renamed;
};

#define CODE_PILE_EMPTY ((struct untimed_code_map){ .code.references = &jit_code_references })

/* Leaves the pile empty and usable. */
void code_pile_deinit(struct untimed_code_map *pile);

/* Holds `code`. */
MUST_CHECK struct error *code_pile_add(struct untimed_code_map *pile, struct jit_code *code);

/* Gives NULL where there is none. */
struct jit_code *code_pile_find(const struct untimed_code_map *pile, struct runtime_addr address,
				bool *is_ambiguous);
