// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/range_map.h"

#include <search.h>

/* Ranges that overlap compare equal. That is a total order, since those in the tree never do. */
static int compare(const void *left, const void *right)
{
	const struct range *a = left;
	const struct range *b = right;
	return a->end.value <= b->start.value ? -1 : a->start.value >= b->end.value;
}

static struct range *any_overlap(const struct range_map *map, const struct range *range)
{
	struct range *const *node = tfind(range, &map->tree, compare);
	return node ? *node : NULL;
}

static struct error *add(struct range_map *map, struct range range)
{
	struct range *copy = malloc(sizeof(*copy));
	TRY_ALLOC(copy);
	*copy = range;
	if (!tsearch(copy, &map->tree, compare)) {
		free(copy);
		return error_no_memory();
	}
	if (map->references)
		map->references->ref(range.value);
	map->count++;
	return NULL;
}

static void drop(struct range_map *map, struct range *range)
{
	tdelete(range, &map->tree, compare);
	if (map->references)
		map->references->unref(range->value);
	map->count--;
	free(range);
}

struct error *range_map_erase(struct range_map *map, struct runtime_addr start,
			      struct runtime_addr end)
{
	const struct range hole = { .start = start, .end = end };
	if (start.value >= end.value)
		return NULL;

	for (struct range *old; (old = any_overlap(map, &hole));) {
		struct range tail = { end, old->end, old->value };
		bool keeps_head = old->start.value < start.value;
		bool keeps_tail = old->end.value > end.value;

		if (keeps_head)
			old->end = start;
		else if (keeps_tail)
			old->start = end;
		else
			drop(map, old);
		if (keeps_head && keeps_tail)
			return add(map, tail);
	}
	return NULL;
}

struct error *range_map_insert(struct range_map *map, struct range range)
{
	if (range.start.value >= range.end.value)
		return NULL;
	TRY(range_map_erase(map, range.start, range.end));
	return add(map, range);
}

struct copying {
	struct range_map *to;
	struct error *err;
};

static void copy_node(const void *node, VISIT visit, void *context)
{
	struct copying *copying = context;
	if (!copying->err && (visit == postorder || visit == leaf))
		copying->err = range_map_insert(copying->to, **(struct range *const *)node);
}

struct error *range_map_insert_all(struct range_map *map, const struct range_map *from)
{
	struct copying copying = { .to = map };
	twalk_r(from->tree, copy_node, &copying);
	return copying.err;
}

const struct range *range_map_find(const struct range_map *map, struct runtime_addr address)
{
	return any_overlap(map, &(struct range){ .start = address, .end = { address.value + 1 } });
}

const struct range *range_map_find_overlap(const struct range_map *map, struct range range)
{
	return range.start.value < range.end.value ? any_overlap(map, &range) : NULL;
}

void range_map_deinit(struct range_map *map)
{
	while (map->tree)
		drop(map, *(struct range **)map->tree);
}
