// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds a frame by executing from the function's entry. This also serves code that never returns,
 * and it alone can show that a frame pointer has been set up. Where no symbol gives the entry, it
 * is looked for in the code before the address.
 */
#pragma once

#include "libstack/derive/returns.h"

struct found_from_entry {
	bool is_reached;
	bool has_frame;
	bool starts_thread;	       /* the address is in the call that follows clone() */
	bool calls_with_frame_pointer; /* the function does somewhere, reached or not */
	enum doubt doubt;
	struct symbolic_state state; /* at the address, if it was reached */
	struct derived_frame frame;
};

void entry_find_frame(struct analysis *analysis, const struct derive_query *query,
		      struct found_from_entry *found);
