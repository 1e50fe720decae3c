// SPDX-License-Identifier: GPL-3.0-or-later
/* Go's tables, as a runtime_format. */
#include "libimage/runtimes/format.h"
#include "libimage/runtimes/go_rows.h"

/* Where the fields that we need lie in a node of an inline tree, an "inlinedCall". */
struct inline_node_layout {
	uint8_t size;
	uint8_t name_at; /* then comes the offset of the call, and since Go 1.20 a line */
};

static const struct inline_node_layout inline_node_1_12 = { .size = 20, .name_at = 12 };
static const struct inline_node_layout inline_node_1_20 = { .size = 16, .name_at = 4 };

static bool may_be_go(const struct elf_file *file)
{
	return !file->header.e_shnum || elf_file_section(file, ".go.buildinfo") ||
	       elf_file_section(file, ".note.go.buildid") || elf_file_section(file, ".gopclntab");
}

static void close_table(void *table)
{
	go_table_close(table);
	free(table);
}

static struct error *open_table(const struct elf_file *file, void **result)
{
	if (!may_be_go(file))
		return NULL;

	struct go_table *table = malloc(sizeof(*table));
	TRY_ALLOC(table);
	struct error *err = go_table_open(table, file);
	if (err)
		close_table(table);
	else
		*result = table;
	return err;
}

static struct error *copy_names(const struct go_table *table, struct functions *functions,
				const char **copy)
{
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_put(&text, table->names.at, table->names.left);
	TRY(buffer_check(&text));
	*copy = (const char *)text.bytes.items;
	return functions_keep_text(functions, &text);
}

static struct error *add_functions(const void *tables, struct functions *functions)
{
	const struct go_table *table = tables;
	const char *names = NULL;

	for (uint32_t i = 0; i < table->function_count; i++) {
		struct go_function function;
		if (!go_table_function(table, i, &function))
			continue;
		const struct function_range *known = functions_find(functions, function.start);
		if (known && known->name)
			continue;

		if (!names)
			TRY(copy_names(table, functions, &names));
		const struct image_function range = {
			.name = names + (function.name - (const char *)table->names.at),
			.start = function.start,
			.size = go_function_size(table, &function),
		};
		TRY(functions_add(functions, range, ALIAS_GLOBAL));
	}
	return NULL;
}

static struct error *add_rows(const void *table, struct runtime_rows *rows)
{
	return go_rows_build(table, rows);
}

/*
 * Names the inlined function of node `index`, and moves `offset` to an instruction that has the
 * position of its call.
 */
static bool read_inline_node(const struct go_table *table, const struct go_function *function,
			     uint32_t index, struct runtime_position *position, uint32_t *offset)
{
	bool has_line = table->layout >= GO_LAYOUT_1_20;
	struct inline_node_layout layout = has_line ? inline_node_1_20 : inline_node_1_12;
	struct cursor node = loaded_file_at(&table->file, function->inline_tree);

	cursor_bytes(&node, (uint64_t)index * layout.size + layout.name_at);
	uint32_t name = cursor_u32(&node);
	position->function = go_table_name(table, name);
	*offset = cursor_u32(&node);
	position->function_line = has_line ? cursor_u32(&node) : 0;

	/* If a new release moves the trees, this shows that these bytes are something else. */
	bool starts_name =
		table->layout == GO_LAYOUT_1_2 || !name || !*go_table_name(table, name - 1);
	return function->inline_tree.value && !node.failed && *position->function && starts_name;
}

static void locate(const void *tables, struct elf_vaddr address,
		   struct runtime_positions *positions)
{
	const struct go_table *table = tables;
	struct go_function function;
	if (!go_table_find(table, address, &function))
		return;

	uint32_t offset = (uint32_t)(address.value - function.start.value);
	for (size_t count = 0; count < RUNTIME_MAX_POSITIONS; count++) {
		int32_t line = go_function_value(table, &function, function.lines, offset);
		int32_t node = go_function_value(table, &function, function.inline_indexes, offset);
		if (line < 0)
			return;

		struct runtime_position *position = &positions->items[count];
		*position = (struct runtime_position){
			.function = function.name,
			.file = go_function_file(table, &function, offset),
			.line = (uint32_t)line,
			.function_line = function.line,
		};
		if (node < 0) {
			positions->count = count + 1;
			return;
		}
		if (!read_inline_node(table, &function, (uint32_t)node, position, &offset))
			return;
	}
}

const struct runtime_format runtime_format_go = {
	.open = open_table,
	.close = close_table,
	.add_functions = add_functions,
	.add_rows = add_rows,
	.locate = locate,
};
