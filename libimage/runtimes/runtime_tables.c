// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/runtimes/runtime_tables.h"

static const struct runtime_format *const formats[] = { &runtime_format_go };

struct error *runtime_tables_open(struct runtime_tables *tables, const struct elf_file *file)
{
	*tables = (struct runtime_tables){ 0 };
	for (size_t i = 0; i < ARRAY_COUNT(formats) && !tables->format; i++) {
		TRY(error_ignore_unless_oom(formats[i]->open(file, &tables->content)));
		if (tables->content)
			tables->format = formats[i];
	}
	return NULL;
}

void runtime_tables_close(struct runtime_tables *tables)
{
	if (tables->format)
		tables->format->close(tables->content);
	*tables = (struct runtime_tables){ 0 };
}

struct error *runtime_tables_add_functions(const struct runtime_tables *tables,
					   struct functions *functions)
{
	return tables->format ? tables->format->add_functions(tables->content, functions) : NULL;
}

struct error *runtime_tables_read_functions(const struct elf_file *file,
					    struct functions *functions)
{
	AUTO_RUNTIME_TABLES struct runtime_tables tables;

	TRY(runtime_tables_open(&tables, file));
	return runtime_tables_add_functions(&tables, functions);
}

struct error *runtime_tables_add_rows(const struct runtime_tables *tables,
				      struct runtime_rows *rows)
{
	return tables->format ? tables->format->add_rows(tables->content, rows) : NULL;
}

void runtime_tables_locate(const struct runtime_tables *tables, struct elf_vaddr address,
			   struct runtime_positions *positions)
{
	positions->count = 0;
	if (tables->format)
		tables->format->locate(tables->content, address, positions);
}
