// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/functions.h"

#include "libbase/radix_sort.h"
#include "libbase/start_index.h"

#define POSITION_MASK ((UINT32_C(1) << 28) - 1)

void functions_deinit(struct functions *functions)
{
	FOR_EACH(text, &functions->texts)
		free(*text);
	vector_deinit(&functions->texts);
	vector_deinit(&functions->ranges);
	folded_deinit(&functions->folded);
	*functions = (struct functions){ 0 };
}

struct error *functions_add(struct functions *functions, struct image_function function,
			    enum alias_rank rank)
{
	if (!function.size || function.size > UINT32_MAX ||
	    function.size > UINT64_MAX - function.start.value ||
	    functions->ranges.count == POSITION_MASK)
		return NULL;
	return vector_push(&functions->ranges,
			   (struct function_range){ .start = function.start,
						    .name = function.name,
						    .size = (uint32_t)function.size,
						    .rank = rank & 0xf });
}

struct error *functions_keep_text(struct functions *functions, struct buffer *text)
{
	TRY(vector_push(&functions->texts, text->bytes.items));
	*text = (struct buffer){ 0 };
	return NULL;
}

static bool holds(const struct function_range *function, struct elf_vaddr address)
{
	return address.value - function->start.value < function->size;
}

/* C libraries make the public name the weak one: `puts` is an alias of the global `_IO_puts`. */
static int compare_aliases(const struct function_range *a, const struct function_range *b)
{
	int order = 0;
	if (a->rank <= ALIAS_WEAK && b->rank <= ALIAS_WEAK)
		order = COMPARE(a->name[0] == '_', b->name[0] == '_');
	if (!order)
		order = COMPARE(a->rank, b->rank);
	return order ? order : alias_compare(a->name, b->name);
}

/* Outer ranges come before inner ones, and the best of equal ranges comes first. */
static int compare_functions(const void *left, const void *right)
{
	const struct function_range *a = left;
	const struct function_range *b = right;
	if (a->start.value != b->start.value)
		return COMPARE(a->start.value, b->start.value);
	if (a->size != b->size)
		return COMPARE(b->size, a->size);
	if (!a->name || !b->name)
		return COMPARE(!a->name, !b->name);
	return compare_aliases(a, b);
}

/* Writes to `sorted`, and clobbers `items`. */
static void sort_into(struct function_range *items, struct function_range *sorted, size_t count)
{
	_Static_assert(offsetof(struct function_range, start) == 0, "the key comes first");
	if (radix_sort(items, sorted, count, sizeof(*items)) == items)
		memcpy(sorted, items, count * sizeof(*items));

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && sorted[end].start.value == sorted[first].start.value)
			end++;
		if (end - first > 1)
			qsort(sorted + first, end - first, sizeof(*sorted), compare_functions);
	}
}

/* Sorts only what is new, and merges it in from the back. */
static struct error *sort_additions(struct functions *functions)
{
	struct function_range *items = functions->ranges.items;
	size_t old = functions->indexed;
	size_t added = functions->ranges.count - old;
	AUTO_FREE struct function_range *additions = calloc(added, sizeof(*items));
	TRY_ALLOC(additions);
	sort_into(items + old, additions, added);

	while (added) {
		struct function_range *last = &items[old + added - 1];
		if (old && compare_functions(&items[old - 1], &additions[added - 1]) > 0)
			*last = items[--old];
		else
			*last = additions[--added];
	}
	return NULL;
}

/*
 * Follows `outer` from `position` to the first range that holds `address`. Returns 0 if none does.
 */
static size_t find_enclosing(const struct function_range *items, size_t position,
			     struct elf_vaddr address)
{
	while (position && !holds(&items[position - 1], address))
		position = items[position - 1].outer;
	return position;
}

static bool is_same_range(const struct function_range *a, const struct function_range *b)
{
	return a->start.value == b->start.value && a->size == b->size;
}

static struct error *find_folded(struct functions *functions)
{
	const struct function_range *items = functions->ranges.items;
	for (size_t first = 0, end = 0; first < functions->ranges.count; first = end) {
		while (end < functions->ranges.count && is_same_range(&items[end], &items[first]))
			end++;
		TRY(folded_add(&functions->folded, &items[first], end - first));
	}
	return NULL;
}

struct error *functions_index(struct functions *functions)
{
	if (functions->indexed == functions->ranges.count)
		return NULL;
	TRY(sort_additions(functions));
	if (!functions->indexed)
		TRY(find_folded(functions));

	struct function_range *items = functions->ranges.items;
	size_t kept = 0;
	FOR_EACH(function, &functions->ranges) {
		if (kept && is_same_range(&items[kept - 1], function))
			continue;
		function->outer = find_enclosing(items, kept, function->start) & POSITION_MASK;
		items[kept++] = *function;
	}
	functions->ranges.count = functions->indexed = kept;
	return NULL;
}

/* How many ranges start at or before `address`. */
static size_t count_up_to(const struct functions *functions, struct elf_vaddr address)
{
	const struct sorted_items ranges = { functions->ranges.items, functions->indexed,
					     sizeof(struct function_range) };
	return start_index_search(&(struct start_index){ 0 }, ranges, address.value);
}

const struct function_range *functions_find(const struct functions *functions,
					    struct elf_vaddr address)
{
	size_t position =
		find_enclosing(functions->ranges.items, count_up_to(functions, address), address);
	return position ? &functions->ranges.items[position - 1] : NULL;
}

const struct function_range *functions_after(const struct functions *functions,
					     struct elf_vaddr address)
{
	size_t index = count_up_to(functions, address);
	return index < functions->indexed ? &functions->ranges.items[index] : NULL;
}
