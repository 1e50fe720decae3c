// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: skewed MS. Burns in a loop with a branch that goes one way 7 times in 8, and another that
 * is never taken. The two ways cost the same for each instruction, but the rare one is far longer.
 * Tests find lines by the words in their comments.
 */
#include "burn.h"

#define STEP "imul %0, %0\n"
#define STEPS(count, value) __asm__ volatile(".rept " #count "\n" STEP ".endr" : "+r"(value))

static INLINE unsigned mix(unsigned value) /* mix */
{
	STEPS(40, value); /* often */
	return value;
}

static DISTINCT unsigned choose(unsigned turns, unsigned value) /* choose */
{
	for (unsigned i = 1; i < turns; i++) {
		if (i % 8)		    /* skewed */
			value = mix(value); /* call */
		else
			STEPS(560, value); /* seldom */
		if (turns == 5)		   /* idle */
			STEPS(2, value);   /* never */
	}
	return value;
}

int main(int argc, char **argv)
{
	REQUIRE(argc > 1);
	REPEAT_FOR(number(argv[1]))
		choose(20000, 3);
	return 0;
}
