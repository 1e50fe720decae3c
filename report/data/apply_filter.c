// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/apply_filter.h"

#include <inttypes.h>

#include "libbase/suggestions.h"
#include "report/data/filter.h"

/* Which lists of symbols a function, or any function of a stack, is on. */
enum mark {
	MARK_INCLUDED = 1 << 0,
	MARK_EXCLUDED = 1 << 1,
};

struct symbol_filter {
	struct dataset *data;
	VECTOR(uint8_t) function_marks; /* by function id */
	uint8_t *stack_marks;		/* by node id; NULL where stacks play no part */
};

static void symbol_filter_deinit(struct symbol_filter *symbol_filter)
{
	free(symbol_filter->stack_marks);
	vector_deinit(&symbol_filter->function_marks);
}

static struct error *add_marks(struct symbol_filter *symbol_filter, function_id id, uint8_t *marks)
{
	const struct selection *selection = symbol_filter->data->selection;

	for (function_id next = (function_id)symbol_filter->function_marks.count; next <= id;
	     next++) {
		const struct function *function = names_function(&symbol_filter->data->names, next);
		uint8_t own = 0;
		if (!word_list_count(&selection->included_symbols) ||
		    word_list_matches_function(&selection->included_symbols, function))
			own |= MARK_INCLUDED;
		if (word_list_matches_function(&selection->excluded_symbols, function))
			own |= MARK_EXCLUDED;
		TRY(vector_push(&symbol_filter->function_marks, own));
	}
	*marks |= symbol_filter->function_marks.items[id];
	return NULL;
}

/* Names every frame up front, so that the warnings cover all unreadable debug data. */
static struct error *name_frames(struct dataset *data)
{
	for (frame_id frame = 1; frame < data->profile.frames.count; frame++) {
		struct function_chain chain;
		TRY(names_expand(&data->names, frame, &chain));
	}
	return NULL;
}

static struct error *mark_stacks(struct symbol_filter *symbol_filter)
{
	struct dataset *data = symbol_filter->data;

	symbol_filter->stack_marks = calloc(data->profile.nodes.count, sizeof(uint8_t));
	TRY_ALLOC(symbol_filter->stack_marks);
	FOR_EACH_DEFINED(node, &data->profile.nodes) {
		uint8_t marks = symbol_filter->stack_marks[node->caller];
		struct function_chain chain;
		TRY(names_expand(&data->names, node->frame, &chain));
		FOR_EACH(function, &chain)
			TRY(add_marks(symbol_filter, *function, &marks));
		symbol_filter->stack_marks[table_index(&data->profile.nodes, node)] = marks;
	}
	return NULL;
}

static struct error *mark_site(struct symbol_filter *symbol_filter, const struct sample_key *site,
			       uint8_t *marks)
{
	struct dataset *data = symbol_filter->data;
	function_id id;

	if (!symbol_filter->stack_marks) {
		TRY(names_resolve(&data->names, data->profile.nodes.items[site->node].frame, &id));
		return add_marks(symbol_filter, id, marks);
	}
	*marks = symbol_filter->stack_marks[site->node];
	if (!dataset_is_truncated(data, site))
		return NULL;
	TRY(names_truncated(&data->names, &id));
	return add_marks(symbol_filter, id, marks);
}

static struct error *keep_included(struct symbol_filter *symbol_filter)
{
	struct dataset *data = symbol_filter->data;
	size_t kept = 0;

	FOR_EACH(count, &data->counts) {
		uint8_t marks = 0;
		TRY(mark_site(symbol_filter, &(*count)->site, &marks));
		if (marks == MARK_INCLUDED || data->selection->scope == SCOPE_ROWS)
			data->counts.items[kept++] = *count;
		else
			data->selected_samples -= (*count)->weight.samples;
	}
	data->counts.count = kept;
	return NULL;
}

static struct error *check_pattern(const struct dataset *data, const char *pattern)
{
	FOR_EACH(function, &data->names.functions) {
		if (pattern_matches_function(pattern, function))
			return NULL;
	}

	struct suggestions suggestions = { .wanted = pattern };
	FOR_EACH(function, &data->names.functions)
		suggestions_add_candidate(&suggestions, function->label);
	struct error *err = error_new("no function with samples matches '%s'", pattern);
	const char *view = data->selection->scope != SCOPE_LEAF && dataset_has_stacks(data)
				   ? "--inclusive"
				   : "-l";
	if (strchr(pattern, '*'))
		err = error_hint(err, "'hotbin report %s' lists them", view);
	else
		err = error_hint(err,
				 "'hotbin report %s' lists them, and a glob such as '*%s*' "
				 "matches a part of a name",
				 view, pattern);
	return suggestions_add_hint(&suggestions, err);
}

/* A name that matches nothing is probably mistyped. That is fatal only if no other matches. */
static struct error *check_patterns(struct dataset *data)
{
	const struct word_list *patterns = &data->selection->included_symbols;
	size_t misses = 0;

	FOR_EACH(pattern, &patterns->words.strings) {
		struct error *err = check_pattern(data, pattern->text);
		if (err && ++misses == word_list_count(patterns)) {
			data->empty_selection.cause = EMPTY_BY_SYMBOLS;
			return err;
		}
		selection_warn(data->selection, err);
	}
	return NULL;
}

struct error *apply_specification_filter(struct dataset *data)
{
	CLEANUP(filter_deinit) struct filter filter = { 0 };
	TRY(filter_init(&filter, data));

	TRY(vector_reserve(&data->counts, data->profile.counts.count));
	FOR_EACH(count, &data->profile.counts) {
		if (!count->weight.samples || !filter_matches(&filter, &count->site))
			continue;
		data->selected_samples += count->weight.samples;
		TRY(vector_push(&data->counts, count));
	}
	if (data->counts.count || !data->totals.samples)
		return NULL;
	data->empty_selection.cause = EMPTY_BY_COMBINATION;
	return filter_explain_emptiness(&filter);
}

struct error *apply_symbol_filter(struct dataset *data)
{
	const struct selection *selection = data->selection;
	CLEANUP(symbol_filter_deinit) struct symbol_filter symbol_filter = { .data = data };

	if (!data->counts.count)
		return NULL;
	if (selection->scope != SCOPE_LEAF)
		TRY(name_frames(data));
	if (!selection_filters_symbols(selection))
		return NULL;
	if (selection->scope != SCOPE_LEAF)
		TRY(mark_stacks(&symbol_filter));

	TRY(keep_included(&symbol_filter));
	TRY(check_patterns(data));
	if (data->counts.count)
		return NULL;
	data->empty_selection.cause = EMPTY_BY_COMBINATION;
	struct error *err = error_new("the selection leaves none of the %" PRIu64 " samples",
				      data->totals.samples);
	if (word_list_count(&selection->excluded_symbols))
		return error_hint(err, "exclude less with --exclude-symbols");
	return error_hint(err, "the functions of --include-symbols have samples only outside the "
			       "rest of the selection: widen that");
}
