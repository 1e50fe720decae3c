// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/search.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libbase/tree_walk.h"
#include "report/debug/archive_layout.h"

struct file_lister {
	struct string_pool *files;
	const char *top;
};

static struct error *add_file(void *context, const struct tree_entry *entry)
{
	const struct file_lister *lister = context;
	if (entry->is_directory)
		return NULL;

	AUTO_BUFFER struct buffer path = { 0 };
	buffer_printf(&path, "%s%s%s", lister->top, text_ends_with(lister->top, "/") ? "" : "/",
		      entry->path);
	const char *text = buffer_text(&path);
	TRY(buffer_check(&path));
	string_id id;
	return string_pool_add(lister->files, text, &id);
}

/* An entry of the image path may also name a single file. */
static struct error *list_files(struct file_search *search, const char *path)
{
	string_id id;
	AUTO_CLOSE int top = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (top < 0)
		return string_pool_add(&search->files, path, &id);
	return tree_walk(top, TREE_WALK_ANY_DEPTH, add_file,
			 &(struct file_lister){ &search->files, path });
}

struct error *file_search_init(struct file_search *search, const struct string_pool *image_path)
{
	if (search->archive)
		TRY(vector_push(&search->trees, search->archive));
	FOR_EACH(directory, &image_path->strings) {
		TRY(vector_push(&search->trees, directory->text));
		TRY(list_files(search, directory->text));
	}
	return vector_push(&search->trees, NULL);
}

void file_search_deinit(struct file_search *search)
{
	vector_deinit(&search->trees);
	string_pool_deinit(&search->files);
}

void file_search_put_build_dir(struct buffer *path, const struct profile *profile, image_id image)
{
	const struct profile_image *recorded = &profile->images.items[image];
	const char *build_id = profile_text(profile, recorded->build_id);

	/* A session may come from anyone, so its build ids may be anything. */
	int digits = (int)MIN(strspn(build_id, "0123456789abcdef"), NAME_MAX / 2);
	buffer_printf(path, ARCHIVE_IMAGES "/%.*s", digits, build_id);
	if (!digits)
		buffer_printf(path, "%016" PRIx64, recorded->content_hash);
	buffer_printf(path, "-%" PRIu64, recorded->size);
	if (recorded->symbols_hash)
		buffer_printf(path, "-%08" PRIx32, recorded->symbols_hash);
}
