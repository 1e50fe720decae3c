// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/match_files.h"

#include <ctype.h>

#include "libbase/text.h"

#define NO_MATCH UINT32_MAX

static bool have_same_path(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static bool have_same_base_name(const char *a, const char *b)
{
	return have_same_path(text_base_name(a), text_base_name(b));
}

/* Digits that a letter follows are part of a word, as in sha1sum. */
static const char *skip_version(const char *name)
{
	const char *end = name + strspn(name, "0123456789.");
	return end > name && end[-1] != '.' && isalpha((unsigned char)*end) ? name : end;
}

/*
 * Whether two names differ only in their numbers, as do libz.so.1.2 and libz.so.1.3.1, or the JIT
 * images of two processes.
 */
static bool differ_in_version(const char *a, const char *b)
{
	a = text_base_name(a);
	b = text_base_name(b);
	for (;; a++, b++) {
		a = skip_version(a);
		b = skip_version(b);
		if (!*a || *a != *b)
			return *a == *b;
	}
}

enum role {
	ROLE_PROGRAM,
	ROLE_IMAGE,
	ROLE_UNSELECTED, /* no selected samples, but it may match a file of the other side */
};

static struct error *note_file(struct profile_diff *diff, enum side side, string_id path,
			       enum role role)
{
	const struct names *names = &diff->sides[side].data.names;
	match_id *id = &diff->sides[side].files[path];

	if (*id == NO_MATCH) {
		struct matched_file file = { .path = names_path(names, path),
					     .label = names_path_label(names, path) };
		file.paths[side] = path;
		*id = (match_id)diff->files.count;
		TRY(vector_push(&diff->files, file));
	}
	diff->files.items[*id].is_on[side] |= role != ROLE_UNSELECTED;
	diff->files.items[*id].is_program |= role == ROLE_PROGRAM;
	return NULL;
}

static struct error *list_files(struct profile_diff *diff, enum side side)
{
	struct diff_side *own = &diff->sides[side];
	const struct profile *profile = &own->data.profile;
	size_t size = string_pool_count(&profile->strings) * sizeof(match_id);

	free(own->files);
	own->files = malloc(size);
	TRY_ALLOC(own->files);
	memset(own->files, 0xff, size);
	FOR_EACH(count, &own->data.counts)
		TRY(note_file(diff, side, profile->tasks.items[(*count)->site.task].application,
			      ROLE_PROGRAM));

	CLEANUP(used_set_deinit) struct used_set used = { 0 };
	TRY(dataset_find_used(&own->data, &used));
	for (image_id id = 0; id < profile->images.count; id++) {
		/* Image 0 is that of "[truncated]". */
		enum role role = !id || used.images[id] ? ROLE_IMAGE : ROLE_UNSELECTED;
		TRY(note_file(diff, side, profile->images.items[id].path, role));
	}
	return NULL;
}

static bool is_only_on(const struct matched_file *file, enum side side)
{
	return file->is_on[side] && !file->is_on[!side];
}

/* Merges the entry `before` into `after`, which leaves `before` unused. */
static void join(struct profile_diff *diff, struct matched_file *before, struct matched_file *after)
{
	after->is_on[SIDE_BEFORE] = true;
	before->is_on[SIDE_BEFORE] = false;
	diff->sides[SIDE_BEFORE].files[before->paths[SIDE_BEFORE]] =
		(match_id)(after - diff->files.items);
}

static void join_by_rule(struct profile_diff *diff, bool (*are_alike)(const char *, const char *))
{
	FOR_EACH(after, &diff->files) {
		FOR_EACH(before, &diff->files) {
			if (!is_only_on(after, SIDE_AFTER))
				break;
			if (is_only_on(before, SIDE_BEFORE) && are_alike(before->path, after->path))
				join(diff, before, after);
		}
	}
}

/* Returns NULL unless exactly one program of the side is left without a match. */
static struct matched_file *sole_unmatched_program(struct profile_diff *diff, enum side side)
{
	struct matched_file *found = NULL;
	FOR_EACH(file, &diff->files) {
		if (!file->is_program || !is_only_on(file, side))
			continue;
		if (found)
			return NULL;
		found = file;
	}
	return found;
}

struct error *files_match(struct profile_diff *diff)
{
	diff->files.count = 0;
	TRY(list_files(diff, SIDE_BEFORE));
	TRY(list_files(diff, SIDE_AFTER));
	join_by_rule(diff, have_same_path);
	join_by_rule(diff, have_same_base_name);
	join_by_rule(diff, differ_in_version);

	struct matched_file *before = sole_unmatched_program(diff, SIDE_BEFORE);
	struct matched_file *after = sole_unmatched_program(diff, SIDE_AFTER);
	if (before && after)
		join(diff, before, after);
	return NULL;
}
