// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The functions of one unit and the calls that were inlined into them, as a tree that grows only
 * where it is searched: a scope's children are indexed when an address first falls into it.
 */
#pragma once

#include "report/debug/naming.h"
#include "report/debug/ranges.h"

/*
 * The unit itself, a function, or an inlined call. Its attributes are read when it is first found.
 */
struct scope {
	Dwarf_Die die;
	size_t parent; /* 0 is the unit */
	struct spans children;
	bool is_read;

	const char *name;
	struct elf_vaddr symbol_address; /* as in struct position */
	uint32_t declaration_line;
	uint32_t call_line;
	uint32_t call_discriminator;
	uint32_t call_file; /* a number in the line table */
};

/* All zeroes is valid for scopes_deinit(). */
struct scopes {
	struct range_reader ranges;
	VECTOR(struct scope) all;
	struct naming naming;
	TABLE(void *, struct instance) instances; /* by the declaration's Dwarf_Die.addr */
	bool has_instances;
	bool has_nested; /* functions inside types and other functions are indexed too */
};

MUST_CHECK struct error *scopes_init(struct scopes *scopes, struct range_reader ranges,
				     const Dwarf_Die *unit);
void scopes_deinit(struct scopes *scopes);

/* Gives the innermost scope at `address`, or NULL. It lasts until the next search. */
MUST_CHECK struct error *scopes_find(struct scopes *scopes, struct elf_vaddr address,
				     const struct scope **scope);

/* The scope that `scope` was inlined into, or NULL if it is a function in its own right. */
static inline const struct scope *scopes_caller(const struct scopes *scopes,
						const struct scope *scope)
{
	return scope->parent ? &scopes->all.items[scope->parent] : NULL;
}
