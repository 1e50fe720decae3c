// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/pair.h"

#include "report/platform/stable_name.h"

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
