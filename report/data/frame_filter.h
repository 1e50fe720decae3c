// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * --focus, --show-frames and --hide-frames. Their patterns match functions as stacks show them.
 *
 * Frames are dropped from the dataset's own stacks, so that views and exporters need not know of
 * it. No sample is dropped with them: a stack that keeps no frame gets the one frame HIDDEN_NAME.
 */
#pragma once

#include "report/data/dataset.h"

/* Defines that frame, if the selection may need it. Call it before names_init(). */
MUST_CHECK struct error *frame_filter_prepare(struct dataset *data);

/* Narrows data->counts like the filters of apply_filter.h, before any frame is dropped. */
MUST_CHECK struct error *apply_focus(struct dataset *data);

MUST_CHECK struct error *apply_frame_filter(struct dataset *data);
