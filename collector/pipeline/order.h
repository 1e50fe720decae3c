// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Puts records into time order. They arrive as runs that are each in order already, one from each
 * ring, so they are merged and not sorted. Ties keep their order of arrival.
 */
#pragma once

#include "collector/pipeline/record.h"

struct run {
	struct record *next;
	struct record *end;
};

/* All zeroes is an empty order. */
struct order {
	VECTOR(struct record) waiting; /* in order of arrival; add to it with vector_push() */
	VECTOR(struct run) heap;
};

void order_deinit(struct order *order);

typedef struct error *record_user(void *context, struct record *record);

/* Gives `use` each record up to `horizon`, and then forgets those. A failure forgets none. */
MUST_CHECK struct error *order_release(struct order *order, uint64_t horizon, record_user *use,
				       void *context);
