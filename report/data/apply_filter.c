// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/apply_filter.h"

#include <inttypes.h>

#include "report/data/filter.h"
#include "report/data/function_matcher.h"
#include "report/data/interpreted.h"

/* The samples that one list of symbols names. */
struct symbol_list {
	struct function_matcher matcher;
	bool *matches;		  /* by the index among data->counts */
	bool matches_interpreted; /* some match only by their owner */
};

static void symbol_list_deinit(struct symbol_list *list)
{
	free(list->matches);
	function_matcher_deinit(&list->matcher);
}

static struct error *match_stacks(struct symbol_list *list, const struct dataset *data)
{
	AUTO_FREE bool *by_node = NULL;
	TRY(function_matcher_test_stacks(&list->matcher, &by_node));

	for (size_t i = 0; i < data->counts.count; i++) {
		const struct sample_key *site = &data->counts.items[i]->site;
		list->matches[i] = by_node[site->node];
		TRY(function_matcher_test_truncation(&list->matcher, site, &list->matches[i]));
	}
	return NULL;
}

static struct error *match_leaves(struct symbol_list *list, struct dataset *data)
{
	for (size_t i = 0; i < data->counts.count; i++) {
		frame_id leaf = data->profile.nodes.items[data->counts.items[i]->site.node].frame;
		function_id id;
		TRY(names_resolve(&data->names, leaf, &id));
		TRY(function_matcher_test(&list->matcher, id, &list->matches[i]));
		if (!data->selection->leaf_keys.has_function)
			continue;
		TRY(names_resolve_innermost(&data->names, leaf, &id));
		TRY(function_matcher_test(&list->matcher, id, &list->matches[i]));
	}
	return NULL;
}

/*
 * A pattern that matches no symbol may name a function that has no machine code of its own: one
 * that is inlined at the leaf, or one that the interpreter was running.
 */
static struct error *match_codeless_functions(struct symbol_list *list, const struct dataset *data)
{
	const struct profile_node *nodes = data->profile.nodes.items;

	function_matcher_retire_matched(&list->matcher);
	for (size_t i = 0; i < data->counts.count; i++) {
		node_id leaf = data->counts.items[i]->site.node;
		node_id owner = interpreted_context(data, leaf).owner;
		bool owner_matches = false;
		TRY(function_matcher_test_frame(&list->matcher, nodes[leaf].frame,
						&list->matches[i]));
		if (owner)
			TRY(function_matcher_test_frame(&list->matcher, nodes[owner].frame,
							&owner_matches));
		list->matches_interpreted |= owner_matches;
		list->matches[i] |= owner_matches;
	}
	return NULL;
}

static struct error *match_list(struct symbol_list *list, struct dataset *data,
				const struct word_list *patterns)
{
	TRY(function_matcher_init(&list->matcher, data, patterns, NULL));
	TRY_ALLOC(list->matches = calloc(data->counts.count, sizeof(bool)));
	if (!word_list_count(patterns))
		return NULL;
	if (data->selection->scope != SCOPE_LEAF)
		return match_stacks(list, data);

	TRY(match_leaves(list, data));
	return function_matcher_misses(&list->matcher) ? match_codeless_functions(list, data)
						       : NULL;
}

static void keep_included(struct dataset *data, const bool *included, const bool *excluded)
{
	bool includes_all = !word_list_count(&data->selection->included_symbols);
	size_t kept = 0;

	for (size_t i = 0; i < data->counts.count; i++) {
		if ((includes_all || included[i]) && !excluded[i])
			data->counts.items[kept++] = data->counts.items[i];
		else
			data->selected_samples -= data->counts.items[i]->weight.samples;
	}
	data->counts.count = kept;
}

static struct error *filter_symbols(struct dataset *data)
{
	const struct selection *selection = data->selection;
	CLEANUP(symbol_list_deinit) struct symbol_list included = { 0 };
	CLEANUP(symbol_list_deinit) struct symbol_list excluded = { 0 };

	TRY(match_list(&included, data, &selection->included_symbols));
	TRY(match_list(&excluded, data, &selection->excluded_symbols));
	data->selects_interpreted = included.matches_interpreted;
	if (selection->scope != SCOPE_ROWS)
		keep_included(data, included.matches, excluded.matches);

	struct error *err = function_matcher_check(&included.matcher, true);
	if (err)
		data->empty_selection.cause = EMPTY_BY_SYMBOLS;
	return err;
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

	if (!data->counts.count)
		return NULL;
	TRY(interpreted_index(data));

	/* Name every frame up front, so that the warnings cover all unreadable debug data. */
	if (selection->scope != SCOPE_LEAF)
		TRY(names_expand_all(&data->names));
	if (!selection_filters_symbols(selection))
		return NULL;

	TRY(filter_symbols(data));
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
