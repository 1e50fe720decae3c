// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/platform/languages.h"

static const struct language_advice languages[] = {
	[LANGUAGE_OTHER] = { .to_get_lines = "build it with -g" },

	/* Go keeps its tables and frame pointers in any build, and takes no C compiler's flags. */
	[LANGUAGE_GO] = {
		.to_get_lines = "build it without -s and -w in -ldflags",
		.to_unwind = "no option helps where Go's own tables and frame pointers do not "
			     "lead on, as in some hand-written assembly",
		.to_reach_other_stack =
			"no option helps where Go keeps no frame pointer, as while it grows a "
			"stack, in a function that a signal interrupts, and in the write barriers "
			"of Go 1.20 and older; C code that Go calls must keep its own",
		.unseen_waits = "a goroutine that waits for the network, a channel, a lock or a timer "
				"holds no thread, so its wait is not shown; Go's execution tracer "
				"(runtime/trace) has those",
	},
};

const struct language_advice *language_advice_for(const struct profile_image *image)
{
	return &languages[image->language < ARRAY_COUNT(languages) ? image->language
								   : LANGUAGE_OTHER];
}
