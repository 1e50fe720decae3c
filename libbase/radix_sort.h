// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A stable sort of items whose first member is a 64-bit key. A large program has over 100,000
 * functions, and with qsort() their sorting would dominate its loading.
 */
#pragma once

#include <string.h>

#include "libbase/macros.h"

static inline uint64_t radix_sort_key(const char *item)
{
	uint64_t key;
	memcpy(&key, item, sizeof(key));
	return key;
}

/*
 * `spare` has room for `count` items. Returns the one of the two arrays that holds the result. This
 * is inlined, so that items are copied with a constant size.
 */
static inline __attribute__((always_inline)) void *radix_sort(void *items, void *spare,
							      size_t count, size_t item_size)
{
	char *from = items;
	uint64_t differing_bits = 0;
	for (size_t i = 0; i < count; i++)
		differing_bits |= radix_sort_key(from + i * item_size) ^ radix_sort_key(from);

	for (unsigned shift = 0; shift < 64 && differing_bits >> shift; shift += 8) {
		char *to = from == items ? spare : items;
		const char *end = from + count * item_size;
		size_t next[UINT8_MAX + 2] = { 0 };

		for (const char *item = from; item < end; item += item_size)
			next[(uint8_t)(radix_sort_key(item) >> shift) + 1]++;
		for (size_t digit = 0; digit < UINT8_MAX; digit++)
			next[digit + 1] += next[digit];
		for (const char *item = from; item < end; item += item_size)
			memcpy(to + next[(uint8_t)(radix_sort_key(item) >> shift)]++ * item_size,
			       item, item_size);
		from = to;
	}
	return from;
}
