// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A report's own version of a loaded profile. Resymbolization, --time, --merge=unitmask and
 * comparisons all need a profile that differs from what was recorded, while the recorded one may be
 * read again, or grow. So the derived profile shares its tables, and copies one before the first
 * change to it.
 */
#pragma once

#include "libsession/profile.h"

/* The tables that a report may change. */
enum profile_part {
	PART_STRINGS = 1 << 0,
	PART_NOTES = 1 << 1,
	PART_EVENTS = 1 << 2,
	PART_IMAGES = 1 << 3,
	PART_SYMBOLS = 1 << 4,
	PART_FRAMES = 1 << 5,
	PART_NODES = 1 << 6,
	PART_COUNTS = 1 << 7,
	PART_TRACE = 1 << 8,
};

/* All zeroes is valid for derived_profile_deinit(). */
struct derived_profile {
	struct profile profile;
	bool is_borrowed;
	unsigned copied_parts; /* enum profile_part */
};

/* `original` must stay as it is for as long as the result is used. */
struct derived_profile derived_profile_borrow(const struct profile *original);

/* Takes over a profile that has no other reader, and zeroes it. Nothing is then ever copied. */
struct derived_profile derived_profile_take(struct profile *original);

void derived_profile_deinit(struct derived_profile *derived);

/* Makes `parts` safe to change. Their ids stay the same, but their items may move. */
MUST_CHECK struct error *derived_profile_unshare(struct derived_profile *derived, unsigned parts);
