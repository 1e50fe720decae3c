// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: last_call MS. Burns below an inlined call, and below a call that ends its function. */
#include "burn.h"

static BURNER(hot)

static inline __attribute__((always_inline)) void relay(char **argv)
{
	hot(number(argv[1]));
}

static __attribute__((noinline, noreturn)) void finish(char **argv)
{
	relay(argv);
	exit(0);
}

int main(int argc, char **argv)
{
	(void)argc;
	finish(argv);
}
