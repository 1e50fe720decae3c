// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/untimed_code.h"

#include <string.h>

enum {
	MALLOC_OVERHEAD = 16,
	RANGE_BYTES = 64, /* a struct range and its node in the tree */
};

void untimed_code_deinit(struct untimed_code_map *map)
{
	range_map_deinit(&map->code);
	range_map_deinit(&map->renamed);
	map->code_bytes = 0;
}

static size_t size_of_code(const struct jit_code *code)
{
	return sizeof(*code) + strlen(code->name) + 1 + MALLOC_OVERHEAD;
}

struct error *untimed_code_add(struct untimed_code_map *map, struct jit_code *code)
{
	const struct range range = jit_code_range(code);

	for (const struct range *old; (old = range_map_find_overlap(&map->code, range));) {
		const struct jit_code *earlier = old->value;
		struct range both = {
			.start = { MAX(old->start.value, range.start.value) },
			.end = { MIN(old->end.value, range.end.value) },
		};
		if (strcmp(earlier->name, code->name) != 0)
			TRY(range_map_insert(&map->renamed, both));

		/* Erasing removes the old range, trims it, or splits it in two. */
		size_t bytes = size_of_code(earlier);
		size_t others = map->code.count - 1;
		TRY(range_map_erase(&map->code, both.start, both.end));
		map->code_bytes = map->code_bytes - bytes + (map->code.count - others) * bytes;
	}
	TRY(range_map_insert(&map->code, range));
	map->code_bytes += code->size ? size_of_code(code) : 0;
	return NULL;
}

size_t untimed_code_bytes(const struct untimed_code_map *map)
{
	return map->code_bytes + (map->code.count + map->renamed.count) * RANGE_BYTES;
}

struct jit_code *untimed_code_find(const struct untimed_code_map *map, struct runtime_addr address,
				   bool *is_ambiguous)
{
	const struct range *range = range_map_find(&map->code, address);
	*is_ambiguous = range && range_map_find(&map->renamed, address);
	return range ? range->value : NULL;
}
