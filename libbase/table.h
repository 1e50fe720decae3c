// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A hash table whose items are stored in one array in insertion order, so that an item's index can
 * serve as its id. All zeroes is an empty table.
 *
 * An item begins with its key. Keys are hashed and compared as bytes, so they must have no padding.
 * Pointers to items are valid until the next insertion or removal. Lookups are inline, so that the
 * compiler specialises them for the size of the key.
 */
#pragma once

#include <string.h>

#include "libbase/macros.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct table_slot {
	uint32_t hash;
	uint32_t position; /* the item's index plus one, or 0 if the slot is free */
};

struct table {
	void *items;
	uint32_t count;
	uint32_t capacity;	  /* there are twice as many slots */
	struct table_slot *slots; /* NULL until they are needed: see table_append() */
};

struct table_shape {
	size_t key_size;
	size_t item_size;
};

#define TABLE(key_type, item_type)        \
	union {                           \
		struct table raw;         \
		struct {                  \
			item_type *items; \
			uint32_t count;   \
		};                        \
		key_type const *key_tag;  \
	}

/* A table whose items consist of just the key. */
#define SET(type) TABLE(type, type)

/* Returns the item, or NULL. */
#define table_find(table, key) \
	((__typeof__((table)->items))table_find_raw(TABLE_ARGUMENTS(table, key)))

/* Finds or inserts the item. A new one is zeroed but for its key. Returns NULL without memory. */
#define table_intern(table, key) \
	((__typeof__((table)->items))table_intern_raw(TABLE_ARGUMENTS(table, key)))

/*
 * Appends an item whose key is known to be new. Returns false without memory. The hash index is not
 * built until the first table_intern(), so until then appending does no hashing, and a lookup is a
 * linear search.
 */
#define table_append(table, item) \
	table_append_raw(&(table)->raw, TABLE_SHAPE(table), true ? (item) : (table)->items)

/* Removes the item if it is there. The last item takes its index. */
#define table_remove(table, key) table_remove_raw(TABLE_ARGUMENTS(table, key))

#define table_index(table, item) ((uint32_t)((item) - (table)->items))

#define table_is_hashed(table) ((table)->raw.slots != NULL)

#define table_bytes(table) table_bytes_raw(&(table)->raw, sizeof(*(table)->items))

/* These take any TABLE, and leave it empty. Clearing keeps the memory for reuse. */
void table_clear(void *table);
void table_deinit(void *table);

#define AUTO_TABLE CLEANUP(table_deinit)

/* The conditional makes the compiler check the type of the key. */
#define TABLE_ARGUMENTS(table, key) \
	&(table)->raw, TABLE_SHAPE(table), (true ? (key) : (table)->key_tag)
#define TABLE_SHAPE(table) \
	((struct table_shape){ sizeof(*(table)->key_tag), sizeof(*(table)->items) })

void *table_add(struct table *table, struct table_shape shape, const void *key, uint32_t hash);

MUST_CHECK bool table_append_raw(struct table *table, struct table_shape shape, const void *item);

void *table_search(const struct table *table, struct table_shape shape, const void *key);
void table_remove_raw(struct table *table, struct table_shape shape, const void *key);

#define TABLE_INLINE static inline __attribute__((always_inline))

TABLE_INLINE uint32_t table_hash(struct table_shape shape, const void *key)
{
	return (uint32_t)XXH3_64bits(key, shape.key_size);
}

TABLE_INLINE void *table_item(const struct table *table, struct table_shape shape, uint32_t index)
{
	return (char *)table->items + index * shape.item_size;
}

TABLE_INLINE struct table_slot *table_probe(const struct table *table, struct table_shape shape,
					    const void *key, uint32_t hash)
{
	if (!table->slots)
		return NULL;

	uint32_t mask = table->capacity * 2 - 1;
	for (uint32_t at = hash & mask; table->slots[at].position; at = (at + 1) & mask) {
		struct table_slot *slot = &table->slots[at];
		if (slot->hash == hash &&
		    memcmp(table_item(table, shape, slot->position - 1), key, shape.key_size) == 0)
			return slot;
	}
	return NULL;
}

TABLE_INLINE void *table_find_raw(const struct table *table, struct table_shape shape,
				  const void *key)
{
	if (!table->slots)
		return table_search(table, shape, key);

	const struct table_slot *slot = table_probe(table, shape, key, table_hash(shape, key));
	return slot ? table_item(table, shape, slot->position - 1) : NULL;
}

TABLE_INLINE void *table_intern_raw(struct table *table, struct table_shape shape, const void *key)
{
	uint32_t hash = table_hash(shape, key);
	const struct table_slot *slot = table_probe(table, shape, key, hash);
	return slot ? table_item(table, shape, slot->position - 1)
		    : table_add(table, shape, key, hash);
}

static inline size_t table_bytes_raw(const struct table *table, size_t item_size)
{
	return table->count * (item_size + (table->slots ? 2 * sizeof(struct table_slot) : 0));
}
