// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: overlay MS. Maps other code over the middle of its own, and burns in all three parts. */
#include "generated.h"

#define LARGEST_PAGE 65536
#define OWN_PAGE __attribute__((aligned(LARGEST_PAGE)))

OWN_PAGE static BURNER(below)
OWN_PAGE static BURNER(decoy_covered)
OWN_PAGE static BURNER(above)

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	REQUIRE((uintptr_t)below < (uintptr_t)decoy_covered);
	REQUIRE((uintptr_t)decoy_covered < (uintptr_t)above);

	burn_at(map_code_at((void *)decoy_covered, LARGEST_PAGE, MAP_FIXED), number(argv[1]));
	below(number(argv[1]));
	above(number(argv[1]));
	return 0;
}
