// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What is known about the functions that code calls. Finding that out is most of the cost of
 * deriving a frame, and neighbouring addresses need the same answers.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/macros.h"

enum {
	CALLEE_CACHE_BITS = 13,
};

enum callee_kind {
	CALLEE_MAY_RETURN,
	CALLEE_IMPORTED, /* from another library, by a name that is not known never to return */
	CALLEE_NEVER_RETURNS,
	CALLEE_RETURNS,
	CALLEE_LEAF, /* it returns and makes no call, so it may be called with a misaligned stack */
};

struct callee {
	enum callee_kind kind;
	uint16_t popped_arguments;
	uint64_t clobbered; /* callee-saved registers, as in i386's __x86.get_pc_thunk.bx */
};

/* All zeroes is an empty cache. It may serve several images. */
struct callee_cache {
	struct cached_callee {
		uint64_t code_id; /* see struct code_source */
		struct elf_vaddr address;
		struct callee callee;
		uint8_t levels; /* of calls that the answer covers; 0 in an empty entry */
	} entries[1 << CALLEE_CACHE_BITS];
};
