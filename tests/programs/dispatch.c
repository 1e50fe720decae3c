// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: dispatch MS. Calls two functions through one pointer. `brief` gets 3 calls in 4, but
 * `lengthy` takes most of the time.
 */
#include "burn.h"

#define STEPS(count, value) __asm__ volatile(".rept " #count "\nimul %0, %0\n.endr" : "+r"(value))

static DISTINCT unsigned brief(unsigned value)
{
	STEPS(100, value);
	return value;
}

static DISTINCT unsigned lengthy(unsigned value)
{
	STEPS(900, value);
	return value;
}

static unsigned (*volatile handlers[])(unsigned) = { brief, brief, lengthy, brief };

static DISTINCT unsigned dispatch(unsigned turns, unsigned value)
{
#pragma clang loop unroll(disable)
	for (unsigned i = 0; i < turns; i++) {
		STEPS(100, value);
		value = handlers[i % 4](value);
	}
	return value;
}

int main(int argc, char **argv)
{
	REQUIRE(argc > 1);
	REPEAT_FOR(number(argv[1]))
		dispatch(4000, 3);
	return 0;
}
