// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/comparison.h"

#include <math.h>

static struct error *test_rows(struct comparison *comparison)
{
	struct diff_table *table = &comparison->table;
	enum view_kind kind = comparison->view->compared;
	struct change_list rows = { table->changes.items, table->changes.count };
	struct change_list symbols = { table->symbols.items, table->symbols.count };

	/* One slow function raises the totals of all its callers, and they would pass for drift. */
	struct significance_options options = {
		.gaps = comparison->diff->gaps,
		.drift_percent = comparison->diff->drift_percent,
		.min_samples = kind == VIEW_TREE ? MIN_TESTED_PATH_SAMPLES : 0,
		.truncated = { table->truncated[SIDE_BEFORE], table->truncated[SIDE_AFTER] },
		.drift_rows = kind == VIEW_FLAT ? rows : symbols,
	};
	return test_significance(rows, &table->total, &options, &comparison->tolerance);
}

static int compare_labels(const struct comparison *comparison, uint32_t a, uint32_t b)
{
	int order = 0;

	FOR_EACH(key, comparison_keys(comparison)) {
		if (!order)
			order = strcmp(comparison_cell(comparison, a, *key).label,
				       comparison_cell(comparison, b, *key).label);
	}
	return order;
}

/*
 * Siblings go by the size of their change if the view asks for it, then by
 * descending weight after, as in OProfile, then by weight before, and then by name.
 */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct comparison *comparison = context;
	uint32_t a = *(const uint32_t *)left;
	uint32_t b = *(const uint32_t *)right;
	const struct change *of_a = comparison_change(comparison, a);
	const struct change *of_b = comparison_change(comparison, b);

	int order = 0;
	if (comparison->view->leads_with_change)
		order = COMPARE(fabs(comparison_metrics(comparison, of_b).cost),
				fabs(comparison_metrics(comparison, of_a).cost));
	if (comparison->view->is_oprofile_diff)
		order = weight_compare(change_latest_weight(of_b), change_latest_weight(of_a));
	if (!order)
		order = weight_compare(of_b->weights[SIDE_AFTER], of_a->weights[SIDE_AFTER]);
	if (!order)
		order = weight_compare(of_b->weights[SIDE_BEFORE], of_a->weights[SIDE_BEFORE]);
	if (!order)
		order = compare_labels(comparison, a, b);
	return order ? order : COMPARE(a, b);
}

/* A row's place in the tree of shown rows. Each link is an index plus one, or 0 for none. */
struct row_links {
	uint32_t first_child;
	uint32_t next_sibling;
};

/*
 * Fills `shown` depth first. `links` is by index plus one, and its item 0 stands above the first
 * level. A list is a tree with only that level.
 */
static struct error *list_depth_first(struct comparison *comparison, const struct row_links *links)
{
	for (uint32_t at = links[0].first_child; at;) {
		TRY(vector_push(&comparison->shown, at - 1));
		uint32_t next = links[at].first_child;
		for (; at && !next; at = comparison_row(comparison, at - 1)->key.parent)
			next = links[at].next_sibling;
		at = next;
	}
	return NULL;
}

static struct error *sort_siblings(struct comparison *comparison, struct row_links *links)
{
	AUTO_VECTOR VECTOR(uint32_t) siblings = { 0 };

	for (uint32_t parent = 0; parent <= comparison->table.rows.count; parent++) {
		uint32_t *link = &links[parent].first_child;
		if (!links[*link].next_sibling)
			continue;

		siblings.count = 0;
		for (uint32_t at = *link; at; at = links[at].next_sibling)
			TRY(vector_push(&siblings, at - 1));
		qsort_r(siblings.items, siblings.count, sizeof(uint32_t), compare_rows, comparison);
		FOR_EACH(row, &siblings) {
			*link = *row + 1;
			link = &links[*row + 1].next_sibling;
		}
		*link = 0;
	}
	return NULL;
}

static struct error *choose_shown_rows(struct comparison *comparison)
{
	const struct diff_table *table = &comparison->table;
	AUTO_FREE struct row_links *links = calloc(table->rows.count + 1, sizeof(*links));
	TRY_ALLOC(links);

