// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: burn HOT-MS [BETA-MS [COMMAND...]]. Burns in two functions that lie between decoys, and
 * then becomes COMMAND. With -DFAR, beta is in a section of its own.
 */
#include "burn.h"

#ifdef FAR
#define PLACE __attribute__((section(".far")))
#else
#define PLACE
#endif

static BURNER(decoy_before)
static BURNER(HOT)
static BURNER(decoy_between)
PLACE static BURNER(beta)
static BURNER(decoy_after)

int main(int argc, char **argv)
{
	REQUIRE(argc > 1);
	HOT(number(argv[1]));
	if (argc > 2 && number(argv[2]))
		beta(number(argv[2]));
	if (argc > 3)
		REQUIRE(execvp(argv[3], argv + 3) == 0);
	return 0;
}
