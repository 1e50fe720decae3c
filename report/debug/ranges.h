// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The address ranges of a DIE.
 *
 * A split unit's addresses are in the binary, and are found through its skeleton unit. libdw joins
 * the two only if it has opened the .dwo file itself, so their ranges are decoded here.
 */
#pragma once

#include "report/debug/sections.h"
#include "report/debug/spans.h"

/* For an ordinary unit, set `sections` and zero the rest. */
struct range_reader {
	const struct debug_sections *sections; /* the binary's */

	bool is_split;
	uint16_t version;
	uint8_t address_size;
	uint8_t offset_size;
	uint64_t base_address;
	struct cursor addresses; /* the unit's part of .debug_addr */
	struct cursor lists;	 /* its part of .debug_ranges or .debug_rnglists.dwo */
};

/* `rnglists` is the split unit's own part of .debug_rnglists.dwo. */
struct range_reader ranges_of_split_unit(const struct debug_sections *sections, Dwarf_Die *skeleton,
					 struct cursor rnglists);

/* Adds the ranges of a DIE's code to `spans`, except those that the linker discarded. */
MUST_CHECK struct error *ranges_add(const struct range_reader *reader, Dwarf_Die *die, size_t owner,
				    struct spans *spans);
