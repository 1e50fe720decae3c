// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds the split units of a binary that was built with -gsplit-dwarf. Such a binary keeps the
 * lines and a skeleton of each unit. The functions are in a .dwo file, or in a package (.dwp) of
 * them.
 *
 * A unit is used only if it has its skeleton's DWO id, and its functions have the sizes of their
 * symbols. The id is not enough, because gcc and clang leave sizes and addresses out of that hash.
 */
#pragma once

#include "report/debug/binary.h"
#include "report/debug/scopes.h"

/* Where a split unit was found. */
struct split_origin {
	const char *name; /* of its .dwo file, as the skeleton gives it */
	uint64_t id;
	const char *path; /* of the .dwo file that was used, or NULL */
	size_t package;	  /* the position in `debug_files.packages`, counted from 1, or 0 */
	bool is_stale;	  /* a file in one of its places is of another build, or damaged */
};

static inline bool split_is_found(const struct split_origin *origin)
{
	return origin->path || origin->package;
}

/* All zeroes is closed. */
struct split_unit {
	struct split_origin origin;
	struct debug_sections dwo;
	struct dwarf_view view;
};

void split_unit_close(struct split_unit *unit);

/* The DIE's .dwo file, or NULL if it is not that of a skeleton unit. */
const char *split_name(Dwarf_Die *die);

struct splits;

/* `sections` are those of `files.main`, and must outlive this. The files may be closed. */
MUST_CHECK struct error *splits_create(struct debug_files files,
				       const struct debug_sections *sections,
				       struct splits **splits);

/* Close the units first. */
void splits_destroy(struct splits *splits);

/*
 * Opens the skeleton's split unit, and initializes `scopes` for it if it is found. Fails only for
 * lack of memory.
 */
MUST_CHECK struct error *splits_open_unit(struct splits *splits, Dwarf_Die *skeleton,
					  struct split_unit *unit, struct scopes *scopes);
