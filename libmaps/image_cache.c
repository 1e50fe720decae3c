// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/image_cache.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/descriptors.h"
#include "libmaps/mapped_file.h"
#include "libmaps/procfs.h"

#define IDLE_MAX_IMAGES 128
#define IDLE_MAX_BYTES (12 * MIB)
#define MAX_KNOWN_FILES 8192
#define VDSO_MAX_BYTES MIB

void image_cache_deinit(struct image_cache *cache)
{
	FOR_EACH(cached, &cache->images)
		image_unref(cached->image);
	image_unref(TAKE(cache->own_vdso));
	image_unref(TAKE(cache->compat_vdso));
	table_deinit(&cache->images);
	table_deinit(&cache->files);
	table_deinit(&cache->listed);
}

static struct image *use(struct image_cache *cache, struct cached_image *cached)
{
	cached->last_use = ++cache->uses;
	return image_ref(cached->image);
}

static struct error *load_at_once(const struct image_cache *cache, struct image *image)
{
	TRY(image_load(image));
	if (cache->wants_rules)
		return image_load_rules(image);
	image_close_file(image);
	return NULL;
}

static void drop(struct image_cache *cache, struct cached_image cached)
{
	table_remove(&cache->images, &cached.identity);
	image_unref(cached.image);
}

static void drop_all_idle(struct image_cache *cache)
{
	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = cache->images.count; index--;) {
		if (!image_is_shared(cache->images.items[index].image))
			drop(cache, cache->images.items[index]);
	}
}

static struct fs_root_id tree_of(uint32_t tid)
{
	char path[PROCFS_PATH_SIZE];
	struct stat mounts;
	struct stat root;
	if (stat(procfs_path(path, tid, "ns/mnt"), &mounts) < 0 ||
	    stat(procfs_path(path, tid, "root"), &root) < 0)
		return (struct fs_root_id){ 0 };
	return (struct fs_root_id){ mounts.st_ino, root.st_dev, root.st_ino };
}

static bool is_container(struct image_cache *cache, const struct fs_root_id *tree)
{
	if (!cache->own_tree.inode)
		cache->own_tree = tree_of((uint32_t)getpid());
	return tree->inode && memcmp(tree, &cache->own_tree, sizeof(*tree)) != 0;
}

/* Caches `fresh`, unless an image of the same content is there and will give as many names. */
static struct error *offer(struct image_cache *cache, struct image *fresh, bool in_container,
			   struct image **image)
{
	struct cached_image *cached = table_find(&cache->images, image_identity(fresh));
	bool is_wanted = !cached || image_was_overwritten(cached->image);

	bool has_debug_file = false;
	if (is_wanted ? in_container : !cached->has_debug_file)
		TRY(error_ignore_unless_oom(image_probe_debug_file(fresh, &has_debug_file)));
	/* A container's files go out of reach when it ends, maybe before its first sample. */
	if (has_debug_file && in_container)
		TRY(load_at_once(cache, fresh));

	if (is_wanted || has_debug_file) {
		cached = table_intern(&cache->images, image_identity(fresh));
		TRY_ALLOC(cached);
		image_unref(cached->image);
		cached->image = image_ref(fresh);
		cached->has_debug_file = has_debug_file;
	}
	*image = use(cache, cached);
	return NULL;
}

static struct error *image_of_file(struct image_cache *cache, struct mapped_file *file,
				   const char *path, uint32_t tid, struct image **image)
{
	const struct file_version version = {
		.tree = tree_of(tid),
		.path_hash = XXH3_64bits(path, strlen(path)),
		.device = file->status.st_dev,
		.inode = file->status.st_ino,
		.size = (uint64_t)file->status.st_size,
		.modified = clock_nanoseconds(file->status.st_mtim),
		.changed = clock_nanoseconds(file->status.st_ctim),
	};
	struct known_file *known = table_find(&cache->files, &version);
	struct cached_image *cached = known ? table_find(&cache->images, &known->identity) : NULL;
	if (cached && !image_was_overwritten(cached->image)) {
		*image = use(cache, cached);
		return NULL;
	}

	if (descriptor_is_in_reserve(file->handle))
		drop_all_idle(cache);
	struct stat status;
	int fd = file_reopen_regular(file->handle, &status);
	if (fd < 0)
		return error_errno(errno, "it could not be read");
	bool must_close = descriptor_is_in_reserve(fd);

	char root[PROCFS_PATH_SIZE];
	struct image_origin origin = { path, procfs_path(root, tid, "root") };
	struct image *fresh;
	TRY(image_create(fd, origin, &fresh));
	known = table_intern(&cache->files, &version);
	if (known)
		known->identity = *image_identity(fresh);
	struct error *err = offer(cache, fresh, is_container(cache, &version.tree), image);
	if (!err && must_close && *image == fresh) {
		err = load_at_once(cache, fresh);
		image_close_file(fresh);
		if (err)
			image_unref(TAKE(*image));
	}
	image_unref(fresh);
	return err;
}

/*
 * Names are usually read at the first sample. A file that was just built or copied may well be
 * overwritten by then, whereas package managers put a new file in the old one's place.
 */
