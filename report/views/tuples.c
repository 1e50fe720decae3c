// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/tuples.h"

void tuples_init(struct tuples *tuples, const struct key_list *keys)
{
	*tuples = (struct tuples){ .keys = *keys };
	for (size_t i = 0; i < keys->count; i++)
		tuples->columns[keys->items[i]] = (uint8_t)(i + 1);
}

void tuples_deinit(struct tuples *tuples)
{
	table_deinit(&tuples->table);
}

/* Fills `item`, and returns its shape. */
static struct table_shape pack(const struct tuples *tuples, uint32_t tag, const uint32_t *values,
			       uint32_t *item)
{
	size_t size = (tuples->keys.count + 1) * sizeof(*item);

	*item = tag;
	FOR_EACH(key, &tuples->keys)
		*++item = values[*key];
	return (struct table_shape){ size, size };
}

/* Once this is inlined, gcc warns about the parts of the hash function that are for longer keys. */
__attribute__((noinline)) struct error *intern_bytes(struct table *table, const void *item,
						     size_t size, uint32_t *id)
{
	const char *found = table_intern_raw(table, (struct table_shape){ size, size }, item);

	TRY_ALLOC(found);
	*id = (uint32_t)((size_t)(found - (const char *)table->items) / size);
	return NULL;
}

struct error *tuples_intern(struct tuples *tuples, uint32_t tag, const uint32_t *values,
			    uint32_t *id)
{
	uint32_t item[KEY_KINDS + 1];
	struct table_shape shape = pack(tuples, tag, values, item);

	return intern_bytes(&tuples->table, item, shape.item_size, id);
}

struct error *tuples_append(struct tuples *tuples, uint32_t tag, const uint32_t *values,
			    uint32_t *id)
{
	uint32_t item[KEY_KINDS + 1];
	struct table_shape shape = pack(tuples, tag, values, item);

	*id = tuples->table.count;
	TRY_ALLOC(table_append_raw(&tuples->table, shape, item));
	return NULL;
}

int tuples_compare(const struct tuples *tuples, uint32_t a, uint32_t b)
{
	const uint32_t *first = tuples_item(tuples, a);
	const uint32_t *second = tuples_item(tuples, b);

	for (size_t i = 1; i <= tuples->keys.count; i++) {
		if (first[i] != second[i])
			return COMPARE(first[i], second[i]);
	}
	return COMPARE(first[0], second[0]);
}