	for (uint32_t index = 0; index < table->rows.count; index++) {
		const struct diff_row *row = comparison_row(comparison, index);
		if (!row->is_selected)
			continue;
		if (!diff_table_reaches(table, index, comparison->view->threshold)) {
			comparison->has_hidden_rows = true;
			continue;
		}
		links[index + 1].next_sibling = links[row->key.parent].first_child;
		links[row->key.parent].first_child = index + 1;
	}
	TRY(sort_siblings(comparison, links));
	return list_depth_first(comparison, links);
}

struct error *comparison_build_from_trees(struct comparison *comparison, struct profile_diff *diff,
					  const struct view *view,
					  const struct calltree *const trees[SIDES])
{
	*comparison = (struct comparison){ .diff = diff, .view = view };
	TRY(diff_table_build(&comparison->table, diff, view, trees));
	TRY(test_rows(comparison));
	return choose_shown_rows(comparison);
}

struct error *comparison_build(struct comparison *comparison, struct profile_diff *diff,
			       const struct view *view)
{
	CLEANUP(calltree_deinit) struct calltree before = { 0 };
	CLEANUP(calltree_deinit) struct calltree after = { 0 };
	const struct calltree *trees[SIDES] = { &before, &after };

	if (view->compared != VIEW_FLAT) {
		const struct key_list keys = view_stack_keys(view);
		TRY(calltree_build(&before, &diff->sides[SIDE_BEFORE].data, &keys));
		TRY(calltree_build(&after, &diff->sides[SIDE_AFTER].data, &keys));
	}
	return comparison_build_from_trees(comparison, diff, view, trees);
}

void comparison_deinit(struct comparison *comparison)
{
	vector_deinit(&comparison->shown);
	diff_table_deinit(&comparison->table);
}

struct cell comparison_cell(const struct comparison *comparison, uint32_t row, enum key key)
{
	const struct profile_diff *diff = comparison->diff;
	const struct diff_key *row_key = &comparison_row(comparison, row)->key;

	if (key == KEY_STATE)
		return state_cell(row_key->state);
	if (key_is_function(key)) {
		const struct matched_function *match =
			&diff->matches
				 .items[key == KEY_SYMBOL ? row_key->symbol : row_key->function];
		return (struct cell){ .kind = match->key.name ? CELL_TEXT : CELL_ABSENT,
				      .text = match->label,
				      .label = match->label };
	}
	if (key == KEY_IMAGE && row_key->image == NO_FILE)
		return (struct cell){ .kind = CELL_ABSENT, .label = "-" };

	const struct matched_file *file =
		&diff->files.items[key == KEY_IMAGE ? row_key->image : row_key->application];
	return (struct cell){ .kind = CELL_TEXT, .text = file->path, .label = file->label };
}

static double growth(double before, double after)
{
	return before > 0 ? 100 * (after - before) / before : (double)NAN;
}

struct diff_metrics comparison_metrics(const struct comparison *comparison,
				       const struct change *change)
{
	const struct gaps *gaps = comparison->diff->gaps;
	const struct weight *totals = comparison->table.total.weights;
	double before = weight_percent(change->weights[SIDE_BEFORE], totals[SIDE_BEFORE]);
	double after = weight_percent(change->weights[SIDE_AFTER], totals[SIDE_AFTER]);
	double old_cost = gaps_estimate_cost(&gaps[SIDE_BEFORE], change->weights[SIDE_BEFORE]);
	double new_cost = gaps_estimate_cost(&gaps[SIDE_AFTER], change->weights[SIDE_AFTER]);

	return (struct diff_metrics){
		.shares = { before, after },
		.share_points = after - before,
		.share_change_pct = growth(before, after),
		.cost = new_cost - old_cost,
		.cost_change_pct = growth(old_cost, new_cost),
	};
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_NOISE] = "noise",	   [VERDICT_GREW] = "grew",
		[VERDICT_SHRANK] = "shrank",	   [VERDICT_UNMATCHED] = "unmatched",
		[VERDICT_UNCERTAIN] = "uncertain",
	};
	return names[verdict];
}
