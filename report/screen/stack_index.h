// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A dataset's call trees, laid out so that any part of the samples can be weighed at once. Calls
 * lie in depth-first order, and stacks in the order of the calls that they end in. The stacks below
 * a call are then one range, and its total is the difference of two running sums. Narrowing
 * recomputes only those sums.
 */
#pragma once

#include "report/data/dataset.h"

/* A call's place in that order. */
typedef uint32_t call_position;

/* The function of a call that stands for a program, and holds its outermost functions. */
#define NO_FUNCTION UINT32_MAX

struct indexed_call {
	function_id function;
	call_position parent; /* a program is its own */
	call_position end;    /* just past the calls below it, where its next sibling is */
	uint32_t first_stack;
};

/* The samples that are shown: those of one event, and perhaps of one task or state. */
struct narrowing {
	event_id event;
	uint32_t pid;
	uint32_t tid;
	bool has_pid;
	bool has_tid;
	enum run_state state; /* STATE_NONE for all */
};

/* Starts as all zeroes. */
struct stack_index {
	struct dataset *data;
	struct indexed_call *calls; /* one more follows the last, for its `first_stack` */
	call_position call_count;
	struct profile_count *stacks; /* copies, so that a pass over them reads memory in order */
	uint32_t stack_count;
	struct weight *sums;	   /* running sums of the stacks that the narrowing keeps */
	struct weight event_total; /* without the rest of the narrowing */
	uint64_t *identities;	   /* by function id: a hash that is the same in a later dataset */
	function_id function_count;
};

/*
 * `data` must outlive the index. No sample counts until stack_index_narrow(). With
 * `charges_callers`, each stack ends at its call_site.
 */
MUST_CHECK struct error *stack_index_build(struct stack_index *index, struct dataset *data,
					   bool charges_callers);
void stack_index_deinit(struct stack_index *index);

void stack_index_narrow(struct stack_index *index, const struct narrowing *narrowing);

/* Returns NO_FUNCTION if the dataset has no such function. */
function_id stack_index_find(const struct stack_index *index, uint64_t identity);

/* The stacks from `first` up to `end`. */
static inline struct weight stack_index_weigh(const struct stack_index *index, uint32_t first,
					      uint32_t end)
{
	return (struct weight){ index->sums[end].samples - index->sums[first].samples,
				index->sums[end].period - index->sums[first].period };
}

static inline struct weight stack_index_all(const struct stack_index *index)
{
	return index->sums[index->stack_count];
}

static inline struct weight stack_index_self(const struct stack_index *index, call_position at)
{
	return stack_index_weigh(index, index->calls[at].first_stack,
				 index->calls[at + 1].first_stack);
}

static inline struct weight stack_index_total(const struct stack_index *index, call_position at)
{
	return stack_index_weigh(index, index->calls[at].first_stack,
				 index->calls[index->calls[at].end].first_stack);
}

/*
 * Adds up calls that are met in order. One that lies below an earlier one, as in a recursion, is
 * left out, so that no sample counts twice.
 */
struct call_sum {
	struct weight total;
	call_position covered_end;
};

static inline void call_sum_add(struct call_sum *sum, const struct stack_index *index,
				call_position at)
{
	if (at < sum->covered_end)
		return;
	weight_add(&sum->total, stack_index_total(index, at));
	sum->covered_end = index->calls[at].end;
}
