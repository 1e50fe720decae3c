// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/vector.h"

enum {
	MIN_CAPACITY = 8
};

bool vector_grow(struct vector *vector, size_t item_size, size_t extra)
{
	size_t needed;
	if (__builtin_add_overflow(vector->count, extra, &needed))
		return false;

	size_t capacity = MAX(MAX(needed, vector->capacity * 2), MIN_CAPACITY);
	void *items = reallocarray(vector->items, capacity, item_size);
	if (!items)
		return false;
	vector->items = items;
	vector->capacity = capacity;
	return true;
}

void vector_sort_raw(struct vector *vector, size_t item_size,
		     int (*compare)(const void *, const void *))
{
	if (vector->count > 1)
		qsort(vector->items, vector->count, item_size, compare);
}

void vector_deinit(void *vector)
{
	struct vector *raw = vector;
	free(raw->items);
	*raw = (struct vector){ 0 };
}
