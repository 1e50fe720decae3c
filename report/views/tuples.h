// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A set of combinations of key values, such as those of a table's rows. A tuple holds only the keys
 * that were asked for, so the other keys cost neither memory nor hashing. It also has a `tag`,
 * whose meaning is up to the caller. A tuple's id is its place in the order of insertion.
 */
#pragma once

#include "report/views/keys.h"

struct tuples {
	struct key_list keys;
	uint8_t columns[KEY_KINDS]; /* by key: its index in a tuple, or 0 if it has none */
	struct table table;	    /* an item is the tag and then the values */
};

/* tuples_deinit() is also safe on all zeroes. */
void tuples_init(struct tuples *tuples, const struct key_list *keys);
void tuples_deinit(struct tuples *tuples);

/* Finds or adds a tuple. `values` is by key, and only the set's keys are read. */
MUST_CHECK struct error *tuples_intern(struct tuples *tuples, uint32_t tag, const uint32_t *values,
				       uint32_t *id);

/* Adds a tuple that is known to be new. This does no hashing until the first tuples_intern(). */
MUST_CHECK struct error *tuples_append(struct tuples *tuples, uint32_t tag, const uint32_t *values,
				       uint32_t *id);

/* Finds or adds an item of a set whose items' one size is not known until run time. */
MUST_CHECK struct error *intern_bytes(struct table *table, const void *item, size_t size,
				      uint32_t *id);

/* Orders two tuples by the numbers of their values, key by key, and then by their tags. */
int tuples_compare(const struct tuples *tuples, uint32_t a, uint32_t b);

static inline uint32_t tuples_count(const struct tuples *tuples)
{
	return tuples->table.count;
}

static inline const uint32_t *tuples_item(const struct tuples *tuples, uint32_t id)
{
	return (const uint32_t *)tuples->table.items + (size_t)id * (tuples->keys.count + 1);
}

static inline uint32_t tuples_tag(const struct tuples *tuples, uint32_t id)
{
	return tuples_item(tuples, id)[0];
}

/* A key that the set lacks has the value 0. */
static inline uint32_t tuples_value(const struct tuples *tuples, uint32_t id, enum key key)
{
	return tuples->columns[key] ? tuples_item(tuples, id)[tuples->columns[key]] : 0;
}

/* Stores a tuple's values in an array that goes by key, and leaves its other items alone. */
static inline void tuples_expand(const struct tuples *tuples, uint32_t id, uint32_t *values)
{
	const uint32_t *value = tuples_item(tuples, id);

	FOR_EACH(key, &tuples->keys)
		values[*key] = *++value;
}
