// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/unwind/rule_set.h"

void rule_set_deinit(struct rule_set *set)
{
	FOR_EACH(distinct, &set->rules)
		free(distinct->rule);
	table_deinit(&set->rules);
}

struct error *rule_set_keep(struct rule_set *set, const struct rule *draft,
			    const struct rule **rule)
{
	XXH128_hash_t hash = XXH3_128bits(draft, rule_size(draft));
	struct distinct_rule *distinct = table_intern(&set->rules, &hash);
	TRY_ALLOC(distinct);
	if (!distinct->rule) {
		distinct->rule = malloc(rule_size(draft));
		TRY_ALLOC(distinct->rule);
		memcpy(distinct->rule, draft, rule_size(draft));
	}
	*rule = distinct->rule;
	return NULL;
}
