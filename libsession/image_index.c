// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/image_index.h"

void image_index_deinit(struct image_index *index)
{
	table_deinit(&index->entries);
}

/*
 * Returns the image's entry, whose id is 0 if it is new, or NULL if memory runs out. An image with
 * no symbols hash matches the first file that has its build id.
 */
static struct indexed_image *intern(struct image_index *index, const struct profile *profile,
				    struct profile_image image)
{
	uint32_t symbols_hash = image.symbols_hash;
	image.symbols_hash = image.language = image.cause = image.ada_units = 0;

	struct indexed_image *first = table_intern(&index->entries, &image);
	uint32_t first_hash = first ? profile->images.items[first->id].symbols_hash : 0;
	if (symbols_hashes_match(first_hash, symbols_hash))
		return first;
	image.symbols_hash = symbols_hash;
	return table_intern(&index->entries, &image);
}

/* Other sessions may have been read into the same profile. */
static struct error *index_new_images(struct image_index *index, const struct profile *profile)
{
	for (image_id id = index->last_indexed + 1; id < profile->images.count; id++) {
		struct indexed_image *entry = intern(index, profile, profile->images.items[id]);
		TRY_ALLOC(entry);
		if (!entry->id)
			entry->id = id;
		index->last_indexed = id;
	}
	return NULL;
}

struct error *image_index_define(struct image_index *index, struct profile *profile,
				 struct profile_image image, image_id *id)
{
	if (image.cause == CAUSE_NONE)
		image.cause = cause_of_legacy_sentence(profile_text(profile, image.problem));

	TRY(index_new_images(index, profile));
	struct indexed_image *entry = intern(index, profile, image);
	TRY_ALLOC(entry);
	if (!entry->id) {
		TRY_ALLOC(table_append(&profile->images, &image));
		entry->id = index->last_indexed = profile->images.count - 1;
	}
	*id = entry->id;
	profile_image_complete(&profile->images.items[*id], &image);
	return NULL;
}
