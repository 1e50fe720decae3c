// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The layout of `perf script` output, which has to be inferred. A single line can be ambiguous:
 * "worker 12345" may be a comm, or a comm and a tid, and an address without a tab may be a frame or
 * a sample. All samples have the same layout, so the other lines decide.
 */
#pragma once

#include "collector/sources/script/script_line.h"

/* Starts as all zeroes. script_survey() fills it in. */
struct script_layout {
	bool is_double_spaced;
	bool has_padding; /* some line has two spaces in a row */
	bool has_chains;
	bool has_headings;
	bool has_tabbed_frames;
	bool has_indented_frames;
	bool has_padded_frames;
	bool has_address_groups; /* it has nothing but untabbed addresses, divided by blank lines */

	/* These are sets of enum script_field, and grow as samples are read. */
	unsigned seen_fields;
	unsigned absent_fields;	 /* some sample lacks them */
	unsigned guessed_fields; /* found in some sample, but could be the end of its comm */
	bool has_comm;
	bool has_symbols;
	uint64_t first_time; /* of a sample, or 0 */
};

static inline bool script_layout_has_times(const struct script_layout *layout)
{
	return layout->seen_fields & ~layout->absent_fields & FIELD_TIME;
}
