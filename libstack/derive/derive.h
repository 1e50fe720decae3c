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

#include "libstack/derive/callee_cache.h"
#include "libstack/derive/code_reader.h"
#include "libstack/derive/frame.h"
#include "libstack/derive/query.h"

enum derivation {
	DERIVED_NOTHING,
	DERIVED_FRAME,
	DERIVED_FRAME_POINTER, /* the frame pointer points at this frame; no more is known */
	DERIVED_OUTERMOST,     /* a thread starts here */
};

/* `callees` may be NULL, which is much slower. `frame` is valid only with DERIVED_FRAME. */
enum derivation derive_frame(struct code_source source, struct callee_cache *callees,
			     const struct derive_query *query, struct derived_frame *frame);
