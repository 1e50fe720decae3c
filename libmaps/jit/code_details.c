// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/code_details.h"

#include "libmaps/jit/dump.h"

/* Some writers add the size of the ELF header that `perf inject` puts before the code. */
enum {
	ELF_HEADER_SHIFT = 0x40
};

static int compare_ranges(const void *left, const void *right)
{
	const struct source_range *a = left;
	const struct source_range *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->first, b->first);
}

/* Each entry holds from its address to the next one's. */
static struct error *parse_lines(const struct jit_code *code, struct cursor in)
{
	struct code_details *details = code->details;
	const struct jitdump_dialect *dialect = code->dump->dialect;
	bool is_shifted = dialect && dialect->shifts_line_addresses;
	uint64_t base = cursor_u64(&in);
	const struct line_record record = { details->source.bytes.items, code, base,
					    base + ELF_HEADER_SHIFT + code->size };
	const char *file = "";

	for (uint64_t left = cursor_u64(&in); left; left--) {
		uint64_t offset = cursor_u64(&in) - base;
		uint32_t line = cursor_u32(&in);
		cursor_u32(&in); /* the discriminator */
		if (in.failed)
			break;

		const char *name = dialect ? dialect->read_file_name(code->dump->dialect_state,
								     &record, &in, left == 1)
					   : cursor_string(&in);
		if (in.failed || !name)
			file = NULL; /* the entry still ends the one before it */
		else if (strcmp(name, "\xff") != 0)
			file = name;
		is_shifted |= !details->ranges.count && offset == ELF_HEADER_SHIFT;
		offset -= is_shifted ? ELF_HEADER_SHIFT : 0;
		if (offset >= UINT32_MAX)
			continue;

		struct source_range range = { (uint32_t)offset, UINT32_MAX,
					      (uint32_t)details->positions.count, file != NULL };
		TRY(vector_push(&details->positions, (struct source_position){ NULL, file, line }));
		TRY(vector_push(&details->ranges, range));
	}
	return NULL;
}

static struct error *parse_inlines(struct code_details *details, struct cursor in)
{
	AUTO_VECTOR VECTOR(struct source_position) methods = { 0 };

	cursor_u64(&in); /* the address */
	for (uint32_t left = cursor_u32(&in); left && !in.failed; left--) {
		const char *name = cursor_string(&in);
		TRY(vector_push(&methods, (struct source_position){ name, cursor_string(&in), 0 }));
	}
	for (uint32_t left = cursor_u32(&in); left; left--) {
		struct source_range range = { .first = (uint32_t)details->positions.count };
		range.start = cursor_u32(&in);
		range.end = cursor_u32(&in);
		range.depth = cursor_u32(&in);
		for (uint32_t level = 0; level < range.depth; level++) {
			uint32_t method = cursor_u32(&in);
			if (in.failed || method >= methods.count)
				return NULL;
			methods.items[method].line = cursor_u32(&in);
			TRY(vector_push(&details->positions, methods.items[method]));
		}
		if (in.failed)
			break;
		TRY(vector_push(&details->ranges, range));
	}
	return NULL;
}

struct error *jit_code_read(struct jit_code *code)
{
	if (code->details)
		return NULL;
	struct code_details *details = code->details = calloc(1, sizeof(*details));
	TRY_ALLOC(details);
	if (!code->dump)
		return NULL;

	bool has_inlines = code->extents.inlines.size;
	TRY(jit_dump_load(code->dump, code->extents.bytes, &details->bytes));
	TRY(jit_dump_load(code->dump, has_inlines ? code->extents.inlines : code->extents.lines,
			  &details->source));

	struct cursor in = cursor_over(details->source.bytes.items, details->source.bytes.count);
	TRY(has_inlines ? parse_inlines(details, in) : parse_lines(code, in));
	vector_sort(&details->ranges, compare_ranges);
	return NULL;
}

size_t jit_code_positions(const struct jit_code *code, struct runtime_addr address,
			  const struct source_position **positions)
{
	const struct source_range *ranges = code->details->ranges.items;
	uint64_t offset = address.value - code->start.value;
	size_t after = 0;

	for (size_t limit = code->details->ranges.count; after < limit;) {
		size_t middle = after + (limit - after) / 2;
		if (ranges[middle].start <= offset)
			after = middle + 1;
		else
			limit = middle;
	}
	if (!after || offset >= ranges[after - 1].end || !ranges[after - 1].depth)
		return 0;
	*positions = &code->details->positions.items[ranges[after - 1].first];
	return ranges[after - 1].depth;
}
