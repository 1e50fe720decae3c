// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: callback MS. Burns in one function: once through libc's qsort, then 3 times as long. */
#include "burn.h"

static BURNER(decoy_before)
static BURNER(HOT)
static BURNER(decoy_after)

static DISTINCT int compare(const void *left, const void *right)
{
	HOT(*(const unsigned *)left);
	return left != right;
}

static DISTINCT int directly(unsigned milliseconds)
{
	HOT(3 * milliseconds);
	return 0;
}

int main(int argc, char **argv)
{
	REQUIRE(argc > 1);
	unsigned items[] = { number(argv[1]), number(argv[1]) };
	qsort(items, 2, sizeof(*items), compare);
	REQUIRE(directly(items[0]) == 0);
	return 0;
}
