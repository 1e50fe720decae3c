// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Until Go 1.20, systemstack() and asmcgocall() make no frame record on x86-64. A walk along frame
 * pointers therefore skips their caller, whose address is only on a stack that was not dumped. This
 * finds, in the machine code, the neighbouring frames that prove which call it was:
 *
 * - The closure that systemstack() runs, if only one call passes that closure.
 * - A direct call of a function in which only one call of either is not proved in that way.
 */
#pragma once

#include "libbase/table.h"
#include "libimage/runtimes/go_table.h"

/* A call is known by the address of its last byte, as in a caller's frame. */
struct go_witness {
	struct elf_vaddr address;
	struct elf_vaddr call; /* 0 if there are several */
};

/* All zeroes has none. */
struct go_calls {
	struct elf_vaddr closure_call; /* where systemstack() calls the closure */
	TABLE(struct elf_vaddr, struct go_witness) closures; /* by the start of their code */
	VECTOR(struct go_witness) outer_calls;		     /* sorted by address */
};

/* Finds nothing in a program that does not need it. */
MUST_CHECK struct error *go_calls_find(const struct go_table *table, struct go_calls *calls);
void go_calls_deinit(struct go_calls *calls);
