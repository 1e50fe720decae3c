// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: templates MS. Burns in a member of a class template. */
#include "burn.h"

namespace shapes
{
template <typename T> struct Box {
	static BURNER(fill)
};
} // namespace shapes

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	shapes::Box<char>::fill(number(argv[1]));
}
