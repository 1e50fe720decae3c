// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/symbols.h"

void kernel_symbols_builder_deinit(struct kernel_symbols_builder *builder)
{
	vector_deinit(&builder->symbols);
	buffer_deinit(&builder->names);
}

struct error *kernel_symbols_add(struct kernel_symbols_builder *builder,
				 const struct kallsyms_symbol *symbol)
{
	struct kernel_symbol entry = { symbol->address, 0, symbol->rank };
	if (!builder->names.bytes.count)
		buffer_put_u8(&builder->names, 0);
	if (builder->names.bytes.count > UINT32_MAX)
		return error_new("kallsyms is too long");
	if (symbol->is_code) {
		entry.name = (uint32_t)builder->names.bytes.count;
		buffer_put(&builder->names, symbol->name, strlen(symbol->name) + 1);
	}
	TRY(buffer_check(&builder->names));
	return vector_push(&builder->symbols, entry);
}

static int compare_starts(const void *left, const void *right)
{
	const struct kernel_symbol *a = left;
	const struct kernel_symbol *b = right;
	return COMPARE(a->start.value, b->start.value);
}

/* The core kernel's symbols are already sorted, and qsort() would still allocate megabytes. */
static void sort(struct kernel_symbols_builder *builder)
{
	for (size_t i = 1; i < builder->symbols.count; i++) {
		if (compare_starts(&builder->symbols.items[i - 1], &builder->symbols.items[i]) >
		    0) {
			vector_sort(&builder->symbols, compare_starts);
			return;
		}
	}
}

static bool is_better(const struct kernel_symbol *a, const struct kernel_symbol *b,
		      const char *names)
{
	if (!a->name || !b->name)
		return a->name != 0;
	if (a->rank != b->rank)
		return a->rank < b->rank;
	return alias_compare(names + a->name, names + b->name) < 0;
}

/* Keeps the best symbol at each address, and only the first of consecutive unnamed ones. */
static void deduplicate(struct kernel_symbols_builder *builder)
{
	struct kernel_symbol *items = builder->symbols.items;
	size_t kept = 0;
	FOR_EACH(symbol, &builder->symbols) {
		struct kernel_symbol *last = kept ? &items[kept - 1] : NULL;
		if (last && last->start.value == symbol->start.value) {
			if (is_better(symbol, last, (const char *)builder->names.bytes.items))
				*last = *symbol;
		} else if (symbol->name || (last && last->name)) {
			items[kept++] = *symbol;
		}
	}
	builder->symbols.count = kept;
}

struct error *kernel_symbols_finish(struct kernel_symbols_builder *builder,
				    struct runtime_addr text, struct buffer *block)
{
	sort(builder);
	deduplicate(builder);

	buffer_clear(block);
	buffer_put_u64(block, text.value);
	buffer_put_u64(block, builder->symbols.count);
	buffer_put(block, builder->symbols.items,
		   builder->symbols.count * sizeof(struct kernel_symbol));
	buffer_put(block, builder->names.bytes.items, builder->names.bytes.count);
	buffer_put_u8(block, 0);
	return buffer_check(block);
}

bool kernel_symbols_view(struct cursor block, struct kernel_symbols *symbols)
{
	struct runtime_addr text = { cursor_u64(&block) };
	uint64_t count = cursor_u64(&block);
	if (count > block.left / sizeof(struct kernel_symbol))
		return false;
	const void *items = cursor_bytes(&block, count * sizeof(struct kernel_symbol));
	if (!block.left || block.at[block.left - 1])
		return false;
	*symbols = (struct kernel_symbols){ text, items, (size_t)count, (const char *)block.at,
					    block.left };
	return true;
}

static int compare_to_range(const void *key, const void *item)
{
	const struct runtime_addr *address = key;
	const struct kernel_symbol *symbol = item;
	if (address->value < symbol[0].start.value)
		return -1;
	return address->value >= symbol[1].start.value;
}

bool kernel_symbols_find(const struct kernel_symbols *symbols, struct runtime_addr address,
			 struct kernel_function *function)
{
	if (!symbols->count)
		return false;

	/* The last symbol has no known end. */
	const struct kernel_symbol *symbol = bsearch(&address, symbols->items, symbols->count - 1,
						     sizeof(*symbol), compare_to_range);
	if (!symbol || !symbol->name || symbol->name >= symbols->names_size)
		return false;
	*function = (struct kernel_function){ symbols->names + symbol->name, symbol->start,
					      symbol[1].start.value - symbol->start.value };
	return true;
}
