// SPDX-License-Identifier: GPL-3.0-or-later
/* What a runtime's own tables say about a frame, beyond what call frame information can express. */
#pragma once

#include <stdint.h>

enum frame_trait {
	/* The runtime describes this frame, so no guess from the function's name applies. */
	TRAIT_FROM_RUNTIME = 1 << 0,

	/* The frame pointer points at this frame, though the rules may not depend on it. */
	TRAIT_KEEPS_FRAME_POINTER = 1 << 1,

	/* The caller may be on another stack, at a higher or a lower address. */
	TRAIT_SWITCHES_STACK = 1 << 2,

	/* The caller is on another stack, and nothing in a sample leads there. */
	TRAIT_LOSES_CALLER = 1 << 3,

	/* A signal handler injected the call, so the return address follows no call instruction. */
	TRAIT_INTERRUPTS_CALLER = 1 << 4,

	/*
	 * The rules follow the caller's frame pointer, and so lead to the caller's caller. One of
	 * the frames on either side must then name the skipped call, with one of the next two
	 * traits.
	 */
	TRAIT_SKIPS_CALLER = 1 << 5,
	TRAIT_NAMES_OUTER_CALL = 1 << 6, /* if this frame's caller skips a call */
	TRAIT_NAMES_INNER_CALL = 1 << 7, /* if the step to this frame skipped a call */

	/* The frame has a second record, which adds a false return address to a callchain. */
	TRAIT_HAS_TWO_RECORDS = 1 << 8,
};

/* All zeroes for a frame that call frame information describes. */
struct frame_traits {
	uint32_t flags; /* enum frame_trait */

	/*
	 * The last byte of the call that a TRAIT_NAMES_... names. An unwind table has the low 32
	 * bits of its address, and an unwinder's row has its distance from the row's own address.
	 */
	int32_t named_call;
};

/* Converts the traits in an unwind table to those of the row for `address`. */
static inline struct frame_traits frame_traits_at(struct frame_traits traits, uint64_t address)
{
	if (traits.flags & (TRAIT_NAMES_OUTER_CALL | TRAIT_NAMES_INNER_CALL))
		traits.named_call = (int32_t)((uint32_t)traits.named_call - (uint32_t)address);
	return traits;
}
