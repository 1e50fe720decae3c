// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * JIT code whose load records have no usable time, as in a perf map. The last record for an
 * address wins, and the addresses that have had more than one name are remembered.
 */
#pragma once

#include "libmaps/jit/code.h"

struct untimed_code_map {
	struct range_map code;
	struct range_map renamed;
	size_t code_bytes; /* for each range in `code`, the size of its struct jit_code */
};

#define UNTIMED_CODE_EMPTY ((struct untimed_code_map){ .code.references = &jit_code_references })

/* Leaves the map empty and usable. */
void untimed_code_deinit(struct untimed_code_map *map);

/* Takes a reference to `code`. */
MUST_CHECK struct error *untimed_code_add(struct untimed_code_map *map, struct jit_code *code);

/* The memory that the map holds, or a little more. */
size_t untimed_code_bytes(const struct untimed_code_map *map);

/* Gives NULL where there is none. */
struct jit_code *untimed_code_find(const struct untimed_code_map *map, struct runtime_addr address,
				   bool *is_ambiguous);
