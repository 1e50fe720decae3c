// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds local files for an imported recording's mappings. A file is used for symbols only if it
 * matches the recording, by its build id or else by its inode and ctime, or if the user names it
 * with --binary.
 */
#pragma once

#include "collector/sources/import/record_clock.h"
#include "collector/sources/import/text_key.h"
#include "libbase/string_pool.h"
#include "libmaps/image_cache.h"
#include "libmaps/kernel/recorded.h"

/* A file that the user named with --binary. */
struct user_binary {
	char *path;	      /* real and absolute */
	const char *as_given; /* not owned */
	struct image *image;
	bool is_used;
};

struct found_binary {
	struct found_key {
		text_key path;
		struct file_identity file;
		struct file_offset in_member; /* of a mapping; 0 to find the whole file */
	} key;
	uint64_t first_mapped; /* on the recording's clock; 0 if that was before it began */
	bool was_searched;
	struct image *image; /* NULL if there is none */
	string_id text;	     /* the local path if it differs, or why there is no image */
};

/* All zeroes is empty. */
struct binaries {
	/* What the source has learned about the recording. It must be there before any lookup. */
	uint64_t recorded_at; /* wall-clock time; a file that changed later does not match */
	struct record_clock clock;
	uint64_t first_sample; /* times on that clock, or 0 */
	uint64_t last_sample;
	struct recorded_kernel *kernel;

	VECTOR(struct user_binary) user_binaries;
	TABLE(struct found_key, struct found_binary) found;
	struct string_pool texts;
	struct loader *loader; /* NULL until it is needed */
};

void binaries_deinit(struct binaries *binaries);

/* Adds the file of a --binary option. It is used for mappings with its build id or base name. */
MUST_CHECK struct error *binaries_add_user_binary(struct binaries *binaries, const char *path);

/* The file that the user gave for a recorded path, or NULL. `id` may have size 0. */
struct user_binary *binaries_find_user_binary(struct binaries *binaries, const char *path,
					      const struct build_id *id);

/* Call it for each mapping, before the pipeline sees it. `time` is 0 if it is not known. */
MUST_CHECK struct error *binaries_note_mapping(struct binaries *binaries,
					       const struct mmap_event *map, uint64_t time);

/* Returns the image finder for a pipeline. `binaries` must not be moved afterwards. */
struct image_finder binaries_finder(struct binaries *binaries);
