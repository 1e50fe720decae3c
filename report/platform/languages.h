// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The advice that depends on a compiler or a runtime. To add a language, give it a number in
 * enum image_language and a row in languages.c.
 */
#pragma once

#include "libsession/profile.h"

/* The compiler flags that keep frame pointers. */
#define FRAME_POINTER_FLAGS "-fno-omit-frame-pointer, or Rust's -C force-frame-pointers=yes"

/* An example of a runtime's option that keeps frame pointers in generated code. */
#define JIT_FRAME_POINTER_EXAMPLE "Java's -XX:+PreserveFramePointer"

struct language_advice {
	const char *to_get_lines;

	/* For stacks that end in its code. Both are NULL where the advice for C applies. */
	const char *to_unwind;
	const char *to_reach_other_stack;

	/* The waits that --wall cannot see in such a program, or NULL. */
	const char *unseen_waits;
};

/* A language that this version does not know gets the advice for LANGUAGE_OTHER. */
const struct language_advice *language_advice_for(const struct profile_image *image);
