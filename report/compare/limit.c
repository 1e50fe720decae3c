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
					  comparison->table.total.weights[SIDE_BEFORE]);
	if (cost <= 0)
		return 0;
	return total > 0 ? 100 * cost / total : (double)INFINITY;
}

/* What the change is estimated to add to the total cost before, in percent. */
static double added_percent(const struct comparison *comparison, const struct change *change)
{
	return percent_of_before(comparison, comparison_metrics(comparison, change).cost);
}

static bool has_gaps(const struct comparison *comparison)
{
	const struct gaps *gaps = comparison->diff->gaps;
	return gaps[SIDE_BEFORE].cause || gaps[SIDE_AFTER].cause;
}

static enum finding examine(const struct comparison *comparison, const struct change *change,
			    double limit)
{
	bool is_over = added_percent(comparison, change) > limit;

	if (is_over && change->verdict == VERDICT_GREW)
		return FINDING_CERTAIN;
	if (!has_gaps(comparison) && change->truncation == TRUNCATION_NO_EFFECT)
		return FINDING_NONE;
	if (change == &comparison->table.total)
		is_over = percent_of_before(comparison, change->max_growth) > limit;
	else
		is_over &= change->verdict == VERDICT_UNCERTAIN;
	return is_over ? FINDING_POSSIBLE : FINDING_NONE;
}

/* Such as "parse in app", and in a tree "parse in app, called by main,". */
static void describe_row(const struct comparison *comparison, uint32_t row, struct buffer *out)
{
	const struct key_list *keys = comparison_keys(comparison);
	uint32_t parent = comparison_row(comparison, row)->key.parent;

	for (size_t i = keys->count; i--;) {
		struct cell cell = comparison_cell(comparison, row, keys->items[i]);
		if (keys->items[i] != KEY_IMAGE || cell.text || keys->count == 1)
			buffer_printf(out, "%s%s", out->bytes.count ? " in " : "", cell.label);
	}
	if (!parent)
		return;

	enum key named_by = key_list_has(keys, KEY_SYMBOL) ? KEY_SYMBOL : KEY_FUNCTION;
	buffer_printf(out, ", %s %s,", comparison->view->is_inverted ? "calling" : "called by",
		      comparison_cell(comparison, parent - 1, named_by).label);
}

static struct error *report_row(const struct comparison *comparison, uint32_t row,
				enum finding finding)
{
	const char *kind = finding == FINDING_CERTAIN ? "regression" : "possible regression";
	double added = added_percent(comparison, comparison_change(comparison, row));
	AUTO_BUFFER struct buffer name = { 0 };

	describe_row(comparison, row, &name);
	TRY(buffer_check(&name));
	if (isinf(added))
		message("%s: %s is new", kind, buffer_text(&name));
	else
		message("%s: %s adds %.1f%% to the total cost", kind, buffer_text(&name), added);
	return NULL;
}

/*
 * In a tree, a regression shows in every row of its path. Only the innermost function is reported:
 * the last of those rows, or in an inverted tree the first.
 */
static struct error *report_rows(const struct comparison *comparison, double limit,
				 enum finding *worst)
{
	size_t count = comparison->table.rows.count;
	AUTO_FREE enum finding *findings = calloc(count + 1, sizeof(*findings));
	AUTO_FREE bool *is_implied = calloc(count + 1, sizeof(*is_implied));
	TRY_ALLOC(findings && is_implied);

	for (uint32_t index = 0; index < count; index++) {
		const struct diff_row *row = comparison_row(comparison, index);
		if (row->is_selected)
			findings[index] =
				examine(comparison, comparison_change(comparison, index), limit);
		if (!row->key.parent)
			continue;

		uint32_t parent = row->key.parent - 1;
		uint32_t callee = comparison->view->is_inverted ? parent : index;
		uint32_t caller = comparison->view->is_inverted ? index : parent;
		is_implied[caller] |= findings[callee] >= findings[caller];
	}
	for (uint32_t index = 0; index < count; index++) {
		if (findings[index] != FINDING_NONE && !is_implied[index])
			TRY(report_row(comparison, index, findings[index]));
		*worst = MAX(*worst, findings[index]);
	}
	return NULL;
}

static struct error *explain_uncertainty(const struct comparison *comparison, double limit)
{
	if (!has_gaps(comparison))
		return error_hint(error_new("cannot tell whether --fail-above=%g is exceeded (the "
					    "sides differ in their incomplete stacks)",
					    limit),
				  "compare with --symbols, which does not depend on callers");

	const struct gaps *gaps = comparison->diff->gaps;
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
	enum finding of_total = examine(comparison, &comparison->table.total, percent);
	enum finding worst = of_total;

	TRY(report_rows(comparison, percent, &worst));
	if (of_total == FINDING_CERTAIN && comparison->table.total.weights[SIDE_BEFORE].samples)
		message("regression: the total cost grew by %.1f%%",
			added_percent(comparison, &comparison->table.total));

	if (worst == FINDING_CERTAIN)
		return error_new("a significant regression exceeds --fail-above=%g", percent);
	return worst == FINDING_POSSIBLE ? explain_uncertainty(comparison, percent) : NULL;
}
