// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/row_set.h"

void row_set_deinit(struct row_set *set)
{
	FOR_EACH(distinct, &set->rules)
		free(distinct->row);
	table_deinit(&set->rules);
}

struct error *row_set_intern(struct row_set *set, const struct cfi_row *draft,
			     const struct cfi_row **row)
{
	XXH128_hash_t hash = XXH3_128bits(draft, cfi_row_size(draft));
	struct distinct_row *distinct = table_intern(&set->rules, &hash);
	TRY_ALLOC(distinct);
	if (!distinct->row) {
		distinct->row = malloc(cfi_row_size(draft));
		TRY_ALLOC(distinct->row);
		memcpy(distinct->row, draft, cfi_row_size(draft));
	}
	*row = distinct->row;
	return NULL;
}
