// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/platform/languages.h"

static const struct language_advice languages[] = {
	[LANGUAGE_OTHER] = { .to_get_lines = "build it with -g" },

	/* Go always keeps frame pointers, and takes none of a C compiler's flags. */
	[LANGUAGE_GO] = {
		.to_get_lines = "build it without -s and -w in -ldflags",
		.to_unwind = "no option helps, since hotbin does not follow Go's runtime there",
		.to_unwind_stripped = "Go's unwind rules are stripped with its names, so build "
				      "without -ldflags='-s -w'",
	},
};

const struct language_advice *language_advice_for(const struct profile_image *image)
{
	return &languages[image->language < ARRAY_COUNT(languages) ? image->language
								   : LANGUAGE_OTHER];
}
