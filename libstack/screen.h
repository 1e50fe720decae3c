// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Checks call frame information before libdw sees it. libdw makes room for every register up to the
 * one that an instruction names, and again for each remembered state, so a few bytes cost
 * gigabytes.
 */
#pragma once

#include "libbase/cursor.h"
#include "libbase/vector.h"

enum {
	SCREEN_MAX_REGISTERS = 256,
	SCREEN_MAX_STATES = 1024,
};

/* How every linker starts .eh_frame_hdr: version 1, and encodings of four bytes each. */
#define SCREEN_USUAL_INDEX UINT32_C(0x3b031b01)

/* Set the first three, and zero the rest. */
struct screen {
	struct cursor section;
	bool is_eh; /* .eh_frame, and not .debug_frame */
	bool is_64bit;

	size_t safe_bytes;	 /* up to the first entry that libdw must not see */
	VECTOR(uint32_t) starts; /* of the FDEs before that, in rising order */
};

void screen_deinit(struct screen *screen);

MUST_CHECK struct error *screen_entries(struct screen *screen);

/* Then: whether .eh_frame_hdr leads to none but those FDEs. `distance` is from it to .eh_frame. */
bool screen_admits_index(const struct screen *screen, struct cursor index, uint64_t distance);
