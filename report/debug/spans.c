// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/spans.h"

void spans_deinit(struct spans *spans)
{
	vector_deinit(&spans->all);
}

struct error *spans_add(struct spans *spans, struct elf_vaddr start, struct elf_vaddr end,
			size_t owner)
{
	if (start.value >= end.value)
		return NULL;
	return vector_push(&spans->all,
			   (struct span){ .start = start, .end = end, .owner = owner });
}

/* Winners come last. */
static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left;
	const struct span *b = right;
	if (a->start.value != b->start.value)
		return COMPARE(a->start.value, b->start.value);
	if (a->end.value != b->end.value)
		return COMPARE(b->end.value, a->end.value);
	return COMPARE(b->owner, a->owner);
}

void spans_index(struct spans *spans)
{
	vector_sort(&spans->all, compare_spans);
	uint64_t reach = 0;
	FOR_EACH(span, &spans->all) {
		reach = MAX(reach, span->end.value);
		span->reach.value = reach;
	}
}

const struct span *spans_find(const struct spans *spans, struct elf_vaddr address)
{
	const struct span *items = spans->all.items;
	size_t low = 0;
	for (size_t high = spans->all.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (items[middle].start.value <= address.value)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low && items[low - 1].reach.value > address.value; low--)
		if (items[low - 1].end.value > address.value)
			return &items[low - 1];
	return NULL;
}
