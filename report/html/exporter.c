// SPDX-License-Identifier: GPL-3.0-or-later
#include <math.h>

#include "report/compare/comparison.h"
#include "report/html/payload.h"

static struct error *export_html(const struct export_job *job, struct output *output)
{
	AUTO_BUFFER struct buffer payload = { 0 };
	struct json json = json_writer(&payload, JSON_COMPACT);
	CLEANUP(html_stacks_deinit) struct html_stacks stacks = { 0 };

	TRY(html_stacks_build(&stacks, job->data));
	TRY(html_put_payload(&json, NULL, job, &stacks));
	return html_put_page(&payload, output);
}

static void write_gaps(struct json *json, const struct gaps *gaps)
{
	json_begin_object(json, "gaps");
	json_write_raw(json, "lost", "%.17g", gaps->lost);
	json_write_raw(json, "missed", "%.17g", gaps->missed);
	json_write_raw(json, "kept", "%.17g", gaps->kept);
	if (isfinite(gaps->max_unplaced))
		json_write_raw(json, "maxUnplaced", "%.17g", gaps->max_unplaced);
	json_write_raw(json, "sampleCost", "%.17g", gaps->sample_cost);
	json_end_object(json);
}

static struct error *write_side(struct json *json, const struct export_diff_job *diff_job,
				enum side side, struct html_stacks *stacks)
{
	struct profile_diff *diff = diff_job->diff;
	struct diff_side *own = &diff->sides[side];
	struct export_job job = { &own->data, &own->warnings,
				  .omits_source = diff_job->omits_source,
				  .is_inverted = diff_job->is_inverted };

	TRY(html_stacks_build(stacks, &own->data));
	json_begin_object(json, NULL);
	TRY(html_put_payload(json, "stored", &job, stacks));
	TRY(profile_diff_match_functions(diff, side));
	json_write_string(json, "directory", selection_directory(own->data.selection));
	write_gaps(json, &diff->gaps[side]);
	json_begin_array(json, "matchIds");
	FOR_EACH(id, &own->matches)
		json_write_u64(json, NULL, *id);
	json_end_array(json);
	json_end_object(json);
	return NULL;
}

/* Writes the parts of the report's test that do not depend on what the reader selects. */
static struct error *write_test(struct json *json, struct profile_diff *diff,
				const struct calltree *const trees[SIDES])
{
	const struct view view = { .kind = VIEW_DIFF,
				   .compared = VIEW_INCLUSIVE,
				   .levels = { { { KEY_IMAGE, KEY_SYMBOL }, 2 } },
				   .depth = 1 };
	CLEANUP(comparison_deinit) struct comparison comparison = { 0 };
	TRY(comparison_build_from_trees(&comparison, diff, &view, trees));

	json_write_raw(json, "falseMarkRate", "%g", FALSE_MARK_RATE);
	json_write_u64(json, "minPathSamples", MIN_TESTED_PATH_SAMPLES);
	json_write_raw(json, "lowestRatio", "%.17g", comparison.tolerance.lowest);
	json_write_raw(json, "highestRatio", "%.17g", comparison.tolerance.highest);
	json_write_string(json, "totalVerdict", verdict_name(comparison.table.total.verdict));
	json_begin_array(json, "unmatchedIds");
	for (uint32_t row = 0; row < comparison.table.rows.count; row++) {
		if (comparison_change(&comparison, row)->verdict == VERDICT_UNMATCHED)
			json_write_u64(json, NULL, comparison_row(&comparison, row)->key.symbol);
	}
	json_end_array(json);
	return NULL;
}

/* The page gets both profiles and which of their functions match, and overlays them. */
static struct error *export_html_diff(const struct export_diff_job *job, struct output *output)
{
	AUTO_BUFFER struct buffer payload = { 0 };
	struct json json = json_writer(&payload, JSON_COMPACT);
	CLEANUP(html_stacks_deinit) struct html_stacks before = { 0 };
	CLEANUP(html_stacks_deinit) struct html_stacks after = { 0 };
	const struct calltree *trees[SIDES] = { &before.tree, &after.tree };

	json_begin_object(&json, NULL);
	json_begin_array(&json, "sides");
	TRY(write_side(&json, job, SIDE_BEFORE, &before));
	TRY(write_side(&json, job, SIDE_AFTER, &after));
	json_end_array(&json);
	TRY(write_test(&json, job->diff, trees));
	json_end_object(&json);
	return html_put_page(&payload, output);
}

const struct exporter html_exporter = {
	.write = export_html,
	.write_diff = export_html_diff,
	.scope = SCOPE_STACK,
	.has_timeline = true,
	.can_invert = true,
	.marks_changes = true,
	.shows_source = true,
};
