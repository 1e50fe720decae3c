// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/sieve.h"

#include <inttypes.h>

#include "libbase/nearest.h"
#include "report/data/criteria.h"

/* Which lists of symbols a function, or any function of a stack, is on. */
enum mark {
	MARK_INCLUDED = 1 << 0,
	MARK_EXCLUDED = 1 << 1,
};

struct sieve {
	struct dataset *data;
	struct criteria criteria;
	uint64_t specified_samples;	/* those that meet the criteria */
	VECTOR(uint8_t) function_marks; /* by function id */
	uint8_t *stack_marks;		/* by node id; NULL where stacks play no part */
};

static void sieve_deinit(struct sieve *sieve)
{
	criteria_deinit(&sieve->criteria);
	free(sieve->stack_marks);
	vector_deinit(&sieve->function_marks);
}

static struct error *add_marks(struct sieve *sieve, function_id id, uint8_t *marks)
{
	const struct selection *selection = sieve->data->selection;

	for (function_id next = (function_id)sieve->function_marks.count; next <= id; next++) {
		const struct function *function = names_function(&sieve->data->names, next);
		uint8_t own = 0;
		if (!word_list_count(&selection->included_symbols) ||
		    word_list_matches_function(&selection->included_symbols, function))
			own |= MARK_INCLUDED;
		if (word_list_matches_function(&selection->excluded_symbols, function))
			own |= MARK_EXCLUDED;
		TRY(vector_push(&sieve->function_marks, own));
	}
	*marks |= sieve->function_marks.items[id];
	return NULL;
}

/* Done at once, so that the caveats know of all debug data that could not be read. */
static struct error *name_frames(struct dataset *data)
{
	for (frame_id frame = 1; frame < data->profile.frames.count; frame++) {
		struct function_chain chain;
		TRY(names_expand(&data->names, frame, &chain));
	}
	return NULL;
}

static struct error *mark_stacks(struct sieve *sieve)
{
	struct dataset *data = sieve->data;

	sieve->stack_marks = calloc(data->profile.nodes.count, sizeof(uint8_t));
	TRY_ALLOC(sieve->stack_marks);
	FOR_EACH_DEFINED(node, &data->profile.nodes) {
		uint8_t marks = sieve->stack_marks[node->caller];
		struct function_chain chain;
		TRY(names_expand(&data->names, node->frame, &chain));
		FOR_EACH(function, &chain)
			TRY(add_marks(sieve, *function, &marks));
		sieve->stack_marks[table_index(&data->profile.nodes, node)] = marks;
	}
	return NULL;
}

static struct error *mark_site(struct sieve *sieve, const struct profile_site *site, uint8_t *marks)
{
	struct dataset *data = sieve->data;
	function_id id;

	if (!sieve->stack_marks) {
		TRY(names_resolve(&data->names, data->profile.nodes.items[site->node].frame, &id));
		return add_marks(sieve, id, marks);
	}
	*marks = sieve->stack_marks[site->node];
	if (!dataset_lacks_root(data, site))
		return NULL;
	TRY(names_truncated(&data->names, &id));
	return add_marks(sieve, id, marks);
}

static struct error *judge_count(struct sieve *sieve, const struct profile_count *count)
{
	struct dataset *data = sieve->data;

	if (!count->weight.samples || !criteria_admit(&sieve->criteria, &count->site))
		return NULL;
	sieve->specified_samples += count->weight.samples;
	if (selection_filters_symbols(data->selection)) {
		uint8_t marks = 0;
		TRY(mark_site(sieve, &count->site, &marks));
		if (marks != MARK_INCLUDED && data->selection->scope != SCOPE_ROWS)
			return NULL;
	}
	data->selected_samples += count->weight.samples;
	return vector_push(&data->counts, count);
}

static struct error *check_pattern(const struct dataset *data, const char *pattern)
{
	FOR_EACH(function, &data->names.functions) {
		if (pattern_matches_function(pattern, function))
			return NULL;
	}

	struct nearest nearest = { .wanted = pattern };
	FOR_EACH(function, &data->names.functions)
		nearest_offer(&nearest, function->label);
	struct error *err = error_new("no function with samples matches '%s'", pattern);
	return nearest_suggest(&nearest, error_remedy(err,
						      "'hotbin report -l' lists them, and a glob "
						      "such as '*%s*' matches a part of a name",
						      pattern));
}

/* A name that matches nothing is probably mistyped. That is fatal only if no other matches. */
static struct error *check_patterns(const struct dataset *data)
{
	const struct word_list *patterns = &data->selection->included_symbols;
	size_t misses = 0;

	FOR_EACH(pattern, &patterns->words.strings) {
		struct error *err = check_pattern(data, pattern->text);
		if (err && ++misses == word_list_count(patterns))
			return err;
		selection_warn(data->selection, err);
	}
	return NULL;
}

struct error *sieve_counts(struct dataset *data)
{
	CLEANUP(sieve_deinit) struct sieve sieve = { .data = data };
	TRY(criteria_init(&sieve.criteria, data));
	if (!data->totals.samples)
		return NULL;
	if (data->selection->scope != SCOPE_LEAF) {
		TRY(name_frames(data));
		if (selection_filters_symbols(data->selection))
			TRY(mark_stacks(&sieve));
	}

	TRY(vector_reserve(&data->counts, data->profile.counts.count));
	FOR_EACH(count, &data->profile.counts)
		TRY(judge_count(&sieve, count));
	if (!sieve.specified_samples)
		return criteria_explain_emptiness(&sieve.criteria);
	TRY(check_patterns(data));
	if (data->counts.count)
		return NULL;
	return error_remedy(
		error_new("the selection leaves none of the %" PRIu64 " samples",
			  data->totals.samples),
		"exclude less with --exclude-symbols, or include more with --include-symbols");
}
