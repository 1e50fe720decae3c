// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/ranks.h"

#include <stdlib.h>
#include <string.h>

struct comparer {
	id_comparison *compare;
	void *context;
};

static int compare_ids(const void *left, const void *right, void *context)
{
	const struct comparer *comparer = context;
	return comparer->compare(*(const uint32_t *)left, *(const uint32_t *)right,
				 comparer->context);
}

uint32_t *ranks_identity(size_t count)
{
	uint32_t *numbers = calloc(count + 1, sizeof(*numbers));

	for (uint32_t i = 0; numbers && i < count; i++)
		numbers[i] = i;
	return numbers;
}

struct error *ranks_assign(uint32_t *ranks, size_t count, uint32_t distinct, id_comparison *compare,
			   void *context)
{
	AUTO_FREE uint32_t *ids = ranks_identity(distinct);
	AUTO_FREE uint32_t *rank_of = calloc((size_t)distinct + 1, sizeof(*rank_of));
	TRY_ALLOC(ids && rank_of);

	qsort_r(ids, distinct, sizeof(*ids), compare_ids, &(struct comparer){ compare, context });
	for (uint32_t i = 1; i < distinct; i++)
		rank_of[ids[i]] = rank_of[ids[i - 1]] + (compare(ids[i - 1], ids[i], context) != 0);
	for (size_t i = 0; i < count; i++)
		ranks[i] = rank_of[ranks[i]];
	return NULL;
}

struct error *ranks_sort(uint32_t *order, size_t count, const uint32_t *ranks, uint32_t distinct)
{
	if (distinct < 2)
		return NULL;

	AUTO_FREE uint32_t *starts = calloc((size_t)distinct + 1, sizeof(*starts));
	AUTO_FREE uint32_t *sorted = calloc(count + 1, sizeof(*sorted));
	TRY_ALLOC(starts && sorted);

	for (size_t i = 0; i < count; i++)
		starts[ranks[order[i]] + 1]++;
	for (uint32_t rank = 1; rank < distinct; rank++)
		starts[rank] += starts[rank - 1];
	for (size_t i = 0; i < count; i++)
		sorted[starts[ranks[order[i]]]++] = order[i];
	memcpy(order, sorted, count * sizeof(*order));
	return NULL;
}
