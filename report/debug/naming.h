// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Names the function that a DIE describes: by its linkage name, where it has one.
 *
 * gcc gives none to a C++ function that is private to its unit, as are lambdas and all templates
 * that take one. Alone, "operator()" or "get" would stand for many functions, so such a name gets
 * its namespaces, classes and enclosing function before it.
 */
#pragma once

#include <elfutils/libdw.h>

#include "libbase/string_pool.h"

/* All zeroes is ready for use. */
struct naming {
	TABLE(void *, struct die_children) child_lists; /* by the parent's Dwarf_Die.addr */
	struct string_pool qualified;
};

void naming_deinit(struct naming *naming);

/* Follows DW_AT_abstract_origin and DW_AT_specification to the function's declaration. */
Dwarf_Die naming_declaration(Dwarf_Die die);

/* As dwarf_attr_integrate(), but it also follows references into a .debug_sup supplement. */
Dwarf_Attribute *naming_inherited(const Dwarf_Die *die, unsigned name, Dwarf_Attribute *found);

/* Whether the function has a mangled name that the debug data leaves out. */
bool naming_lacks_linkage_name(Dwarf_Die *die);

/* The name is "" if there is none. It lasts as long as both `naming` and the DIE. */
MUST_CHECK struct error *naming_function(struct naming *naming, Dwarf_Die *die, const char **name);
