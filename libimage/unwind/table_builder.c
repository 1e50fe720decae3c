// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/unwind/table_builder.h"

#include "libbase/radix_sort.h"
#include "libimage/unwind/cfi_interpreter.h"
#include "libimage/unwind/table_format.h"

enum {
	RANGE_MAX_BYTES = 10 /* two 32-bit numbers as ULEB128 */
};

#define NO_ROW UINT32_MAX

struct builder {
	VECTOR(struct table_span) spans;
	VECTOR(uint8_t) ranges;
	struct buffer rows;
	VECTOR(uint32_t) row_offsets; /* by the index of the interpreter's set of rules */
};

static void builder_deinit(struct builder *builder)
{
	vector_deinit(&builder->spans);
	vector_deinit(&builder->ranges);
	buffer_deinit(&builder->rows);
	vector_deinit(&builder->row_offsets);
}

static bool is_full(const struct builder *builder)
{
	return builder->spans.count * sizeof(struct table_span) + builder->ranges.count +
		       builder->rows.bytes.count >=
	       UNWIND_TABLE_MAX_BYTES;
}

/* Copies the rule's expression, if it has one, and makes the rule refer to the copy. */
static struct register_rule copy_expression(const struct cfi_section *section,
					    struct register_rule rule, uint8_t *expressions,
					    uint32_t *size)
{
	if (rule_has_expression(rule)) {
		memcpy(expressions + *size, section->bytes.at + rule.offset, rule.length);
		rule.offset = (int32_t)*size;
		*size += rule.length;
	}
	return rule;
}

static void put_row(struct buffer *out, const struct cfi_section *section,
		    const struct rule_set *set)
{
	uint8_t expressions[(1 + REGISTER_COUNT) * CFI_MAX_EXPRESSION_BYTES];
	struct register_rule rules[REGISTER_COUNT];
	struct table_row row = {
		.return_column = (uint8_t)set->return_column,
		.is_signal_frame = (uint8_t)set->is_signal_frame,
	};

	row.cfa = copy_expression(section, set->cfa, expressions, &row.expressions_size);
	for (size_t i = 0; i < REGISTER_COUNT; i++) {
		if (set->registers[i].kind != RULE_UNSPECIFIED)
			rules[row.rule_count++] = copy_expression(
				section, set->registers[i], expressions, &row.expressions_size);
	}
	buffer_put(out, &row, sizeof(row));
	buffer_put(out, rules, row.rule_count * sizeof(*rules));
	buffer_put(out, expressions, row.expressions_size);
}

/* Unlike buffer_put_uleb(), this is inlined and relies on room that was reserved before. */
static uint8_t *put_uleb(uint8_t *at, uint32_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	return at;
}

/* Writes the row for a set of rules, unless that has been done. */
static struct error *add_row(struct builder *builder, const struct cfi_interpreter *interpreter,
			     uint32_t set)
{
	while (builder->row_offsets.count <= set)
		TRY(vector_push(&builder->row_offsets, NO_ROW));
	if (builder->row_offsets.items[set] == NO_ROW) {
		builder->row_offsets.items[set] = (uint32_t)builder->rows.bytes.count;
		put_row(&builder->rows, interpreter->section, &interpreter->sets.items[set]);
	}
	return NULL;
}

/* Adds the interpreter's next rows, up to SPAN_MAX_RANGES of them. */
static struct error *add_span(struct builder *builder, struct cfi_interpreter *interpreter,
			      bool *has_more)
{
	struct table_span span = { .start = interpreter->location,
				   .ranges_offset = (uint32_t)builder->ranges.count };
	struct cfi_range ranges[SPAN_MAX_RANGES];
	size_t count = cfi_interpreter_run(interpreter, ranges, ARRAY_COUNT(ranges));
	*has_more = count == ARRAY_COUNT(ranges);
	if (!count)
		return NULL;

	TRY(vector_reserve(&builder->ranges, count * RANGE_MAX_BYTES));
	uint8_t *at = builder->ranges.items + builder->ranges.count;
	for (const struct cfi_range *range = ranges; range < ranges + count; range++) {
		TRY(add_row(builder, interpreter, range->set));
		at = put_uleb(put_uleb(at, range->size), builder->row_offsets.items[range->set]);
	}
	builder->ranges.count = (size_t)(at - builder->ranges.items);
	span.size = (uint32_t)(interpreter->location - span.start);
	return vector_push(&builder->spans, span);
}

