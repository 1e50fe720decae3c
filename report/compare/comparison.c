// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/comparison.h"

#include <math.h>

static struct error *find_subject(const struct comparison *comparison, struct pair *pair,
				  enum side side, const struct sample_key *site,
				  struct row_subject *subject)
{
	struct pair_side *own = &pair->sides[side];
	const struct key_list *keys = &comparison->keys;
	uint32_t values[KEY_KINDS] = { 0 };

	TRY(key_values(&own->data, keys, site, values));
	TRY(pair_match_functions(pair, side));
	if (key_list_has(keys, KEY_APPLICATION))
		subject->application = own->files[values[KEY_APPLICATION]];
	if (key_list_has(keys, KEY_IMAGE))
		subject->image = own->files[own->data.profile.images.items[values[KEY_IMAGE]].path];
	if (key_list_has(keys, KEY_SYMBOL))
		subject->routine = own->routines.items[values[KEY_SYMBOL]];
	return NULL;
}

static struct error *add_side(struct comparison *comparison, struct pair *pair, enum side side)
{
	FOR_EACH(count, &pair->sides[side].data.counts) {
		struct row_subject key = { 0 };
		TRY(find_subject(comparison, pair, side, &(*count)->site, &key));
		const struct row_subject *subject = table_intern(&comparison->subjects, &key);
		TRY_ALLOC(subject);

		uint32_t row = table_index(&comparison->subjects, subject);
		if (row == comparison->changes.count)
			TRY(vector_push(&comparison->changes, (struct change){ 0 }));
		struct change *change = &comparison->changes.items[row];
		if (key_list_has(&comparison->keys, KEY_SYMBOL) &&
		    pair->routines.items[key.routine].is_unmatchable)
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

/* Where only one side's build is stripped, the functions that it cannot name are not new or gone.
 */
static struct error *mark_named_on_one_side(struct comparison *comparison)
{
	const struct pair *pair = comparison->pair;
	AUTO_FREE struct name_coverage *images = calloc(pair->files.count, sizeof(*images));
	TRY_ALLOC(images);

	for (uint32_t row = 0; row < comparison->changes.count; row++) {
		const struct change *change = &comparison->changes.items[row];
		match_id routine = comparison->subjects.items[row].routine;
		struct name_coverage *image = &images[pair->routines.items[routine].key.file];
		uint64_t *sums =
			change->verdict == VERDICT_UNMATCHED ? image->unmatched : image->named;
		for (enum side side = 0; side < SIDES; side++)
			sums[side] += change->weights[side].samples;
	}
	for (uint32_t row = 0; row < comparison->changes.count; row++) {
		struct change *change = &comparison->changes.items[row];
		match_id routine = comparison->subjects.items[row].routine;
		const struct name_coverage *image = &images[pair->routines.items[routine].key.file];
		for (enum side side = 0; side < SIDES; side++) {
			if (!change->weights[side].samples && is_stripped_on(image, side) &&
			    image->named[!side] > image->unmatched[!side])
				change->verdict = VERDICT_UNMATCHED;
		}
	}
	return NULL;
}

/* The heaviest after comes first, as in OProfile; then the heaviest before, and then by name. */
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

struct error *comparison_build(struct comparison *comparison, struct pair *pair,
			       const struct view *view)
{
	const struct key_list *keys = &view->levels[0];
	double threshold = view->threshold;

	comparison->pair = pair;
	comparison->keys = *keys;
	TRY(add_side(comparison, pair, SIDE_BEFORE));
	TRY(add_side(comparison, pair, SIDE_AFTER));
	if (key_list_has(keys, KEY_SYMBOL))
		TRY(mark_named_on_one_side(comparison));
	TRY(noise_judge(comparison->changes.items, comparison->changes.count, &comparison->total,
			pair->gaps));

	for (uint32_t row = 0; row < comparison->changes.count; row++) {
		struct figures figures =
			comparison_figures(comparison, &comparison->changes.items[row]);
		if (fmax(figures.shares[SIDE_BEFORE], figures.shares[SIDE_AFTER]) >= threshold)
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
	table_deinit(&comparison->subjects);
}

struct cell comparison_cell(const struct comparison *comparison, uint32_t row, enum key key)
{
	const struct pair *pair = comparison->pair;
	const struct row_subject *subject = &comparison->subjects.items[row];

	if (key == KEY_SYMBOL) {
		const struct paired_routine *routine = &pair->routines.items[subject->routine];
		return (struct cell){ .kind = routine->key.name ? CELL_TEXT : CELL_ABSENT,
				      .text = routine->label,
				      .label = routine->label };
	}
	const struct matched_file *file =
		&pair->files.items[key == KEY_IMAGE ? subject->image : subject->application];
	return (struct cell){ .kind = CELL_TEXT, .text = file->path, .label = file->label };
}

static double growth(double before, double after)
{
	return before > 0 ? 100 * (after - before) / before : (double)NAN;
}

struct figures comparison_figures(const struct comparison *comparison, const struct change *change)
{
	const struct gaps *gaps = comparison->pair->gaps;
	const struct weight *wholes = comparison->total.weights;
	double before = weight_percent(change->weights[SIDE_BEFORE], wholes[SIDE_BEFORE]);
	double after = weight_percent(change->weights[SIDE_AFTER], wholes[SIDE_AFTER]);
	double old_cost = gaps_estimate_cost(&gaps[SIDE_BEFORE], change->weights[SIDE_BEFORE]);
	double new_cost = gaps_estimate_cost(&gaps[SIDE_AFTER], change->weights[SIDE_AFTER]);

	return (struct figures){
		.shares = { before, after },
		.share_points = after - before,
		.share_ratio = growth(before, after),
		.cost = new_cost - old_cost,
		.cost_ratio = growth(old_cost, new_cost),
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
