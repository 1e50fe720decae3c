// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Looks up addresses in one binary's DWARF. Opening reads only the ranges of the compilation units,
 * from the units themselves, since clang writes no .debug_aranges. Each is parsed when it is hit.
 */
#pragma once

#include "report/debug/binary.h"
#include "report/debug/position.h"
#include "report/debug/splits.h"

struct units;

/* The files may be closed afterwards. */
MUST_CHECK struct error *units_create(struct debug_files files, struct units **units);
void units_destroy(struct units *units);

/*
 * Appends the chain of `address`, whose strings last as long as `units`. Damaged data gives fewer
 * positions or none. Fails only for lack of memory.
 */
MUST_CHECK struct error *units_locate(struct units *units, struct elf_vaddr address,
				      struct position_list *positions);

typedef VECTOR(struct split_origin) split_origins;

/* Adds the split units that look-ups have needed so far. The strings last as long as `units`. */
MUST_CHECK struct error *units_list_splits(const struct units *units, split_origins *splits);

/* Fails if one of those was not found, so that its inlined calls are missing. */
MUST_CHECK struct error *units_check_splits(const struct units *units);
