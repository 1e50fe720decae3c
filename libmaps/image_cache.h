// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The second level of the image cache: one image for each distinct content, however many paths,
 * processes and load addresses lead to it. All zeroes is an empty cache.
 */
#pragma once

#include "libbase/table.h"
#include "libmaps/mmap_event.h"

/* What a process takes for "/". All zeroes if that is not known. */
struct fs_root_id {
	uint64_t mount_namespace;
	uint64_t device;
	uint64_t inode;
};

/* A file as long as nobody writes to it, in one place: another may have its debug file. */
struct file_version {
	struct fs_root_id tree;
	uint64_t path_hash;
	uint64_t device;
	uint64_t inode;
	uint64_t size;
	uint64_t modified;
	uint64_t changed;
};

struct known_file {
	struct file_version version;
	struct image_identity identity;
};

/* A file as /proc/PID/maps shows it. Most processes map the same few libraries. */
struct listed_file {
	struct listed_key {
		uint64_t path_hash;
		uint64_t device;
		uint64_t inode;
	} key;
	struct image_identity identity;
};

struct cached_image {
	struct image_identity identity;
	struct image *image;
	uint64_t last_use;
	bool has_debug_file; /* false also if none has been sought */
};

/* For mappings made elsewhere or earlier: takes the place of all the ways through /proc. */
struct image_finder {
	/* As image_cache_open(). It may set *local_path, if the file is not at the reported one. */
	struct error *(*find)(void *context, const struct mmap_event *report, struct image **image,
			      const char **local_path);
	void *context;
};

struct image_cache {
	struct image_finder finder; /* may be all zeroes */
	TABLE(struct image_identity, struct cached_image) images;
	TABLE(struct file_version, struct known_file) files; /* spares reading a file twice */
	TABLE(struct listed_key, struct listed_file) listed; /* for one pass over /proc */
	bool wants_rules;				     /* set it if stacks will be unwound */
	uint64_t uses;
	struct fs_root_id own_tree;
	struct image *own_vdso;
	struct image *compat_vdso;
};

void image_cache_deinit(struct image_cache *cache);

/*
 * Finds the image of the very file that was mapped, and holds it for the caller. Call it soon after
 * the mapping is made, while the process still lives. The message of a failure is a clause that
 * says why there are no names.
 */
MUST_CHECK struct error *image_cache_open(struct image_cache *cache,
					  const struct mmap_event *report, struct map_origin origin,
					  struct image **image);

/* The same for a process's vDSO. */
MUST_CHECK struct error *image_cache_open_vdso(struct image_cache *cache,
					       const struct mmap_event *report,
					       struct map_origin origin, struct image **image);

/* Starts loading the image, unless that has been done. */
MUST_CHECK struct error *image_cache_request(struct image_cache *cache, struct image *image);

/* Takes in the loads that have finished. It never blocks. */
MUST_CHECK struct error *image_cache_poll(struct image_cache *cache);

/* Requests the image, and blocks until it is loaded. */
MUST_CHECK struct error *image_cache_wait(struct image_cache *cache, struct image *image);

/* Of the images that nothing maps any more, keeps the latest few, since they tend to come back. */
void image_cache_trim(struct image_cache *cache);