static struct error *sort_spans(struct table_span *spans, size_t count)
{
	AUTO_FREE struct table_span *spare = malloc(count * sizeof(*spans));
	TRY_ALLOC(spare);
	memmove(spans, radix_sort(spans, spare, count, sizeof(*spans)), count * sizeof(*spans));
	return NULL;
}

static struct error *add_section(struct builder *builder, const struct cfi_section *section,
				 uint32_t *span_count)
{
	CLEANUP(cfi_interpreter_deinit) struct cfi_interpreter interpreter;
	struct cfi_reader reader = cfi_reader_start(section);
	size_t first = builder->spans.count;

	TRY(cfi_interpreter_init(&interpreter, section));
	builder->row_offsets.count = 0;
	for (struct fde fde; cfi_reader_next(&reader, &fde);) {
		cfi_interpreter_start(&interpreter, &fde);
		for (bool has_more = true; has_more && !is_full(builder);)
			TRY(add_span(builder, &interpreter, &has_more));
	}
	TRY_ALLOC(!interpreter.is_out_of_memory);
	*span_count = (uint32_t)(builder->spans.count - first);
	return *span_count > 1 ? sort_spans(builder->spans.items + first, *span_count) : NULL;
}

static void put_runtime_row(struct buffer *out, const struct runtime_row *source)
{
	struct table_row row = { .cfa = source->cfa,
				 .traits = source->traits,
				 .return_column = source->rules[0].target,
				 .is_signal_frame = (uint8_t)source->is_signal_frame };

	while (row.rule_count < RUNTIME_ROW_RULES &&
	       source->rules[row.rule_count].kind != RULE_UNSPECIFIED)
		row.rule_count++;
	buffer_put(out, &row, sizeof(row));
	buffer_put(out, source->rules, row.rule_count * sizeof(*source->rules));
}

/* Adjacent ranges share a span. The builder must be empty. */
static struct error *add_runtime_rows(struct builder *builder, const struct runtime_rows *rows)
{
	FOR_EACH(row, &rows->distinct) {
		TRY(vector_push(&builder->row_offsets, (uint32_t)builder->rows.bytes.count));
		put_runtime_row(&builder->rows, row);
	}

	struct table_span *span = NULL;
	size_t span_ranges = 0;
	FOR_EACH(range, &rows->ranges) {
		if (!span || span_ranges == SPAN_MAX_RANGES ||
		    span->start + span->size != range->start.value) {
			if (is_full(builder))
				break;
			TRY(vector_push(&builder->spans,
					(struct table_span){ range->start.value, 0,
							     (uint32_t)builder->ranges.count }));
			span = &builder->spans.items[builder->spans.count - 1];
			span_ranges = 0;
		}
		TRY(vector_reserve(&builder->ranges, RANGE_MAX_BYTES));
		uint8_t *at = builder->ranges.items + builder->ranges.count;
		at = put_uleb(put_uleb(at, range->size), builder->row_offsets.items[range->row]);
		builder->ranges.count = (size_t)(at - builder->ranges.items);
		span->size += range->size;
		span_ranges++;
	}
	return NULL;
}

static struct error *put_table(const struct builder *builder, struct table_header header,
			       struct buffer *out)
{
	TRY(buffer_check(&builder->rows));
	header.ranges_size = (uint32_t)builder->ranges.count;
	header.rows_size = (uint32_t)builder->rows.bytes.count;

	buffer_put(out, &header, sizeof(header));
	buffer_put(out, builder->spans.items, builder->spans.count * sizeof(struct table_span));
	buffer_put(out, builder->ranges.items, header.ranges_size);
	buffer_put(out, builder->rows.bytes.items, header.rows_size);
	return buffer_check(out);
}

struct error *unwind_table_build(const struct cfi_section *eh_frame,
				 const struct cfi_section *debug_frame, struct buffer *out)
{
	CLEANUP(builder_deinit) struct builder builder = { 0 };
	struct table_header header = { 0 };

	TRY(add_section(&builder, eh_frame, &header.span_counts[0]));
	TRY(add_section(&builder, debug_frame, &header.span_counts[1]));
	return put_table(&builder, header, out);
}

struct error *unwind_table_build_for_runtime(const struct runtime_rows *rows,
					     const struct cfi_section *eh_frame, struct buffer *out)
{
	CLEANUP(builder_deinit) struct builder builder = { 0 };
	struct table_header header = { 0 };

	TRY(add_runtime_rows(&builder, rows));
	header.span_counts[0] = (uint32_t)builder.spans.count;
	TRY(add_section(&builder, eh_frame, &header.span_counts[1]));
	return put_table(&builder, header, out);
}
