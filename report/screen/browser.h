// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What `top` and `browse` show, and what each key does to it. This is all of the screen but the
 * terminal: screen.h reads the keys, and draw.h paints the result.
 */
#pragma once

#include "report/screen/page.h"

/* A key is a byte, or one of these. */
enum special_key {
	PRESS_ENTER = 0x100,
	PRESS_ESCAPE,
	PRESS_BACKSPACE,
	PRESS_UP,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
};

struct browser_options {
	bool is_live;
	bool is_intel;
	const struct source_search *source_search; /* may be NULL */
};

/* Starts as all zeroes, but for `options`. */
struct browser {
	struct browser_options options;
	struct dataset *data; /* not owned */
	struct stack_index index;
	struct warnings warnings;
	struct string_pool notices;
	struct narrowing narrowing;
	bool charges_callers;	     /* for the time in libraries, interpreters and the kernel */
	bool has_shown_samples;	     /* `charges_callers` has its default by then */
	struct buffer narrowed_name; /* of the process or thread */
	VECTOR(struct page) pages;   /* the last one is shown, and the others are the history */
	size_t page_height;	     /* in rows, as last drawn */

	struct buffer message; /* for the last line, until the next key */
	struct buffer search;
	bool is_typing; /* the search */

	/* For the owner to act on. */
	bool is_paused;
	bool wants_save;
	bool wants_quit;

	/* For the owner to set. */
	bool has_ended; /* the live recording is over */
	bool is_stale;	/* the recording goes on, but its samples are overdue */
};

void browser_deinit(struct browser *browser);

/*
 * Shows a dataset, and keeps the pages as they are. It must last until the next call, but may be
 * destroyed just before that.
 */
MUST_CHECK struct error *browser_show(struct browser *browser, struct dataset *data);

MUST_CHECK struct error *browser_press(struct browser *browser, int key);

/* Whether the key may have to read debug data, which can take seconds. */
bool browser_may_be_slow(const struct browser *browser, int key);

/* Sets the message on the last line. */
PRINTF_LIKE(2, 3) void browser_say(struct browser *browser, const char *format, ...);

/* Shows `text` likewise, and keeps it among the warnings. */
MUST_CHECK struct error *browser_add_notice(struct browser *browser, const char *text);

static inline struct page *browser_page(const struct browser *browser)
{
	return &browser->pages.items[browser->pages.count - 1];
}

static inline bool browser_is_narrowed(const struct browser *browser)
{
	return browser->narrowing.has_pid || browser->narrowing.state;
}
