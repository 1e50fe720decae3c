// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/significance.h"
#include "report/html/payload.h"

static struct error *export_html(const struct export_job *job, struct output *output)
{
	AUTO_BUFFER struct buffer payload = { 0 };
	struct json json = json_writer(&payload, JSON_COMPACT);

	TRY(html_put_payload(&json, NULL, job));
	return html_put_page(&payload, output);
}

static struct error *write_side(struct json *json, const struct export_diff_job *diff_job,
				enum side side)
{
	struct profile_diff *diff = diff_job->diff;
	struct diff_side *own = &diff->sides[side];
	/* The page shows only the later side's source. */
	struct export_job job = { &own->data, &own->warnings,
				  diff_job->omits_source || side == SIDE_BEFORE };

	json_begin_object(json, NULL);
	TRY(html_put_payload(json, "stored", &job));
	TRY(profile_diff_match_functions(diff, side));
	json_write_string(json, "event", profile_diff_event_name(diff, side));
	json_write_raw(json, "costScale", "%.6f", gaps_scale(&diff->gaps[side]));
	json_write_raw(json, "sampleCost", "%.6f", diff->gaps[side].sample_cost);
	json_begin_array(json, "matchIds");
	FOR_EACH(id, &own->matches)
		json_write_u64(json, NULL, *id);
	json_end_array(json);
	json_end_object(json);
	return NULL;
}

/* The page gets both profiles and which of their functions match, and overlays them. */
static struct error *export_html_diff(const struct export_diff_job *job, struct output *output)
{
	AUTO_BUFFER struct buffer payload = { 0 };
	struct json json = json_writer(&payload, JSON_COMPACT);

	json_begin_object(&json, NULL);
	json_begin_array(&json, "sides");
	TRY(write_side(&json, job, SIDE_BEFORE));
	TRY(write_side(&json, job, SIDE_AFTER));
	json_end_array(&json);
	json_begin_object(&json, "test");
	json_write_raw(&json, "minStatistic", "%.6f",
		       significance_threshold(job->diff->matches.count));
	json_write_raw(&json, "maxRatio", "%.6f", 1 + DRIFT_ALLOWANCE);
	json_end_object(&json);
	json_end_object(&json);
	TRY(buffer_check(&payload));
	return html_put_page(&payload, output);
}

const struct exporter html_exporter = {
	.write = export_html,
	.write_diff = export_html_diff,
	.scope = SCOPE_STACK,
	.shows_source = true,
};
