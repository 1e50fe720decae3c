// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Loads images through the confined helper. Loads run on a few threads of the loader's own, so they
 * progress while the caller does other work, and one slow file delays no other. One user's copies
 * of a build share a block, and are parsed only as far as their identity.
 *
 * Call these functions from the thread that owns the images. A file that cannot be parsed is no
 * failure: its image becomes loaded, with a cause.
 */
#pragma once

#include "libimage/image.h"

#define LOADER_MAX_THREADS 4
#define PARSER_MAX_BYTES (2048 * MIB)
#define PARSER_TIMEOUT_SECONDS 60

/* All zeroes gives the defaults. */
struct loader_options {
	bool is_for_kernel; /* images must have `_text`: see image_kernel_text() */
	uint64_t max_memory;
	uint64_t timeout;
};

enum load_priority {
	LOAD_NOW,	    /* samples are waiting */
	LOAD_SOON,	    /* the file may be overwritten before its first sample */
	LOAD_IF_DEBUG_FILE, /* its root may vanish; without a debug file it can stay unloaded */
};

struct loader;

/* Starts neither a thread nor the helper. Destroying cancels all loads, and accepts NULL. */
MUST_CHECK struct error *loader_create(struct loader_options options, struct loader **loader);
void loader_destroy(struct loader *loader);

static inline void loader_destroy_indirect(struct loader **loader)
{
	loader_destroy(*loader);
}

#define AUTO_LOADER CLEANUP(loader_destroy_indirect)

/* Makes the loads that are requested from now on build unwind tables. */
void loader_want_unwind_tables(struct loader *loader);

/*
 * Starts loading the image, or raises the priority of its load. Returns at once, unless file
 * descriptors are short: then it waits as loader_wait() does.
 */
MUST_CHECK struct error *loader_request(struct loader *loader, struct image *image,
					enum load_priority priority);

/* Hands finished loads to their images. It never blocks. */
MUST_CHECK struct error *loader_poll(struct loader *loader);

/* Blocks until the image is loaded. It does not queue behind other loads. */
MUST_CHECK struct error *loader_wait(struct loader *loader, struct image *image);

/*
 * Blocks until the image has its identity and segments, without reading its functions. This does
 * fail, naming the cause, if the file is not a loadable ELF file.
 */
MUST_CHECK struct error *loader_identify(struct loader *loader, struct image *image);

/* Blocks until the headers have been read, which is quick for any file. The id may be empty. */
MUST_CHECK struct error *loader_read_build_id(struct loader *loader, struct image *image,
					      struct build_id *id);

/* Frees the blocks that no image uses any more. */
void loader_trim(struct loader *loader);
