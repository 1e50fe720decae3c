// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/start_index.h"

#include <string.h>

enum {
	ITEMS_PER_BUCKET = 2,
	MIN_INDEXED_ITEMS = 64,
};

static uint64_t start_of(struct sorted_items items, size_t position)
{
	uint64_t start;
	memcpy(&start, (const char *)items.first + position * items.item_size, sizeof(start));
	return start;
}

struct error *start_index_init(struct start_index *index, struct sorted_items items)
{
	*index = (struct start_index){ 0 };
	if (items.count < MIN_INDEXED_ITEMS)
		return NULL;

	uint64_t base = start_of(items, 0);
	uint64_t extent = start_of(items, items.count - 1) - base;
	unsigned shift = 0;
	while (extent >> shift >= items.count / ITEMS_PER_BUCKET)
		shift++;

	uint32_t bucket_count = (uint32_t)(extent >> shift) + 1;
	uint32_t *before = calloc((size_t)bucket_count + 1, sizeof(*before));
	TRY_ALLOC(before);
	for (uint32_t bucket = 1, at = 0; bucket <= bucket_count; before[bucket++] = at) {
		while (at < items.count && (start_of(items, at) - base) >> shift < bucket)
			at++;
	}
	*index = (struct start_index){ base, shift, bucket_count, before };
	return NULL;
}

void start_index_deinit(struct start_index *index)
{
	free(index->before);
	*index = (struct start_index){ 0 };
}

size_t start_index_search(const struct start_index *index, struct sorted_items items,
			  uint64_t address)
{
	uint64_t bucket = (address - index->base) >> index->shift;
	bool is_indexed = address >= index->base && bucket < index->bucket_count;
	size_t low = is_indexed ? index->before[bucket] : 0;

	for (size_t high = is_indexed ? index->before[bucket + 1] : items.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (start_of(items, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
