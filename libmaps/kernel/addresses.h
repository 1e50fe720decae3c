// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds the kernel's code by name, the reverse of kernel_locate(). /proc/TID/stack needs that, as
 * it prints names and hides the addresses. It may print any of a function's aliases, so this table
 * has them all.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/buffer.h"
#include "libbase/table.h"

struct named_address {
	uint64_t hash; /* of the name */
	struct runtime_addr address;
};

/* All zeroes is an empty table. */
struct kernel_addresses {
	VECTOR(struct named_address) symbols;	      /* in the order of kallsyms */
	TABLE(uint64_t, struct named_address) frames; /* lines of stacks that were looked up */
};

/* Reads the whole of kallsyms. The table stays empty if the kernel hides its addresses. */
MUST_CHECK struct error *kernel_addresses_load(struct kernel_addresses *addresses,
					       const char *kallsyms);
void kernel_addresses_deinit(struct kernel_addresses *addresses);

/* The first symbol of that name, or 0. */
struct runtime_addr kernel_addresses_find(const struct kernel_addresses *addresses,
					  const char *name);

/*
 * Appends to `chain` the return address of each frame in the text of /proc/TID/stack, which is
 * changed. If any frame is unknown it appends none, since the rest would show a call that was not
 * made.
 */
MUST_CHECK struct error *kernel_addresses_parse_stack(struct kernel_addresses *addresses,
						      char *text, struct buffer *chain);
