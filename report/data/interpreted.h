// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Relates samples to the interpreted program that they served. An interpreter's machine code is the
 * same whatever it runs, so the lines of that code say little to the program's author.
 *
 * A sample's *owner* is the innermost frame of the program: its innermost interpreted frame, or
 * below that, a function of the program that the runtime compiled. The *interpreter* is the image
 * of the native frame that an interpreted owner calls.
 */
#pragma once

#include "report/data/dataset.h"

/* Why the samples that are left in an interpreted_is_runtime_image() have no line. */
#define OUTSIDE_INTERPRETED_CODE "in native code, with no interpreted function on the stack"

/* Both are 0 where there is none. */
struct interpreter_context {
	node_id owner;
	image_id interpreter;
};

/* Prepares the functions below, if any frame is interpreted. Drop frames before it. */
MUST_CHECK struct error *interpreted_index(struct dataset *data);

static inline struct interpreter_context interpreted_context(const struct dataset *data,
							     node_id node)
{
	return data->interpreter_contexts ? data->interpreter_contexts[node]
					  : (struct interpreter_context){ 0 };
}

/*
 * Whether all samples in the image are from processes that have samples with an owner. The rest of
 * their time is the runtime's own, such as its start-up, and debug data would not explain it to the
 * program's author.
 */
static inline bool interpreted_is_runtime_image(const struct dataset *data, image_id image)
{
	return data->serves_only_interpreters && data->serves_only_interpreters[image];
}

/* Counts the selected samples that have a frame with the flag. */
MUST_CHECK struct error *interpreted_count_flagged(const struct dataset *data, enum frame_flag flag,
						   uint64_t *samples);

/*
 * Finds the frame whose line a sample is charged to. That is its owner if the leaf is in the
 * interpreter or has no line, and otherwise the leaf.
 */
MUST_CHECK struct error *interpreted_line_frame(struct dataset *data, node_id leaf,
						frame_id *frame);
