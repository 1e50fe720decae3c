// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/unwind/table_builder.h"

#include "libbase/table.h"
#include "libimage/unwind/cfi_interpreter.h"
#include "libimage/unwind/table_format.h"

enum {
	RANGE_MAX_BYTES = 10 /* two 32-bit numbers as ULEB128 */
};

/* The hash stands for the row. Only a file made for the purpose has two that collide. */
struct known_row {
	uint64_t hash;
	uint32_t offset;
	bool is_written;
};

struct builder {
	VECTOR(struct table_span) spans;
	VECTOR(uint8_t) ranges;
	struct buffer rows;
	TABLE(uint64_t, struct known_row) known_rows;
};

static void builder_deinit(struct builder *builder)
{
	vector_deinit(&builder->spans);
	vector_deinit(&builder->ranges);
	buffer_deinit(&builder->rows);
	table_deinit(&builder->known_rows);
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

static void put_row(struct buffer *out, const struct cfi_interpreter *interpreter,
		    const struct cfi_state *state)
{
	const struct cfi_section *section = interpreter->section;
	uint8_t expressions[(1 + REGISTER_COUNT) * CFI_MAX_EXPRESSION_BYTES];
	struct register_rule rules[REGISTER_COUNT];
	struct table_row row = {
		.return_column = (uint8_t)interpreter->cie->return_column,
		.is_signal_frame = interpreter->cie->is_signal_frame,
	};

	row.cfa = copy_expression(section, state->cfa, expressions, &row.expressions_size);
	for (size_t i = 0; i < REGISTER_COUNT; i++) {
		if (state->registers[i].kind != RULE_UNSPECIFIED)
			rules[row.rule_count++] = copy_expression(
				section, state->registers[i], expressions, &row.expressions_size);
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

/* Adds the interpreter's next rows, up to SPAN_MAX_RANGES of them. The FDE's size fits 32 bits. */
static struct error *add_span(struct builder *builder, struct cfi_interpreter *interpreter,
			      bool *has_more)
{
	TRY(vector_reserve(&builder->ranges, (size_t)SPAN_MAX_RANGES * RANGE_MAX_BYTES));
	uint8_t *at = builder->ranges.items + builder->ranges.count;
	struct table_span span = { .start = interpreter->location,
				   .ranges_offset = (uint32_t)builder->ranges.count };
	int count = 0;

	for (; count < SPAN_MAX_RANGES; count++) {
		struct cfi_range range = cfi_interpreter_next(interpreter);
		if (!range.size)
			break;

		struct known_row *row = table_intern(&builder->known_rows, &range.hash);
		TRY_ALLOC(row);
		if (!row->is_written) {
			row->is_written = true;
			row->offset = (uint32_t)builder->rows.bytes.count;
			put_row(&builder->rows, interpreter, range.state);
		}
		at = put_uleb(put_uleb(at, (uint32_t)range.size), row->offset);
		span.size += (uint32_t)range.size;
	}
	builder->ranges.count = (size_t)(at - builder->ranges.items);
	*has_more = count == SPAN_MAX_RANGES;
	return count ? vector_push(&builder->spans, span) : NULL;
}

/* A radix sort, because a large program has over 100,000 spans and samples wait for the table. */
static struct error *sort_spans(struct table_span *spans, size_t count)
{
	AUTO_FREE struct table_span *spare = malloc(count * sizeof(*spans));
	TRY_ALLOC(spare);

	uint64_t differing_bits = 0;
	for (size_t i = 0; i < count; i++)
		differing_bits |= spans[i].start ^ spans[0].start;

	struct table_span *from = spans;
	for (unsigned shift = 0; shift < 64 && differing_bits >> shift; shift += 8) {
		struct table_span *to = from == spans ? spare : spans;
		size_t next[UINT8_MAX + 2] = { 0 };
		for (size_t i = 0; i < count; i++)
			next[(uint8_t)(from[i].start >> shift) + 1]++;
		for (size_t digit = 0; digit < UINT8_MAX; digit++)
			next[digit + 1] += next[digit];
		for (size_t i = 0; i < count; i++)
			to[next[(uint8_t)(from[i].start >> shift)]++] = from[i];
		from = to;
	}
	memmove(spans, from, count * sizeof(*spans));
	return NULL;
}

static struct error *add_section(struct builder *builder, const struct cfi_section *section,
				 uint32_t *span_count)
{
	CLEANUP(cfi_interpreter_deinit) struct cfi_interpreter interpreter;
	struct cfi_reader reader = cfi_reader_start(section);
	size_t first = builder->spans.count;

	cfi_interpreter_init(&interpreter, section);
	for (struct fde fde; cfi_reader_next(&reader, &fde);) {
		cfi_interpreter_start(&interpreter, &fde);
		for (bool has_more = fde.size <= UINT32_MAX; has_more && !is_full(builder);)
			TRY(add_span(builder, &interpreter, &has_more));
	}
	TRY_ALLOC(!interpreter.is_out_of_memory);
	*span_count = (uint32_t)(builder->spans.count - first);
	return *span_count > 1 ? sort_spans(builder->spans.items + first, *span_count) : NULL;
}

struct error *unwind_table_build(const struct cfi_section *eh_frame,
				 const struct cfi_section *debug_frame, struct buffer *out)
{
	CLEANUP(builder_deinit) struct builder builder = { 0 };
	struct table_header header = { 0 };

	TRY(add_section(&builder, eh_frame, &header.span_counts[0]));
	TRY(add_section(&builder, debug_frame, &header.span_counts[1]));
	TRY(buffer_check(&builder.rows));
	header.ranges_size = (uint32_t)builder.ranges.count;
	header.rows_size = (uint32_t)builder.rows.bytes.count;

	buffer_put(out, &header, sizeof(header));
	buffer_put(out, builder.spans.items, builder.spans.count * sizeof(struct table_span));
	buffer_put(out, builder.ranges.items, header.ranges_size);
	buffer_put(out, builder.rows.bytes.items, header.rows_size);
	return buffer_check(out);
}
