// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/load.h"

#include <inttypes.h>

#include "libbase/message.h"
#include "report/compare/select.h"

/* An adjustment of the cost that is smaller than this gets no note of its own. */
#define MIN_NOTED_SCALE 1.01

static struct error *identify_builds(struct profile_diff *diff, enum side side)
{
	struct diff_side *own = &diff->sides[side];
	const struct profile *profile = &own->data.profile;
	AUTO_BUFFER struct buffer text = { 0 };

	own->builds = calloc(profile->images.count, sizeof(string_id));
	TRY_ALLOC(own->builds);
	FOR_EACH(image, &profile->images) {
		bool is_unknown =
			image->kind == IMAGE_FILE && !image->build_id && !image->content_hash;
		buffer_clear(&text);
		buffer_printf(&text, "%" PRIu32 " %s %" PRIx64 " %s", image->kind,
			      profile_text(profile, image->build_id), image->content_hash,
			      is_unknown ? side_name(side) : "");
		TRY(buffer_check(&text));
		TRY(string_pool_add(&diff->texts, buffer_text(&text),
				    &own->builds[table_index(&profile->images, image)]));
	}
	return NULL;
}

static bool captures_differ(const struct profile_diff *diff)
{
	const char *before = dataset_capture(&diff->sides[SIDE_BEFORE].data);
	const char *after = dataset_capture(&diff->sides[SIDE_AFTER].data);
	return before && after && strcmp(before, after) != 0;
}

static struct error *report_warnings(struct profile_diff *diff, enum side side)
{
	struct diff_side *own = &diff->sides[side];
	const struct gaps *gaps = &diff->gaps[side];

	TRY(warnings_gather(&own->warnings, &own->data));
	if (own->mismatch)
		TRY(warnings_add(&own->warnings, "%s, so the cost of %s is 0",
				 own->mismatch->message,
				 own->data.counts.count ? "those functions" : "this side"));
	if (side == SIDE_AFTER && profile_diff_is_wall(diff) && captures_differ(diff))
		TRY(warnings_add(&own->warnings,
				 "the sides differ in their --capture, so time may seem "
				 "to move between " NO_STACK_NAME " and real stacks"));
	if (gaps_scale(gaps) >= MIN_NOTED_SCALE)
		TRY(warnings_add(&own->warnings,
				 "costs are multiplied by %.2f to include the lost and missed "
				 "samples, so the cost of any one row is an estimate",
				 gaps_scale(gaps)));
	FOR_EACH(line, &own->warnings.lines.strings)
		message("%s: %s", side_name(side), line->text);
	return NULL;
}

/* Text imported without periods gets a period of 1, which is impossible for a clock event. */
static struct error *check_periods(const struct profile_diff *diff)
{
	for (enum side side = 0; side < SIDES; side++) {
		if (event_is_clock(profile_diff_event_name(diff, side)) &&
		    diff->gaps[side].sample_cost <= 1 && diff->gaps[!side].sample_cost > 1)
			return error_hint(
				error_new(
					"%s: the samples have no periods, so their cost is unknown",
					side_name(side)),
				"import the perf.data file, or text with the field 'period'");
	}
	return NULL;
}

struct error *profile_diff_load(struct profile_diff *diff, const struct selection *before,
				const struct selection *after)
{
	TRY(sides_select(diff, before, after));
	for (enum side side = 0; side < SIDES; side++) {
		const struct diff_side *own = &diff->sides[side];
		diff->gaps[side] = gaps_find(&own->data, own->event, &diff->sides[!side].data);
		TRY(report_warnings(diff, side));
		TRY(identify_builds(diff, side));
		TRY(profile_diff_shorten_names(diff, side));
	}
	return check_periods(diff);
}
