// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Derives the frame of code that has no unwind data from its instructions, on any CPU that has a
 * decoder. It gives no answer rather than a guess.
 *
 * There are two methods: executing onwards to a return (returns.h), and executing from the
 * function's entry (entry.h). A result that rests on an assumption is used only if the other method
 * confirms it, or if the function's bounds show that it has not strayed.
 *
 * The code is untrusted. An answer takes at most ANALYSIS_MAX_INSTRUCTIONS steps, no heap, and less
 * than 1 MiB of stack.
 */
#pragma once

#include "libstack/derive/frame.h"
#include "libstack/derive/search.h"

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

enum derivation {
	DERIVED_NOTHING,
	DERIVED_FRAME,
	DERIVED_FRAME_POINTER, /* the frame pointer points at this frame; no more is known */
	DERIVED_OUTERMOST,     /* a thread starts here */
};

/* `frame` is valid only with DERIVED_FRAME. */
enum derivation derive_frame(struct code_source source, const struct derive_query *query,
			     struct derived_frame *frame);
