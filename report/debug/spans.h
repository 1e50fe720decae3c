// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Ranges of link addresses, each with the index of its owner. They may overlap: the one that starts
 * last wins, then the shortest, then the lowest owner. All zeroes is an empty set.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/vector.h"

struct span {
	struct elf_vaddr start;
	struct elf_vaddr end;	/* exclusive */
	struct elf_vaddr reach; /* the highest end up to here */
	size_t owner;
};

struct spans {
	VECTOR(struct span) all;
};

void spans_deinit(struct spans *spans);

/* An empty range is ignored. Look-ups must wait for spans_index(). */
MUST_CHECK struct error *spans_add(struct spans *spans, struct elf_vaddr start,
				   struct elf_vaddr end, size_t owner);
void spans_index(struct spans *spans);

const struct span *spans_find(const struct spans *spans, struct elf_vaddr address);
