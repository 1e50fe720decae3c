// SPDX-License-Identifier: GPL-3.0-or-later
/* The options that `top` and `browse` share. */
#pragma once

#include "report/screen/browser.h"

/* Starts as all zeroes. */
struct screen_options {
	struct source_search search;
	bool is_intel;
};

extern const struct poptOption screen_option_table[];

void screen_options_deinit(struct screen_options *options);

bool screen_options_have(int key);
MUST_CHECK struct error *screen_options_take(struct screen_options *options, int key,
					     const char *argument);

/* Checks them, and sets what the screen needs of a selection. */
MUST_CHECK struct error *screen_options_finish(const struct screen_options *options,
					       struct selection *selection);

static inline struct sandbox screen_sandbox(void)
{
	return sandbox_of((struct sandbox_policy){ .reads_sources = true });
}

/* The options must outlive the result. */
static inline struct browser screen_options_browser(const struct screen_options *options)
{
	return (struct browser){ .options = { .is_intel = options->is_intel,
					      .source_search = &options->search } };
}
