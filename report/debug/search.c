// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/search.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>

#include "report/debug/archive_layout.h"

static void close_walk(FTS **walk)
{
	if (*walk)
		fts_close(*walk);
}

static struct error *list_files(struct file_search *search, const char *directory)
{
	char *const tops[] = { (char *)directory, NULL };
	CLEANUP(close_walk)
	FTS *walk = fts_open(tops, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	if (!walk)
		return error_errno(errno, "cannot search %s", directory);

	for (const FTSENT *entry; (entry = fts_read(walk));) {
		string_id id;
		if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
			TRY(string_pool_add(&search->files, entry->fts_path, &id));
	}
	return NULL;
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

void file_search_put_shelf(struct buffer *path, const struct profile *profile, image_id image)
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
