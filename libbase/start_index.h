// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Searches an array of items that are sorted by a 64-bit start, which is their first member. A
 * binary search of a large array misses the CPU's cache at most of its steps. An index cuts the
 * addresses into equal buckets, so that only a few neighbouring items are left to search.
 *
 * The items need no alignment. If they are not sorted, results are wrong but within bounds.
 */
#pragma once

#include "libbase/error.h"

struct sorted_items {
	const void *first;
	size_t count; /* at most UINT32_MAX */
	size_t item_size;
};

/* All zeroes is a valid index, with which a search covers the whole array. */
struct start_index {
	uint64_t base;
	unsigned shift;
	uint32_t bucket_count;
	uint32_t *before; /* for each bucket and one more: the items that start before it */
};

MUST_CHECK struct error *start_index_init(struct start_index *index, struct sorted_items items);
void start_index_deinit(struct start_index *index);

/* Counts the items that start at or before `address`. */
size_t start_index_search(const struct start_index *index, struct sorted_items items,
			  uint64_t address);
