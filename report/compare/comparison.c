// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/comparison.h"

#include <math.h>

static struct error *find_row_key(const struct comparison *comparison, struct profile_diff *diff,
				  enum side side, const struct sample_key *site,
				  struct diff_key *row_key)
{
	struct diff_side *own = &diff->sides[side];
	const struct key_list *keys = &comparison->keys;
	uint32_t values[KEY_KINDS] = { 0 };

	TRY(key_values(&own->data, keys, site, values));
	TRY(profile_diff_match_functions(diff, side));
	row_key->state = values[KEY_STATE];
	if (key_list_has(keys, KEY_APPLICATION))
		row_key->application = own->files[values[KEY_APPLICATION]];
	if (key_list_has(keys, KEY_IMAGE))
		row_key->image = own->files[own->data.profile.images.items[values[KEY_IMAGE]].path];
	if (key_list_has(keys, KEY_SYMBOL))
		row_key->symbol = own->matches.items[values[KEY_SYMBOL]];
	if (key_list_has(keys, KEY_FUNCTION))
		row_key->function = own->matches.items[values[KEY_FUNCTION]];
	return NULL;
}

/* The function that decides whether a row can be matched. An unnamed symbol cannot. */
static const struct matched_function *function_of(const struct comparison *comparison, uint32_t row)
{
	const struct diff_key *key = &comparison->row_keys.items[row];
	bool has_symbol = key_list_has(&comparison->keys, KEY_SYMBOL);
	return &comparison->diff->matches.items[has_symbol ? key->symbol : key->function];
}

static struct error *add_side(struct comparison *comparison, struct profile_diff *diff,
			      enum side side)
{
	FOR_EACH(count, &diff->sides[side].data.counts) {
		struct diff_key key = { 0 };
		TRY(find_row_key(comparison, diff, side, &(*count)->site, &key));
		const struct diff_key *row_key = table_intern(&comparison->row_keys, &key);
		TRY_ALLOC(row_key);

		uint32_t row = table_index(&comparison->row_keys, row_key);
		if (row == comparison->changes.count)
			TRY(vector_push(&comparison->changes, (struct change){ 0 }));
		struct change *change = &comparison->changes.items[row];
		if (key_list_has_function(&comparison->keys) &&
		    function_of(comparison, row)->is_unmatchable)
			change->verdict = VERDICT_UNMATCHED;
		weight_add(&change->weights[side], (*count)->weight);
		weight_add(&comparison->total.weights[side], (*count)->weight);
	}
	return NULL;
}

/* The samples of one image on each side. */
struct name_coverage {
	uint64_t named[SIDES];
	uint64_t unmatched[SIDES];
};

static bool is_stripped_on(const struct name_coverage *image, enum side side)
{
	return image->unmatched[side] > image->named[side];
}

/*
 * If only one side's build is stripped, its unsymbolized functions would look new or removed. Marks
 * such rows as unmatched.
 */
static struct error *mark_named_on_one_side(struct comparison *comparison)
{
	const struct profile_diff *diff = comparison->diff;
	AUTO_FREE struct name_coverage *images = calloc(diff->files.count, sizeof(*images));
	TRY_ALLOC(images);

	for (uint32_t row = 0; row < comparison->changes.count; row++) {
		const struct change *change = &comparison->changes.items[row];
		struct name_coverage *image = &images[function_of(comparison, row)->key.file];
		uint64_t *sums =
			change->verdict == VERDICT_UNMATCHED ? image->unmatched : image->named;
		for (enum side side = 0; side < SIDES; side++)
			sums[side] += change->weights[side].samples;
	}
	for (uint32_t row = 0; row < comparison->changes.count; row++) {
		struct change *change = &comparison->changes.items[row];
		const struct name_coverage *image = &images[function_of(comparison, row)->key.file];
		for (enum side side = 0; side < SIDES; side++) {
			if (!change->weights[side].samples && is_stripped_on(image, side) &&
			    image->named[!side] > image->unmatched[!side])
				change->verdict = VERDICT_UNMATCHED;
		}
	}
	return NULL;
}

/* Sorts by descending weight after, as OProfile does, then by weight before, then by name. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct comparison *comparison = context;
	uint32_t a = *(const uint32_t *)left;
	uint32_t b = *(const uint32_t *)right;
	const struct weight *of_a = comparison->changes.items[a].weights;
	const struct weight *of_b = comparison->changes.items[b].weights;

	int order = weight_compare(of_b[SIDE_AFTER], of_a[SIDE_AFTER]);
	if (!order)
		order = weight_compare(of_b[SIDE_BEFORE], of_a[SIDE_BEFORE]);
	FOR_EACH(key, &comparison->keys) {
		if (!order)
			order = strcmp(comparison_cell(comparison, a, *key).label,
				       comparison_cell(comparison, b, *key).label);
	}
	return order ? order : COMPARE(a, b);
}

struct error *comparison_build(struct comparison *comparison, struct profile_diff *diff,
			       const struct view *view)
{
	const struct key_list *keys = &view->levels[0];
	double threshold = view->threshold;

	comparison->diff = diff;
	comparison->keys = *keys;
	TRY(add_side(comparison, diff, SIDE_BEFORE));
	TRY(add_side(comparison, diff, SIDE_AFTER));
	if (key_list_has_function(keys))
		TRY(mark_named_on_one_side(comparison));
	TRY(test_significance(comparison->changes.items, comparison->changes.count,
			      &comparison->total, diff->gaps));

	for (uint32_t row = 0; row < comparison->changes.count; row++) {
		struct diff_metrics metrics =
			comparison_metrics(comparison, &comparison->changes.items[row]);
		if (fmax(metrics.shares[SIDE_BEFORE], metrics.shares[SIDE_AFTER]) >= threshold)
			TRY(vector_push(&comparison->shown, row));
	}
	if (!comparison->shown.count)
		return error_hint(error_new("no row reaches %g%% on either side", threshold),
				  "lower --threshold, or leave it out");
	qsort_r(comparison->shown.items, comparison->shown.count, sizeof(uint32_t), compare_rows,
		comparison);
	return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
	vector_deinit(&comparison->shown);
	vector_deinit(&comparison->changes);
	table_deinit(&comparison->row_keys);
}

struct cell comparison_cell(const struct comparison *comparison, uint32_t row, enum key key)
{
	const struct profile_diff *diff = comparison->diff;
	const struct diff_key *row_key = &comparison->row_keys.items[row];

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
	const struct weight *totals = comparison->total.weights;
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
