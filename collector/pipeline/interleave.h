// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Puts a sample's interpreted frames among its native ones. Each run of them becomes the callers of
 * the native frame of the interpreter's loop that runs it, so the leaf stays machine code. That
 * frame is found by a stack address where there is one, since compilers split and inline the loop.
 */
#pragma once

#include "collector/pipeline/interpreted_frames.h"
#include "collector/pipeline/stack_tree.h"
#include "collector/pipeline/stack_walk.h"

enum interleave_outcome {
	INTERLEAVE_NOT_NEEDED, /* no interpreted code was running, or it has frames already */
	INTERLEAVE_DONE,
	INTERLEAVE_NOT_CAPTURED,
	INTERLEAVE_INVALID, /* what was captured failed a check, or does not fit the native stack */
};

/* All zeroes is ready for use. */
struct interleaver {
	struct interpreted_frames frames;
	struct frame_list merged; /* working memory */
};

struct interleave_input {
	struct profile *profile;
	struct runtime_instance *instance; /* its runtime has an `interpreter` */
	uint32_t pid;
	struct cursor captured; /* a struct interpreted_stack, aligned to 8; or nothing */
	const struct user_stack *native;
};

/*
 * `list` ends with the frames of the native stack. It and `end`, an enum stack_end, change only if
 * the outcome is INTERLEAVE_DONE.
 */
MUST_CHECK struct error *interleave(struct interleaver *interleaver,
				    const struct interleave_input *input, struct frame_list *list,
				    uint32_t *end, enum interleave_outcome *outcome);
