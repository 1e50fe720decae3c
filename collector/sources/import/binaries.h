// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds local files for an imported recording's mappings. A file gives names only if it proves to
 * be the recorded one, by its build id or else by its inode and age, or if the user vouches for it.
 */
#pragma once

#include "collector/sources/import/record_clock.h"
#include "collector/sources/import/text_key.h"
#include "libbase/string_pool.h"
#include "libmaps/image_cache.h"
#include "libmaps/kernel/recorded.h"

struct vouched_binary {
	char *path;	      /* real and absolute */
	const char *as_given; /* not owned */
	struct image *image;
	bool is_used;
};

struct found_binary {
	struct found_key {
		text_key path;
		struct file_identity file;
	} key;
	uint64_t first_mapped; /* on the recording's clock; 0 if that was before it began */
	bool was_searched;
	struct image *image; /* NULL if there is none */
	string_id text;	     /* the local path if it is another, or the reason why there is none */
};

/* Starts as all zeroes. Set the first five members before the first search. */
struct binaries {
	uint64_t recorded_at; /* since 1970; a file that changed later is not the recorded one */
	struct record_clock clock;
	uint64_t first_sample; /* times on that clock, or 0 */
	uint64_t last_sample;
	struct recorded_kernel *kernel;

	VECTOR(struct vouched_binary) vouched;
	TABLE(struct found_key, struct found_binary) found;
	struct string_pool texts;
};

void binaries_deinit(struct binaries *binaries);

/* Takes the argument of --binary. It stands for the mappings with its build id or base name. */
MUST_CHECK struct error *binaries_vouch(struct binaries *binaries, const char *path);

/* The file that the user gave for a recorded path, or NULL. `id` may have size 0. */
struct vouched_binary *binaries_vouched_for(struct binaries *binaries, const char *path,
					    const struct build_id *id);

/* Call it for each mapping, before the pipeline sees it. `time` is 0 if it is not known. */
MUST_CHECK struct error *binaries_note_mapping(struct binaries *binaries,
					       const struct mmap_event *report, uint64_t time);

/* For a pipeline. `binaries` must stay in place. */
struct image_finder binaries_finder(struct binaries *binaries);
