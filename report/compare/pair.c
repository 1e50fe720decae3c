// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/pair.h"

#include <inttypes.h>

#include "libbase/message.h"
#include "report/compare/select.h"
#include "report/compare/stable_name.h"

/* An adjustment of the cost that is smaller than this gets no note of its own. */
#define MIN_NOTED_SCALE 1.01

const struct profile_event *pair_event(const struct pair *pair, enum side side)
{
	return &pair->sides[side].data.profile.events.items[pair->sides[side].event];
}

const char *pair_event_name(const struct pair *pair, enum side side)
{
	return profile_text(&pair->sides[side].data.profile, pair_event(pair, side)->key.name);
}

static struct error *keep_text(struct pair *pair, struct buffer *text, string_id *id)
{
	TRY(buffer_check(text));
	return string_pool_add(&pair->texts, buffer_text(text), id);
}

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
		TRY(keep_text(pair, &text, &own->builds[table_index(&profile->images, image)]));
	}
	return NULL;
}

struct error *pair_add_note(struct pair *pair, enum side side, const char *format, ...)
{
	AUTO_BUFFER struct buffer note = { 0 };
	va_list args;
	va_start(args, format);
	buffer_vprintf(&note, format, args);
	va_end(args);

	string_id id;
	TRY(string_pool_add(&pair->sides[side].caveats.lines, buffer_text(&note), &id));
	return buffer_check(&note);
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

static bool has_build(const struct pair_side *side, string_id build)
{
	for (image_id image = 0; image < side->data.profile.images.count; image++) {
		if (side->builds[image] == build)
			return true;
	}
	return false;
}

static struct error *match_function(struct pair *pair, enum side side,
				    const struct function *function)
{
	struct pair_side *own = &pair->sides[side];
	image_id image = function->key.image;
	struct paired_key key = {
		.file = own->files[own->data.profile.images.items[image].path],
	};

	if (function->key.kind == FUNCTION_TRUNCATED) {
		key.kind = FUNCTION_TRUNCATED;
	} else if (function->raw_name) {
		AUTO_BUFFER struct buffer name = { 0 };
		stable_name_put(&name, function->label);
		TRY(keep_text(pair, &name, &key.name));
	} else {
		key.build = own->builds[image];
		key.start = function->key.start;
	}

	struct paired_routine *routine = table_intern(&pair->routines, &key);
	TRY_ALLOC(routine);
	routine->label = key.name ? string_pool_text(&pair->texts, key.name) : function->label;
	routine->is_unmatchable = key.build && !has_build(&pair->sides[!side], key.build);
	return vector_push(&own->routines, table_index(&pair->routines, routine));
}

struct error *pair_match_functions(struct pair *pair, enum side side)
{
	const struct pair_side *own = &pair->sides[side];

	while (own->routines.count < own->data.names.functions.count)
		TRY(match_function(pair, side,
				   &own->data.names.functions.items[own->routines.count]));
	return NULL;
}

void pair_deinit(struct pair *pair)
{
	for (enum side side = 0; side < SIDES; side++) {
		struct pair_side *own = &pair->sides[side];
		vector_deinit(&own->routines);
		free(own->builds);
		free(own->files);
		error_destroy(own->mismatch);
		caveats_deinit(&own->caveats);
		dataset_deinit(&own->data);
	}
	vector_deinit(&pair->files);
	table_deinit(&pair->routines);
	string_pool_deinit(&pair->texts);
}
