// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/pair.h"

#include <inttypes.h>

#include "libbase/message.h"
#include "report/compare/files.h"
#include "report/compare/stable_name.h"

static const struct profile_event *event_of(const struct pair *pair, enum side side)
{
	return &pair->sides[side].data.profile.events.items[pair->sides[side].event];
}

const char *pair_event_name(const struct pair *pair, enum side side)
{
	return profile_text(&pair->sides[side].data.profile, event_of(pair, side)->key.name);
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

static struct error *load_side(struct pair *pair, enum side side, const struct selection *selection)
{
	struct pair_side *own = &pair->sides[side];

	TRY(dataset_load(&own->data, selection));
	if (!own->data.counts.count)
		return dataset_explain_emptiness(&own->data);

	own->event = own->data.counts.items[0]->site.event;
	FOR_EACH(count, &own->data.counts) {
		if ((*count)->site.event != own->event)
			return error_remedy(
				error_new("there are several events, and a comparison takes one"),
				"choose one outside the braces, such as event:%s",
				pair_event_name(pair, side));
	}
	TRY(caveats_gather(&own->caveats, &own->data));
	FOR_EACH(line, &own->caveats.lines.strings)
		message("%s: %s", side_name(side), line->text);
	return identify_builds(pair, side);
}

static struct error *check_events(const struct pair *pair)
{
	const struct profile_event *before = event_of(pair, SIDE_BEFORE);
	const struct profile_event *after = event_of(pair, SIDE_AFTER);
	const char *name = pair_event_name(pair, SIDE_BEFORE);
	const char *other = pair_event_name(pair, SIDE_AFTER);
	struct error *err = NULL;

	if (strcmp(name, other) != 0)
		err = error_new("cannot compare unlike events, %s and %s", name, other);
	else if (before->unit_mask != after->unit_mask)
		err = error_new("cannot compare unlike events: %s has two unit masks", name);
	else if (before->flags != after->flags)
		err = error_new("cannot compare unlike events: only one side sampled %s in %s code",
				name,
				(before->flags ^ after->flags) & EVENT_KERNEL ? "kernel" : "user");
	return error_remedy(err, "record both sides with the same --events");
}

struct error *pair_load(struct pair *pair, const struct selection *before,
			const struct selection *after)
{
	TRY(error_context(load_side(pair, SIDE_BEFORE, before), "in the first braces"));
	TRY(error_context(load_side(pair, SIDE_AFTER, after), "in the second braces"));
	TRY(check_events(pair));
	return files_match(pair);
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
		caveats_deinit(&own->caveats);
		dataset_deinit(&own->data);
	}
	vector_deinit(&pair->files);
	table_deinit(&pair->routines);
	string_pool_deinit(&pair->texts);
}
