// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The second level of the image cache: one image for each version of a file, however many processes
 * and load addresses lead to it. Copies of one build are separate images that share their parsed
 * content. All zeroes is an empty cache.
 */
#pragma once

#include "libbase/table.h"
#include "libimage/loader/loader.h"
#include "libmaps/mmap_event.h"

/* Identifies a process's root directory. All zeroes if that is not known. */
struct fs_root_id {
	uint64_t mount_namespace;
	uint64_t device;
	uint64_t inode;
};

/* A file as a mapping record names it. */
struct file_key {
	uint64_t path_hash;
	struct file_identity file;
};

struct cached_image {
	/* The key includes the root, because the search for a debug file depends on it. */
	struct image_key {
		struct file_key file;
		struct fs_root_id root;
		struct file_offset member_start; /* 0 for a whole file */
	} key;
	struct image *image;
	uint64_t last_use;   /* a value of image_cache.uses */
	uint64_t idle_since; /* when a trim first found it unmapped, or 0 */
};

/*
 * How a file was mapped last. If the same process maps it again, its root need not be looked up,
 * and at the same offset, neither need the member.
 */
struct last_mapper {
	struct file_key key;
	struct fs_root_id root;
	uint32_t pid;
	struct file_offset offset;
	struct file_offset member_start;
	struct searched_pages searched;
};

/* For imported recordings: replaces the search for mapped files through /proc. */
struct image_finder {
	/* As image_cache_open(). It may set *local_path, if the file is not at the reported one. */
	struct error *(*find)(void *context, const struct mmap_event *event, struct image **image,
			      const char **local_path);
	void *context;
	struct loader **loader; /* the finder's, so that there is one helper; *loader may be NULL */
};

struct image_cache {
	struct image_finder finder; /* may be all zeroes */
	bool wants_unwind_tables;   /* set it if stacks will be unwound */

	struct loader *loader; /* NULL until it is needed */
	TABLE(struct image_key, struct cached_image) images;
	TABLE(struct file_key, struct last_mapper) mappers;
	uint64_t uses;
	struct fs_root_id own_root;
	struct image *own_vdso;
	struct image *compat_vdso;
};

void image_cache_deinit(struct image_cache *cache);

/*
 * Finds the image of exactly the file or member that was mapped, and gives the caller a reference.
 * Call it soon after the mapping is made, while the process is still alive. An error's message is a
 * clause that says why there are no symbols. A cache hit costs one system call.
 */
MUST_CHECK struct error *image_cache_open(struct image_cache *cache, const struct mmap_event *event,
					  struct map_origin origin, struct image **image);

/* The same for a process's vDSO. */
MUST_CHECK struct error *image_cache_open_vdso(struct image_cache *cache,
					       const struct mmap_event *event,
					       struct map_origin origin, struct image **image);

/* Starts loading the image, unless that has been done. */
MUST_CHECK struct error *image_cache_request(struct image_cache *cache, struct image *image);

/* Hands finished loads to their images. It never blocks. */
MUST_CHECK struct error *image_cache_poll(struct image_cache *cache);

/* Requests the image, and blocks until it is loaded. */
MUST_CHECK struct error *image_cache_wait(struct image_cache *cache, struct image *image);

/* Blocks until the image has its segments, which takes less time than a load. */
MUST_CHECK struct error *image_cache_identify(struct image_cache *cache, struct image *image);

/* As loader_read_build_id(). */
MUST_CHECK struct error *image_cache_read_build_id(struct image_cache *cache, struct image *image,
						   struct build_id *id);

/*
 * Evicts the images that are no longer mapped. The most recently used few stay for a while, in case
 * their programs run again. `now` is on CLOCK_MONOTONIC.
 */
void image_cache_trim(struct image_cache *cache, uint64_t now);
