// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Sorting in linear time, for items that have few distinct values. Only those values are compared,
 * to give each a rank. The items then need a counting sort, which reads each of them once.
 */
#pragma once

#include "libbase/error.h"

typedef int id_comparison(uint32_t a, uint32_t b, void *context);

/*
 * `ranks` has `count` ids, each below `distinct`. Replaces each with the number of smaller ones,
 * where ids that compare as equal count as one.
 */
MUST_CHECK struct error *ranks_assign(uint32_t *ranks, size_t count, uint32_t distinct,
				      id_comparison *compare, void *context);

/*
 * Sorts `order`, which has `count` indexes into `ranks`, by those ranks. Each is below `distinct`.
 * The sort is stable, so to sort by several keys, start with the least significant.
 */
MUST_CHECK struct error *ranks_sort(uint32_t *order, size_t count, const uint32_t *ranks,
				    uint32_t distinct);

/* The numbers from 0 to below `count`, for the caller to free. NULL without memory. */
uint32_t *ranks_identity(size_t count);
