// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Why some of an image's code has no names. A session stores a code, for programs to act on, and a
 * sentence, for people and for readers that do not know the code. Never compare the sentence.
 *
 * To add a cause: give it the next number here, a sentence in cause.c, and an entry in
 * hotbin-session(5).
 */
#pragma once

#include "libbase/buffer.h"

/* The numbers are part of the session format. */
enum cause_code {
	CAUSE_NONE = 0,

	/* These codes have no fixed sentence, so the detail is the whole message. */
	CAUSE_OTHER = 1,
	CAUSE_FILE_UNAVAILABLE = 2,	      /* the mapped file could not be found or opened */
	CAUSE_FILE_DAMAGED = 3,		      /* a part of it could not be parsed */
	CAUSE_PARSER_FAILED = 4,	      /* the parser died, hung or passed a limit */
	CAUSE_JIT_FILE_UNREADABLE = 5,	      /* a perf map or jitdump could not be read */
	CAUSE_KERNEL_SYMBOLS_UNAVAILABLE = 6, /* as when kallsyms hides addresses */
	CAUSE_KERNEL_CODE_UNKNOWN = 7,	      /* which code was at the address is not known */

	/* These have a fixed sentence, which a detail may follow. */
	CAUSE_NO_DEBUG_FILE = 8, /* the only cause that a file found later can remove */
	CAUSE_OVERWRITTEN = 9,
	CAUSE_OUTSIDE_SEGMENTS = 10,
	CAUSE_MAPPINGS_LOST = 11,
	CAUSE_STILL_LOADING = 12,
	CAUSE_JIT_UNNAMED = 13,
	CAUSE_JIT_GONE = 14,
};

/* All zeroes is no cause. */
struct cause {
	enum cause_code code;

	/* May be NULL, and is not owned. After a fixed sentence, it must start with "; ". */
	const char *detail;
};

/* Appends the cause as a clause that can follow "PATH: ". */
void cause_put_sentence(struct buffer *out, struct cause cause);

/* The code for a sentence in a session that was written before codes were stored. */
enum cause_code cause_of_legacy_sentence(const char *sentence);
