// SPDX-License-Identifier: GPL-3.0-or-later
/* The instruction whose frame is wanted, and what symbols say about its function. */
#pragma once

#include "libbase/address.h"
#include "libbase/macros.h"

struct code_range {
	struct elf_vaddr start;
	uint64_t size;
};

static inline bool code_range_holds(struct code_range range, struct elf_vaddr address)
{
	return address.value - range.start.value < range.size;
}

/* What a function's name says about its first instruction. */
enum function_start {
	START_UNCERTAIN, /* it should be an entry, but the code has to bear that out */
	START_IS_ENTRY,
	START_IS_PLT_STUB,
	START_IS_COLD_PART, /* the compiler split it off a function, so it may have a frame */
};

struct derive_query {
	struct elf_vaddr address;   /* of an instruction */
	bool is_caller;		    /* that is a call, and its callee is running */
	struct code_range function; /* empty if it is not known */
	enum function_start start;
};
