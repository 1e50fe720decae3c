// SPDX-License-Identifier: GPL-3.0-or-later
/* The two sides of a comparison. */
#pragma once

enum side {
	SIDE_BEFORE,
	SIDE_AFTER,
	SIDES,
};

static inline const char *side_name(enum side side)
{
	return side == SIDE_BEFORE ? "before" : "after";
}
