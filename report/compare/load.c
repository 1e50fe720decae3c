// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/load.h"

#include <inttypes.h>

#include "libbase/message.h"
#include "report/compare/select.h"

/* An adjustment of the cost that is smaller than this gets no note of its own. */
#define MIN_NOTED_SCALE 1.01

static struct error *identify_builds(struct pair *pair, enum side side)
{
	struct pair_side *own = &pair->sides[side];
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
		TRY(string_pool_add(&pair->texts, buffer_text(&text),
				    &own->builds[table_index(&profile->images, image)]));
	}
	return NULL;
}

static struct error *report_caveats(struct pair *pair, enum side side)
{
	struct pair_side *own = &pair->sides[side];
	const struct gaps *gaps = &pair->gaps[side];

	TRY(caveats_gather(&own->caveats, &own->data));
	if (own->mismatch)
		TRY(pair_add_note(pair, side, "%s, so the cost of this side is 0",
				  own->mismatch->message));
	if (gaps_scale(gaps) >= MIN_NOTED_SCALE)
		TRY(pair_add_note(pair, side,
				  "costs are multiplied by %.2f to include the lost and missed "
				  "samples, so the cost of any one row is an estimate",
				  gaps_scale(gaps)));
	FOR_EACH(line, &own->caveats.lines.strings)
		message("%s: %s", side_name(side), line->text);
	return NULL;
}

/* Text that was imported without periods has 1 for each, which no clock can have. */
static struct error *check_periods(const struct pair *pair)
{
	for (enum side side = 0; side < SIDES; side++) {
		if (event_is_clock(pair_event_name(pair, side)) &&
		    pair->gaps[side].sample_cost <= 1 && pair->gaps[!side].sample_cost > 1)
			return error_hint(
				error_new(
					"%s: the samples have no periods, so their cost is unknown",
					side_name(side)),
				"import the perf.data file, or text with the field 'period'");
	}
	return NULL;
}

struct error *pair_load(struct pair *pair, const struct selection *before,
			const struct selection *after)
{
	TRY(sides_select(pair, before, after));
	for (enum side side = 0; side < SIDES; side++) {
		const struct pair_side *own = &pair->sides[side];
		pair->gaps[side] = gaps_find(&own->data, own->event, &pair->sides[!side].data);
		TRY(report_caveats(pair, side));
		TRY(identify_builds(pair, side));
	}
	return check_periods(pair);
}
