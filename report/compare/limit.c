// SPDX-License-Identifier: GPL-3.0-or-later
/* Implements --fail-above. The check also fails if missing samples make its result uncertain. */
#include <math.h>

#include "libbase/message.h"
#include "report/compare/comparison.h"

/* In order of increasing severity. */
enum finding {
	FINDING_NONE,
	FINDING_POSSIBLE,
	FINDING_CERTAIN,
};

/* Returns `cost` as a percentage of the earlier total, or INFINITY if that total is 0. */
static double percent_of_before(const struct comparison *comparison, double cost)
{
	double total = gaps_estimate_cost(&comparison->diff->gaps[SIDE_BEFORE],
					  comparison->total.weights[SIDE_BEFORE]);
	if (cost <= 0)
		return 0;
	return total > 0 ? 100 * cost / total : (double)INFINITY;
}

/* What the change is estimated to add to the total cost before, in percent. */
static double added_percent(const struct comparison *comparison, const struct change *change)
{
	return percent_of_before(comparison, comparison_metrics(comparison, change).cost);
}

static enum finding examine(const struct comparison *comparison, const struct change *change,
			    double limit)
{
	const struct gaps *gaps = comparison->diff->gaps;
	bool is_over = added_percent(comparison, change) > limit;

	if (is_over && change->verdict == VERDICT_GREW)
		return FINDING_CERTAIN;
	if (!gaps[SIDE_BEFORE].cause && !gaps[SIDE_AFTER].cause)
		return FINDING_NONE;
	if (change == &comparison->total)
		is_over = percent_of_before(comparison, change->max_growth) > limit;
	else
		is_over &= change->verdict == VERDICT_UNCERTAIN;
	return is_over ? FINDING_POSSIBLE : FINDING_NONE;
}

static struct error *report_row(const struct comparison *comparison, uint32_t row,
				enum finding finding)
{
	const struct key_list *keys = &comparison->keys;
	const char *kind = finding == FINDING_CERTAIN ? "regression" : "possible regression";
	double added = added_percent(comparison, &comparison->changes.items[row]);
	AUTO_BUFFER struct buffer name = { 0 };

	for (size_t i = keys->count; i--;)
		buffer_printf(&name, "%s%s", comparison_cell(comparison, row, keys->items[i]).label,
			      i ? " in " : "");
	TRY(buffer_check(&name));
	if (isinf(added))
		message("%s: %s is new", kind, buffer_text(&name));
	else
		message("%s: %s adds %.1f%% to the total cost", kind, buffer_text(&name), added);
	return NULL;
}

static struct error *explain_uncertainty(const struct gaps gaps[SIDES], double limit)
{
	double missing[SIDES];
	for (enum side side = 0; side < SIDES; side++)
		missing[side] =
			(gaps[side].max_unplaced + gaps[side].missed) * gaps[side].sample_cost;
	enum side worse = missing[SIDE_BEFORE] > missing[SIDE_AFTER] ? SIDE_BEFORE : SIDE_AFTER;

	return error_hint(error_new("cannot tell whether --fail-above=%g is exceeded (%s: %s)",
				    limit, side_name(worse), gaps[worse].cause),
			  "compare recordings that lack fewer samples");
}

struct error *comparison_check(const struct comparison *comparison, double percent)
{
	enum finding of_total = examine(comparison, &comparison->total, percent);
	enum finding worst = of_total;

	for (uint32_t row = 0; row < comparison->changes.count; row++) {
		enum finding finding =
			examine(comparison, &comparison->changes.items[row], percent);
		if (finding != FINDING_NONE)
			TRY(report_row(comparison, row, finding));
		worst = MAX(worst, finding);
	}
	if (of_total == FINDING_CERTAIN && comparison->total.weights[SIDE_BEFORE].samples)
		message("regression: the total cost grew by %.1f%%",
			added_percent(comparison, &comparison->total));

	if (worst == FINDING_CERTAIN)
		return error_new("a significant regression exceeds --fail-above=%g", percent);
	return worst == FINDING_POSSIBLE ? explain_uncertainty(comparison->diff->gaps, percent)
					 : NULL;
}
