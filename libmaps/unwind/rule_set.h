// SPDX-License-Identifier: GPL-3.0-or-later
/* Keeps one copy of each distinct rule. Most instructions share theirs with many others. */
#pragma once

#include "libbase/error.h"
#include "libbase/table.h"
#include "libmaps/unwind/rule.h"

struct distinct_rule {
	XXH128_hash_t hash;
	struct rule *rule;
};

/* All zeroes is an empty set. */
struct rule_set {
	TABLE(XXH128_hash_t, struct distinct_rule) rules;
};

void rule_set_deinit(struct rule_set *set);

/* The copy lasts as long as the set. */
MUST_CHECK struct error *rule_set_keep(struct rule_set *set, const struct rule *draft,
				       const struct rule **rule);
