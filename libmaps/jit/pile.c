// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/pile.h"

#include <string.h>

void code_pile_deinit(struct untimed_code_map *pile)
{
	range_map_deinit(&pile->code);
	range_map_deinit(&pile->renamed);
}

struct error *code_pile_add(struct untimed_code_map *pile, struct jit_code *code)
{
	const struct range range = jit_code_range(code);

	for (const struct range *old; (old = range_map_find_overlap(&pile->code, range));) {
		const struct jit_code *earlier = old->value;
		struct range both = {
			.start = { MAX(old->start.value, range.start.value) },
			.end = { MIN(old->end.value, range.end.value) },
		};
		if (strcmp(earlier->name, code->name) != 0)
			TRY(range_map_insert(&pile->renamed, both));
		TRY(range_map_erase(&pile->code, both.start, both.end));
	}
	return range_map_insert(&pile->code, range);
}

struct jit_code *code_pile_find(const struct untimed_code_map *pile, struct runtime_addr address,
				bool *is_ambiguous)
{
	const struct range *range = range_map_find(&pile->code, address);
	*is_ambiguous = range && range_map_find(&pile->renamed, address);
	return range ? range->value : NULL;
}
