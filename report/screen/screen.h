// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Runs a browser on the terminal until the user quits. ncurses restores the terminal around Ctrl-Z,
 * and follows its size. Whatever is written to stderr meanwhile goes among the browser's warnings.
 */
#pragma once

#include <stdio.h>

#include "report/screen/browser.h"

/* Starts as SCREEN_NONE. */
struct terminal_screen {
	FILE *input; /* a copy of stdin, which the sandbox replaces */
	struct screen *curses;
	int real_stderr;
	FILE *messages; /* reads back what is written to stderr */
};

#define SCREEN_NONE ((struct terminal_screen){ .real_stderr = -1 })

/* What keeps a live browser up to date. */
struct screen_feed {
	/* Runs after keys, and several times a second. Sets *has_changed to ask for a redraw. */
	struct error *(*poll)(void *context, struct browser *browser, bool *has_changed);
	void *context;
};

/* Fails unless stdin and stdout are a terminal. `instead` tells what to use otherwise. */
MUST_CHECK struct error *screen_check_terminal(const char *command, const char *instead);

/*
 * Takes over the terminal. Call it before any dataset is made, which may cost root its privileges
 * and its standard input. The screen needs screen_close() after a failure too.
 */
MUST_CHECK struct error *screen_open(struct terminal_screen *screen);

/* Restores the terminal, and prints the messages that were never shown. */
void screen_close(struct terminal_screen *screen);

/* The browser must show a dataset already. `feed` may be NULL. */
MUST_CHECK struct error *screen_run(struct terminal_screen *screen, struct browser *browser,
				    const struct screen_feed *feed);
