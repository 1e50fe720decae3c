// SPDX-License-Identifier: GPL-3.0-or-later
/* Keeps one copy of each distinct rule. Most instructions share theirs with many others. */
#pragma once

#include "libbase/error.h"
#include "libbase/table.h"
#include "libstack/cfi_row.h"

struct distinct_row {
	XXH128_hash_t hash;
	struct cfi_row *row;
};

/* All zeroes is an empty set. */
struct row_set {
	TABLE(XXH128_hash_t, struct distinct_row) rules;
};

void row_set_deinit(struct row_set *set);

/* The copy lasts as long as the set. */
MUST_CHECK struct error *row_set_intern(struct row_set *set, const struct cfi_row *draft,
					const struct cfi_row **row);
