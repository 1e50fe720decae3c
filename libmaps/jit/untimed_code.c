// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/untimed_code.h"

#include <string.h>

void untimed_code_deinit(struct untimed_code_map *map)
{
	range_map_deinit(&map->code);
	range_map_deinit(&map->renamed);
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
		TRY(range_map_erase(&map->code, both.start, both.end));
	}
	return range_map_insert(&map->code, range);
}

struct jit_code *untimed_code_find(const struct untimed_code_map *map, struct runtime_addr address,
				   bool *is_ambiguous)
{
	const struct range *range = range_map_find(&map->code, address);
	*is_ambiguous = range && range_map_find(&map->renamed, address);
	return range ? range->value : NULL;
}
