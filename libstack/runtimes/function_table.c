// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/function_table.h"

#include "libstack/runtimes/interpreted_stack.h"

void interpreted_function_deinit(struct interpreted_function *function)
{
	free(function->name);
	free(function->file);
	vector_deinit(&function->lines);
	*function = (struct interpreted_function){ 0 };
}

uint32_t interpreted_function_line(const struct interpreted_function *function, uint16_t position)
{
	if (position >= POSITION_UNKNOWN)
		return position == POSITION_NOT_STARTED ? function->first_line : 0;

	size_t low = 0;
	for (size_t high = function->lines.count; low < high;) {
		size_t middle = (low + high) / 2;
		if (function->lines.items[middle].position <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? function->lines.items[low - 1].line : 0;
}

static void generation_deinit(struct function_generation *generation)
{
	FOR_EACH(function, &generation->functions)
		interpreted_function_deinit(function);
	table_deinit(&generation->functions);
	generation->bytes = 0;
}

void function_table_deinit(struct function_table *table)
{
	generation_deinit(&table->current);
	generation_deinit(&table->previous);
}

bool function_table_is_current(const struct function_table *table, uint64_t id)
{
	return table_find(&table->current.functions, &id);
}

struct error *function_table_add(struct function_table *table,
				 struct interpreted_function *function)
{
	if (table->current.bytes > FUNCTION_GENERATION_BYTES) {
		generation_deinit(&table->previous);
		table->previous = table->current;
		table->current = (struct function_generation){ 0 };
		table->generation++;
	}

	struct interpreted_function *entry = table_intern(&table->current.functions, &function->id);
	TRY_ALLOC(entry);
	interpreted_function_deinit(entry);
	*entry = *function;
	*function = (struct interpreted_function){ 0 };
	table->current.bytes += sizeof(*entry) + strlen(entry->name) + strlen(entry->file) +
				entry->lines.raw.capacity * sizeof(struct line_range);
	return NULL;
}

const struct interpreted_function *function_table_find(const struct function_table *table,
						       uint64_t id)
{
	const struct interpreted_function *function = table_find(&table->current.functions, &id);
	return function ? function : table_find(&table->previous.functions, &id);
}
