// SPDX-License-Identifier: GPL-3.0-or-later
/* A binary search for tables that are too large, or too seldom used, to stay in the CPU's cache. */
#pragma once

#include <string.h>

#include "libbase/macros.h"

/*
 * Counts the items that start at or before `address`. Each item begins with its 64-bit start, and
 * needs no alignment. If they are not sorted by it, the result is wrong but at most `count`.
 */
static inline size_t search_starts(const void *items, size_t count, size_t item_size,
				   uint64_t address)
{
	const uint8_t *bytes = items;
	size_t low = 0;

	while (count) {
		/* Fetch the four items that may be compared two steps later, so the misses overlap.
		 */
		for (size_t eighths = 1; eighths < 8; eighths += 2)
			__builtin_prefetch(bytes + (low + count * eighths / 8) * item_size);

		uint64_t start;
		memcpy(&start, bytes + (low + count / 2) * item_size, sizeof(start));
		low += start <= address ? count - count / 2 : 0;
		count /= 2;
	}
	return low;
}
