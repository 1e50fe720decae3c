// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Interns strings: stores each distinct one once, under a small id. All zeroes is an empty pool,
 * and id 0 is always the empty string. Strings do not move until string_pool_deinit(). They may
 * hold any bytes, and are followed by a NUL.
 */
#pragma once

#include "libbase/error.h"
#include "libbase/table.h"

typedef uint32_t string_id;

struct pooled_string {
	XXH128_hash_t key; /* 128 bits, so equal hashes are taken to mean equal text */
	const char *text;
	size_t length;
};

struct string_pool {
	TABLE(XXH128_hash_t, struct pooled_string) strings; /* the id is the index plus one */
	struct string_block *blocks;
	size_t text_bytes;
};

void string_pool_deinit(struct string_pool *pool);

MUST_CHECK struct error *string_pool_add_bytes(struct string_pool *pool, const void *bytes,
					       size_t length, string_id *id);

/* NULL counts as the empty string. */
MUST_CHECK struct error *string_pool_add(struct string_pool *pool, const char *text, string_id *id);

bool string_pool_contains(const struct string_pool *pool, const char *text);

static inline const char *string_pool_text(const struct string_pool *pool, string_id id)
{
	return id ? pool->strings.items[id - 1].text : "";
}

static inline size_t string_pool_length(const struct string_pool *pool, string_id id)
{
	return id ? pool->strings.items[id - 1].length : 0;
}

/* One more than the highest id. */
static inline uint32_t string_pool_count(const struct string_pool *pool)
{
	return pool->strings.count + 1;
}
