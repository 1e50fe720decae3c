// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/runtime_lines.h"

struct error *runtime_lines_locate(const struct runtime_tables *tables, struct elf_vaddr address,
				   struct position_list *list)
{
	struct runtime_positions found;

	runtime_tables_locate(tables, address, &found);
	FOR_EACH(position, &found)
		TRY(vector_push(&list->all,
				(struct position){ .function = position->function,
						   .file = position->file,
						   .line = position->line,
						   .function_line = position->function_line }));
	return NULL;
}
