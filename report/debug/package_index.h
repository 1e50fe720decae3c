// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The index of a DWARF package (.dwp), which says where each split unit's part of each section is.
 * Version 2 is GNU's extension to DWARF 4, and version 5 is DWARF 5's.
 */
#pragma once

#include "report/debug/sections.h"

/*
 * Narrows `sections`, a package's whole sections, to those of the unit with that DWO id. Returns
 * false if there is no such unit or the index is damaged, and `sections` is then undefined.
 */
MUST_CHECK bool package_index_select(struct cursor sections[SECTION_KINDS], uint64_t id);
