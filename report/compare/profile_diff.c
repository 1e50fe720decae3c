// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/profile_diff.h"

#include "libbase/text.h"
#include "report/names/mangling.h"
#include "report/platform/stable_name.h"

const struct profile_event *profile_diff_event(const struct profile_diff *diff, enum side side)
{
	return &diff->sides[side].data.profile.events.items[diff->sides[side].event];
}

const char *profile_diff_event_name(const struct profile_diff *diff, enum side side)
{
	return profile_text(&diff->sides[side].data.profile,
			    profile_diff_event(diff, side)->key.name);
}

static struct error *keep_text(struct profile_diff *diff, struct buffer *text, string_id *id)
{
	TRY(buffer_check(text));
	return string_pool_add(&diff->texts, buffer_text(text), id);
}

static bool has_build(const struct diff_side *side, string_id build)
{
	for (image_id image = 0; image < side->data.profile.images.count; image++) {
		if (side->builds[image] == build)
			return true;
	}
	return false;
}

/*
 * Whether an Ada name is demangled depends on what its session stored, and overloads share their
 * demangled name. So these match by the name in the binary.
 */
static bool is_demangled_ada(const struct profile *profile, const struct function *function)
{
	struct mangled_name mangled;
	const char *units =
		profile_text(profile, profile->images.items[function->key.image].ada_units);
	return *units && function->raw_name &&
	       mangling_recognize(function->raw_name, units, &mangled) &&
	       mangled.mangling == MANGLING_GNAT;
}

static struct error *find_portable_name(struct profile_diff *diff, const struct function *function,
					struct portable_name **name)
{
	const char *file = function->label + strlen(function->bare_name) + 1;
	AUTO_BUFFER struct buffer text = { 0 };
	buffer_printf(&text, "%s:%s", function->bare_name, text_base_name(file));

	string_id id;
	TRY(keep_text(diff, &text, &id));
	TRY_ALLOC(*name = table_intern(&diff->portable_names, &id));
	return NULL;
}

struct error *profile_diff_shorten_names(struct profile_diff *diff, enum side side)
{
	struct names *names = &diff->sides[side].data.names;

	for (frame_id frame = 1; frame < names->profile->frames.count; frame++) {
		if (!frame_is_interpreted(&names->profile->frames.items[frame]))
			continue;
		function_id id;
		TRY(names_resolve_symbol(names, frame, &id));
		const struct function *function = names_function(names, id);
		if (!function->bare_name)
			continue;

		struct portable_name *name;
		TRY(find_portable_name(diff, function, &name));
		name->is_ambiguous |=
			name->labels[side] && strcmp(name->labels[side], function->label) != 0;
		name->labels[side] = function->label;
	}
	return NULL;
}

/* A name that holds a path must still match after the program has moved to another directory. */
static struct error *ignore_directory(struct profile_diff *diff, const struct function *function,
				      string_id *key)
{
	struct portable_name *name;
	TRY(find_portable_name(diff, function, &name));
	*key = name->is_ambiguous ? *key : name->text;
	return NULL;
}

static struct error *match_function(struct profile_diff *diff, enum side side,
				    const struct function *function)
{
	struct diff_side *own = &diff->sides[side];
	image_id image = function->key.image;
	struct match_key key = {
		.file = own->files[own->data.profile.images.items[image].path],
	};
	bool is_ada = is_demangled_ada(&own->data.profile, function);
	string_id label = 0;

	if (function->key.kind == FUNCTION_TRUNCATED) {
		key.kind = FUNCTION_TRUNCATED;
	} else if (function->raw_name) {
		AUTO_BUFFER struct buffer name = { 0 };
		stable_name_put(&name, function->label);
		TRY(keep_text(diff, &name, &label));
		buffer_clear(&name);
		stable_name_put(&name, is_ada ? function->raw_name : function->label);
		TRY(keep_text(diff, &name, &key.name));
		if (function->bare_name)
			TRY(ignore_directory(diff, function, &key.name));
	} else {
		key.build = own->builds[image];
		key.start = function->key.start;
	}

	struct matched_function *match = table_intern(&diff->matches, &key);
	TRY_ALLOC(match);
	match->label = label ? string_pool_text(&diff->texts, label) : function->label;
	match->is_unmatchable = key.build && !has_build(&diff->sides[!side], key.build);
	return vector_push(&own->matches, table_index(&diff->matches, match));
}

struct error *profile_diff_match_functions(struct profile_diff *diff, enum side side)
{
	const struct diff_side *own = &diff->sides[side];

	while (own->matches.count < own->data.names.functions.count)
		TRY(match_function(diff, side,
				   &own->data.names.functions.items[own->matches.count]));
	return NULL;
}

void profile_diff_deinit(struct profile_diff *diff)
{
	for (enum side side = 0; side < SIDES; side++) {
		struct diff_side *own = &diff->sides[side];
		vector_deinit(&own->matches);
		free(own->builds);
		free(own->files);
		error_destroy(own->mismatch);
		warnings_deinit(&own->warnings);
		dataset_deinit(&own->data);
	}
	vector_deinit(&diff->files);
	table_deinit(&diff->portable_names);
	table_deinit(&diff->matches);
	string_pool_deinit(&diff->texts);
}
