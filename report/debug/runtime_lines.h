// SPDX-License-Identifier: GPL-3.0-or-later
/* Source positions from a runtime's own tables, for code that has no DWARF. */
#pragma once

#include "libimage/runtimes/runtime_tables.h"
#include "report/debug/position.h"

/* Appends the address's chain, if it has one. Its strings last as long as the tables. */
MUST_CHECK struct error *runtime_lines_locate(const struct runtime_tables *tables,
					      struct elf_vaddr address, struct position_list *list);
