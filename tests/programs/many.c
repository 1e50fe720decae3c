// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: many MS [THREAD-NAME]. Burns in eight functions, for a test to rename. */
#include "burn.h"

#include <sys/prctl.h>

static BURNER(hot0)
static BURNER(hot1)
static BURNER(hot2)
static BURNER(hot3)
static BURNER(hot4)
static BURNER(hot5)
static BURNER(hot6)
static BURNER(hot7)

int main(int argc, char **argv)
{
	void (*const burners[])(unsigned) = { hot0, hot1, hot2, hot3, hot4, hot5, hot6, hot7 };

	REQUIRE(argc > 1);
	if (argc > 2)
		REQUIRE(prctl(PR_SET_NAME, argv[2]) == 0);
	for (size_t i = 0; i < sizeof(burners) / sizeof(*burners); i++)
		burners[i](number(argv[1]));
	return 0;
}
