// SPDX-License-Identifier: GPL-3.0-or-later
/* The labels of images and applications, which must tell apart all that a profile has. */
#include <inttypes.h>
#include <stdio.h>

#include "libbase/text.h"
#include "report/names/names.h"

/* A name such as "kworker/0:1" is no path, and has no shorter form. */
static const char *shorten(const char *path)
{
	return path[0] == '/' ? text_base_name(path) : path;
}

struct base_names {
	struct string_pool texts;
	TABLE(string_id, struct base_name) owners;
};

struct base_name {
	string_id text;
	string_id first_path;
};

static void base_names_deinit(struct base_names *seen)
{
	string_pool_deinit(&seen->texts);
	table_deinit(&seen->owners);
}

static struct error *note_path(struct names *names, struct base_names *seen, string_id path)
{
	string_id text;
	TRY(string_pool_add(&seen->texts, shorten(profile_text(names->profile, path)), &text));
	struct base_name *owner = table_intern(&seen->owners, &text);
	TRY_ALLOC(owner);

	if (!owner->first_path)
		owner->first_path = path;
	else if (owner->first_path != path)
		names->shares_base_name[path] = names->shares_base_name[owner->first_path] = true;
	return NULL;
}

static bool shares_build_id(const struct profile *profile, const struct profile_image *image)
{
	FOR_EACH(other, &profile->images) {
		if (other->path == image->path && other->build_id == image->build_id &&
		    other->symbols_hash != image->symbols_hash)
			return true;
	}
	return false;
}

static struct error *add_build(struct names *names, const struct profile_image *image,
			       struct image_name *name)
{
	AUTO_BUFFER struct buffer text = { 0 };
	char variant[sizeof("-01234567")] = "";
	if (image->symbols_hash && shares_build_id(names->profile, image))
		snprintf(variant, sizeof(variant), "-%08" PRIx32, image->symbols_hash);
	if (image->build_id)
		buffer_printf(&text, "%s%s", profile_text(names->profile, image->build_id),
			      variant);
	else
		buffer_printf(&text, "%016" PRIx64, image->content_hash);
	TRY(names_intern_label(names, &text, &name->build));

	buffer_clear(&text);
	buffer_printf(&text, "%s@%.8s%s", name->label, name->build, variant);
	return names_intern_label(names, &text, &name->label);
}

static struct error *join_images(struct names *names)
{
	const struct profile *profile = names->profile;
	AUTO_FREE bool *is_interpreted = calloc(profile->images.count, sizeof(bool));
	TRY_ALLOC(is_interpreted);
	FOR_EACH_DEFINED(frame, &profile->frames)
		is_interpreted[frame->image] |= frame_is_interpreted(frame);

	image_id first = 0;
	for (image_id id = 1; id < profile->images.count; id++) {
		bool joins = is_interpreted[id] && profile->images.items[id].kind == IMAGE_JIT;
		if (joins && first)
			names->images[first].is_shared = true;
		else if (joins)
			first = id;
		names->images[id].joined = joins ? first : id;
	}
	return NULL;
}

static bool is_shown_apart(const struct names *names, image_id id, enum image_kind kind)
{
	return names->profile->images.items[id].kind == kind &&
	       (!names->style.joins_loads || names->images[id].joined == id);
}

static struct error *add_owners(struct names *names, enum image_kind kind)
{
	const struct profile *profile = names->profile;
	size_t count = 0;
	for (image_id id = 0; id < profile->images.count; id++)
		count += is_shown_apart(names, id, kind);

	for (image_id id = 0; count > 1 && id < profile->images.count; id++) {
		struct image_name *name = &names->images[id];
		uint32_t pid = profile->images.items[id].pid;
		if (!is_shown_apart(names, id, kind) || !pid ||
		    (name->is_shared && names->style.joins_loads))
			continue;
		AUTO_BUFFER struct buffer text = { 0 };
		buffer_printf(&text, "%s@%" PRIu32, name->label, pid);
		TRY(names_intern_label(names, &text, &name->label));
		name->owner = pid;
	}
	return NULL;
}

static struct error *name_images(struct names *names)
{
	const struct profile *profile = names->profile;
	AUTO_FREE uint32_t *files_at_path =
		calloc(string_pool_count(&profile->strings), sizeof(uint32_t));
	TRY_ALLOC(files_at_path);
	FOR_EACH(image, &profile->images)
		files_at_path[image->path] += image->kind == IMAGE_FILE;

	FOR_EACH(image, &profile->images) {
		struct image_name *name = &names->images[table_index(&profile->images, image)];
		name->label = names_path_label(names, image->path);
		if (files_at_path[image->path] > 1 && (image->build_id || image->content_hash))
			TRY(add_build(names, image, name));
	}
	TRY(join_images(names));
	if (!names->style.shows_owners)
		return NULL;
	TRY(add_owners(names, IMAGE_JIT));
	return add_owners(names, IMAGE_ANON);
}

struct error *names_init_images(struct names *names)
{
	const struct profile *profile = names->profile;

	CLEANUP(base_names_deinit) struct base_names images = { 0 };
	FOR_EACH_DEFINED(image, &profile->images)
		TRY(note_path(names, &images, image->path));
	CLEANUP(base_names_deinit) struct base_names applications = { 0 };
	FOR_EACH_DEFINED(task, &profile->tasks)
		TRY(note_path(names, &applications, task->application));
	return name_images(names);
}

const char *names_path(const struct names *names, string_id path)
{
	return path ? profile_text(names->profile, path) : UNKNOWN_NAME;
}

const char *names_path_label(const struct names *names, string_id path)
{
	const char *whole = names_path(names, path);
	return names->style.long_paths || names->shares_base_name[path] ? whole : shorten(whole);
}