static bool may_soon_be_overwritten(const char *path, const struct stat *status)
{
	const uint64_t day = SECOND * 24 * 60 * 60;
	return clock_nanoseconds(status->st_ctim) + day > clock_now(CLOCK_REALTIME) &&
	       !text_starts_with(path, "/usr/") && !text_starts_with(path, "/lib");
}

static bool has_build_id(const struct image *image, const struct build_id *id)
{
	return memcmp(&image_identity(image)->build_id, id, sizeof(*id)) == 0;
}

static struct error *open_by_route(struct image_cache *cache, const struct mmap_event *report,
				   struct map_origin origin, enum file_route route,
				   struct image **image)
{
	CLEANUP(mapped_file_deinit) struct mapped_file file;
	TRY(mapped_file_find(&file, report, origin, route));

	struct image *found = NULL;
	TRY(image_of_file(cache, &file, report->path, origin.tid, &found));

	struct error *err = NULL;
	if (report->file.build_id.size && !has_build_id(found, &report->file.build_id))
		err = mapped_file_replaced();
	else if (origin.time && may_soon_be_overwritten(report->path, &file.status))
		err = load_at_once(cache, found);
	if (err)
		image_unref(found);
	else
		*image = found;
	return err;
}

static struct error *open_by_any_route(struct image_cache *cache, const struct mmap_event *report,
				       struct map_origin origin, struct image **image)
{
	struct error *reason = NULL;

	for (enum file_route route = 0; route < FILE_ROUTES; route++) {
		struct error *err = open_by_route(cache, report, origin, route, image);
		if (!err || err->kind == ERROR_NO_MEMORY) {
			error_destroy(reason);
			return err;
		}
		if (descriptors_ran_out(err->errnum)) {
			error_destroy(reason);
			error_destroy(err);
			return mapped_file_no_descriptors();
		}
		/* A fault in a file that was reached says more than a failure to reach one. */
		reason = reason && !reason->errnum ? error_first(reason, err)
						   : error_first(err, reason);
	}
	return reason;
}

struct error *image_cache_open(struct image_cache *cache, const struct mmap_event *report,
			       struct map_origin origin, struct image **image)
{
	/* Once time moves on, an inode may stand for other content. */
	if (origin.time || !report->file.inode) {
		table_deinit(&cache->listed);
		return open_by_any_route(cache, report, origin, image);
	}

	const struct listed_key key = { XXH3_64bits(report->path, strlen(report->path)),
					report->file.device, report->file.inode };
	struct listed_file *listed = table_find(&cache->listed, &key);
	struct cached_image *cached = listed ? table_find(&cache->images, &listed->identity) : NULL;
	if (cached) {
		*image = use(cache, cached);
		return NULL;
	}

	TRY(open_by_any_route(cache, report, origin, image));
	listed = table_intern(&cache->listed, &key);
	if (listed)
		listed->identity = *image_identity(*image);
	return NULL;
}

static struct error *copy_vdso(const struct mmap_event *report, uint32_t tid, struct image **image)
{
	size_t size = (size_t)MIN(report->end.value - report->start.value, VDSO_MAX_BYTES);
	AUTO_FREE void *bytes = malloc(size);
	TRY_ALLOC(bytes);
	if (!procfs_read_memory(tid, report->start, bytes, size))
		return error_new("it could not be read from the process, which had ended or may "
				 "not be traced");
	return image_create_from_memory(bytes, size, image);
}

struct error *image_cache_open_vdso(struct image_cache *cache, const struct mmap_event *report,
				    struct map_origin origin, struct image **image)
{
	/* A 32-bit process on a 64-bit kernel gets a vDSO of its own kind. */
	bool is_compat = sizeof(void *) > sizeof(uint32_t) && report->end.value <= UINT32_MAX;
	struct image **kept = is_compat ? &cache->compat_vdso : &cache->own_vdso;

	if (!*kept)
		TRY(is_compat ? copy_vdso(report, origin.tid, kept) : image_create_own_vdso(kept));
	*image = image_ref(*kept);
	return NULL;
}

struct error *image_cache_request(struct image_cache *cache, struct image *image)
{
	return load_at_once(cache, image);
}

struct error *image_cache_poll(struct image_cache *cache)
{
	(void)cache;
	return NULL;
}

struct error *image_cache_wait(struct image_cache *cache, struct image *image)
{
	return image_cache_request(cache, image);
}

/* Drops the idle image that was used longest ago, if the idle ones take too much. */
static bool drop_one(struct image_cache *cache)
{
	const struct cached_image *oldest = NULL;
	size_t count = 0;
	size_t bytes = 0;

	FOR_EACH(cached, &cache->images) {
		if (image_is_shared(cached->image))
			continue;
		count++;
		bytes += image_bytes(cached->image);
		if (!oldest || cached->last_use < oldest->last_use)
			oldest = cached;
	}
	if (!oldest || (count <= IDLE_MAX_IMAGES && bytes <= IDLE_MAX_BYTES))
		return false;

	drop(cache, *oldest);
	return true;
}

void image_cache_trim(struct image_cache *cache)
{
	while (drop_one(cache))
		continue;
	table_deinit(&cache->listed);
	if (cache->files.count > MAX_KNOWN_FILES)
		table_clear(&cache->files);
}
