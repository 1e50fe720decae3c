// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/unwind/unwind_table.h"

bool unwind_table_open(struct unwind_table *table, struct cursor bytes)
{
	struct table_header header;

	*table = (struct unwind_table){ 0 };
	cursor_copy(&bytes, &header, sizeof(header));
	for (size_t i = 0; i < TABLE_SECTIONS; i++)
		table->spans[i] = cursor_slice(&bytes, (uint64_t)header.span_counts[i] *
							       sizeof(struct table_span));
	table->ranges = cursor_slice(&bytes, header.ranges_size);
	table->rows = cursor_slice(&bytes, header.rows_size);
	if (!bytes.failed && !bytes.left)
		return true;
	*table = (struct unwind_table){ 0 };
	return false;
}

static struct sorted_items spans_of(const struct unwind_table *table, size_t section)
{
	struct cursor spans = table->spans[section];
	return (struct sorted_items){ spans.at, spans.left / sizeof(struct table_span),
				      sizeof(struct table_span) };
}

struct error *unwind_table_index(struct unwind_table *table)
{
	for (size_t i = 0; i < TABLE_SECTIONS; i++)
		TRY(start_index_init(&table->span_indexes[i], spans_of(table, i)));
	return NULL;
}

void unwind_table_drop_index(struct unwind_table *table)
{
	for (size_t i = 0; i < TABLE_SECTIONS; i++)
		start_index_deinit(&table->span_indexes[i]);
}

/* The last span that starts at or before `address`, or an empty one. */
static struct table_span find_span(const struct unwind_table *table, size_t section,
				   struct elf_vaddr address)
{
	struct table_span found = { 0 };
	size_t before = start_index_search(&table->span_indexes[section], spans_of(table, section),
					   address.value);

	if (before)
		memcpy(&found, table->spans[section].at + (before - 1) * sizeof(found),
		       sizeof(found));
	return found;
}

static bool rule_is_valid(struct register_rule rule, struct cursor expressions)
{
	if (rule.kind > RULE_VAL_EXPRESSION || rule.target >= REGISTER_COUNT)
		return false;
	return !rule_has_expression(rule) ||
	       (rule.offset >= 0 && (size_t)rule.offset + rule.length <= expressions.left);
}

static bool read_row(struct cursor in, uint64_t offset, struct elf_vaddr address,
		     struct unwind_row *row)
{
	struct table_row head;

	cursor_bytes(&in, offset);
	cursor_copy(&in, &head, sizeof(head));
	struct cursor rules = cursor_slice(&in, head.rule_count * sizeof(struct register_rule));
	*row = (struct unwind_row){
		.cfa = head.cfa,
		.traits = frame_traits_at(head.traits, address.value),
		.return_column = head.return_column,
		.is_signal_frame = head.is_signal_frame,
		.expressions = cursor_slice(&in, head.expressions_size),
	};
	if (in.failed || head.rule_count > REGISTER_COUNT || head.return_column >= REGISTER_COUNT)
		return false;

	while (rules.left) {
		struct register_rule rule;
		cursor_copy(&rules, &rule, sizeof(rule));
		if (!rule_is_valid(rule, row->expressions))
			return false;
		row->registers[rule.target] = rule;
	}
	return (head.cfa.kind == RULE_REGISTER || head.cfa.kind == RULE_VAL_EXPRESSION) &&
	       rule_is_valid(head.cfa, row->expressions);
}

static bool find_in_span(const struct unwind_table *table, struct table_span span,
			 struct elf_vaddr address, struct unwind_row *row)
{
	uint64_t offset = address.value - span.start;
	if (offset >= span.size)
		return false;

	struct cursor ranges = table->ranges;
	cursor_bytes(&ranges, span.ranges_offset);
	for (int i = 0; i < SPAN_MAX_RANGES; i++) {
		uint64_t size = cursor_uleb(&ranges);
		uint64_t row_offset = cursor_uleb(&ranges);
		if (offset < size)
			return !ranges.failed && read_row(table->rows, row_offset, address, row);
		offset -= size;
	}
	return false;
}

bool unwind_table_find(const struct unwind_table *table, struct elf_vaddr address,
		       struct unwind_row *row)
{
	for (size_t i = 0; i < TABLE_SECTIONS; i++) {
		if (find_in_span(table, find_span(table, i, address), address, row))
			return true;
	}
	return false;
}

static size_t count_changes_in_span(struct cursor ranges, struct table_span span)
{
	size_t changes = 0;
	uint64_t covered = 0;
	uint64_t last_row = 0;

	cursor_bytes(&ranges, span.ranges_offset);
	for (int i = 0; i < SPAN_MAX_RANGES && covered < span.size; i++) {
		covered += cursor_uleb(&ranges);
		uint64_t row = cursor_uleb(&ranges);
		changes += i && row != last_row;
		last_row = row;
	}
	return changes;
}

size_t unwind_table_count_changes(const struct unwind_table *table, struct elf_vaddr address)
{
	for (size_t i = 0; i < TABLE_SECTIONS; i++) {
		struct table_span span = find_span(table, i, address);
		if (address.value - span.start < span.size)
			return count_changes_in_span(table->ranges, span);
	}
	return 0;
}
