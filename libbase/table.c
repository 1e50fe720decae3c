// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/table.h"

enum {
	MIN_CAPACITY = 8,
	MAX_CAPACITY = 1 << 30,
};

static void insert_slot(struct table_slot *slots, uint32_t mask, struct table_slot slot)
{
	uint32_t at = slot.hash & mask;
	while (slots[at].position)
		at = (at + 1) & mask;
	slots[at] = slot;
}

static bool grow(struct table *table, size_t item_size)
{
	if (table->capacity == MAX_CAPACITY)
		return false;

	uint32_t capacity = table->capacity ? table->capacity * 2 : MIN_CAPACITY;
	void *items = reallocarray(table->items, capacity, item_size);
	if (!items)
		return false;
	table->items = items;

	if (table->slots) {
		struct table_slot *slots = calloc((size_t)capacity * 2, sizeof(*slots));
		if (!slots)
			return false;
		for (uint32_t at = 0; at < table->capacity * 2; at++) {
			if (table->slots[at].position)
				insert_slot(slots, capacity * 2 - 1, table->slots[at]);
		}
		free(table->slots);
		table->slots = slots;
	}
	table->capacity = capacity;
	return true;
}

static void index_item(struct table *table, struct table_shape shape, uint32_t index)
{
	uint32_t hash = table_hash(shape, table_item(table, shape, index));
	insert_slot(table->slots, table->capacity * 2 - 1, (struct table_slot){ hash, index + 1 });
}

static bool build_index(struct table *table, struct table_shape shape)
{
	table->slots = calloc((size_t)table->capacity * 2, sizeof(*table->slots));
	for (uint32_t index = 0; table->slots && index < table->count; index++)
		index_item(table, shape, index);
	return table->slots;
}

void *table_add(struct table *table, struct table_shape shape, const void *key, uint32_t hash)
{
	if (table->count == table->capacity && !grow(table, shape.item_size))
		return NULL;
	if (!table->slots)
		return build_index(table, shape) ? table_intern_raw(table, shape, key) : NULL;

	char *item = table_item(table, shape, table->count++);
	memcpy(item, key, shape.key_size);
	memset(item + shape.key_size, 0, shape.item_size - shape.key_size);
	insert_slot(table->slots, table->capacity * 2 - 1,
		    (struct table_slot){ hash, table->count });
	return item;
}

bool table_append_raw(struct table *table, struct table_shape shape, const void *item)
{
	if (table->count == table->capacity && !grow(table, shape.item_size))
		return false;
	memcpy(table_item(table, shape, table->count++), item, shape.item_size);
	if (table->slots)
		index_item(table, shape, table->count - 1);
	return true;
}

void *table_search(const struct table *table, struct table_shape shape, const void *key)
{
	for (uint32_t index = 0; index < table->count; index++) {
		if (memcmp(table_item(table, shape, index), key, shape.key_size) == 0)
			return table_item(table, shape, index);
	}
	return NULL;
}

/* Shifts later slots back over the hole, so that no probe ends early and no tombstone is needed. */
static void delete_slot(struct table *table, uint32_t hole)
{
	uint32_t mask = table->capacity * 2 - 1;
	for (uint32_t at = (hole + 1) & mask; table->slots[at].position; at = (at + 1) & mask) {
		if (((at - table->slots[at].hash) & mask) >= ((at - hole) & mask)) {
			table->slots[hole] = table->slots[at];
			hole = at;
		}
	}
	table->slots[hole] = (struct table_slot){ 0 };
}

void table_remove_raw(struct table *table, struct table_shape shape, const void *key)
{
	char *item = table_find_raw(table, shape, key);
	if (!item)
		return;

	const char *last = table_item(table, shape, table->count - 1);
	if (table->slots) {
		struct table_slot *slot = table_probe(table, shape, key, table_hash(shape, key));
		table_probe(table, shape, last, table_hash(shape, last))->position = slot->position;
		delete_slot(table, (uint32_t)(slot - table->slots));
	}
	memmove(item, last, shape.item_size);
	table->count--;
}

void table_clear(void *table)
{
	struct table *raw = table;
	if (raw->count && raw->slots)
		memset(raw->slots, 0, (size_t)raw->capacity * 2 * sizeof(*raw->slots));
	raw->count = 0;
}

void table_deinit(void *table)
{
	struct table *raw = table;
	free(raw->items);
	free(raw->slots);
	*raw = (struct table){ 0 };
}
