// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/image_cache.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libimage/elf/build_id.h"
#include "libmaps/mapped_file.h"
#include "libmaps/procfs.h"
#include "libmaps/remote_memory.h"

#define IDLE_MAX_IMAGES 128
#define IDLE_MAX_BYTES (12 * MIB)
#define IDLE_MAX_SECONDS 60
#define MAX_KNOWN_FILES 8192
#define VDSO_MAX_BYTES MIB

void image_cache_deinit(struct image_cache *cache)
{
	loader_destroy(TAKE(cache->loader));
	FOR_EACH(cached, &cache->images)
		image_unref(cached->image);
	image_unref(TAKE(cache->own_vdso));
	image_unref(TAKE(cache->compat_vdso));
	table_deinit(&cache->images);
	table_deinit(&cache->mappers);
}

static struct loader **loader_slot(struct image_cache *cache)
{
	return cache->finder.loader ? cache->finder.loader : &cache->loader;
}

static struct error *get_loader(struct image_cache *cache, struct loader **loader)
{
	struct loader **slot = loader_slot(cache);
	if (!*slot)
		TRY(loader_create((struct loader_options){ 0 }, slot));
	if (cache->wants_unwind_tables)
		loader_want_unwind_tables(*slot);
	*loader = *slot;
	return NULL;
}

static struct error *request(struct image_cache *cache, struct image *image,
			     enum load_priority priority)
{
	struct loader *loader;
	TRY(get_loader(cache, &loader));
	return loader_request(loader, image, priority);
}

struct error *image_cache_request(struct image_cache *cache, struct image *image)
{
	return request(cache, image, LOAD_NOW);
}

struct error *image_cache_poll(struct image_cache *cache)
{
	return *loader_slot(cache) ? loader_poll(*loader_slot(cache)) : NULL;
}

struct error *image_cache_wait(struct image_cache *cache, struct image *image)
{
	struct loader *loader;
	TRY(get_loader(cache, &loader));
	return loader_wait(loader, image);
}

struct error *image_cache_identify(struct image_cache *cache, struct image *image)
{
	size_t count;
	image_segments(image, &count);
	if (count || image_is_loaded(image))
		return NULL;

	struct loader *loader;
	TRY(get_loader(cache, &loader));
	return loader_identify(loader, image);
}

struct error *image_cache_read_build_id(struct image_cache *cache, struct image *image,
					struct build_id *id)
{
	struct loader *loader;
	TRY(get_loader(cache, &loader));
	return loader_read_build_id(loader, image, id);
}

static struct image *use(struct image_cache *cache, struct cached_image *cached)
{
	cached->last_use = ++cache->uses;
	cached->idle_since = 0;
	return image_ref(cached->image);
}

static void drop(struct image_cache *cache, struct cached_image cached)
{
	table_remove(&cache->images, &cached.key);
	image_unref(cached.image);
}

/*
 * Drops the images that no process has mapped for `min_time`. That time counts from the first call
 * that found the image idle.
 */
static void drop_idle(struct image_cache *cache, uint64_t now, uint64_t min_time)
{
	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = cache->images.count; index--;) {
		struct cached_image *cached = &cache->images.items[index];
		if (image_is_shared(cached->image))
			continue;
		if (!cached->idle_since)
			cached->idle_since = now;
		if (now - cached->idle_since >= min_time)
			drop(cache, *cached);
	}
}

static struct fs_root_id root_of(uint32_t tid)
{
	char path[PROCFS_PATH_SIZE];
	struct stat mounts;
	struct stat root;
	if (stat(procfs_path(path, tid, "ns/mnt"), &mounts) < 0 ||
	    stat(procfs_path(path, tid, "root"), &root) < 0)
		return (struct fs_root_id){ 0 };
	return (struct fs_root_id){ mounts.st_ino, root.st_dev, root.st_ino };
}

static bool is_container(struct image_cache *cache, const struct fs_root_id *root)
{
	if (!cache->own_root.inode)
		cache->own_root = root_of((uint32_t)getpid());
	return root->inode && memcmp(root, &cache->own_root, sizeof(*root)) != 0;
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

/* Deleting a file sets its change time, but leaves its content. */
static bool is_same_version(const struct image *image, const struct stat *now)
{
	const struct stat *then = &image_file(image)->status;
	return now->st_dev == then->st_dev && now->st_ino == then->st_ino &&
	       now->st_size == then->st_size &&
	       clock_nanoseconds(now->st_mtim) == clock_nanoseconds(then->st_mtim) &&
	       (!now->st_nlink ||
		clock_nanoseconds(now->st_ctim) == clock_nanoseconds(then->st_ctim));
}

/* Loads early what might be out of reach by the time of its first sample. */
static struct error *load_if_at_risk(struct image_cache *cache, struct image *image,
				     struct map_origin origin, const struct fs_root_id *root)
{
	const struct image_file *file = image_file(image);
	if (descriptor_is_in_reserve(file->fd)) {
		TRY(image_cache_wait(cache, image));
		image_close_file(image);
		return NULL;
	}
	if (origin.time && may_soon_be_overwritten(file->path, &file->status))
		return request(cache, image, LOAD_SOON);
	return is_container(cache, root) ? request(cache, image, LOAD_IF_DEBUG_FILE) : NULL;
}

static struct error *open_file(struct image_cache *cache, const struct mapped_file *file, int *fd)
{
	if (descriptor_is_in_reserve(file->handle))
		drop_idle(cache, 0, 0);
	struct stat status;
	*fd = file_reopen_regular(file->handle, &status);
	return *fd < 0 ? error_errno(errno, "it could not be read") : NULL;
}

static struct error *check_build_id(struct image_cache *cache, struct image *image,
				    const struct build_id *wanted)
{
	struct build_id id;
	if (!wanted->size)
		return NULL;
	TRY(image_cache_read_build_id(cache, image, &id));
	return build_id_equal(&id, wanted) ? NULL : mapped_file_replaced();
}

static struct image_key key_of(const struct last_mapper *last)
{
	return (struct image_key){ last->key, last->root, last->member_start };
}

static bool use_if_same(struct image_cache *cache, const struct last_mapper *last,
			const struct stat *status, struct image **image)
{
	const struct image_key key = key_of(last);
	struct cached_image *cached = table_find(&cache->images, &key);
	if (!cached || !is_same_version(cached->image, status))
		return false;
	*image = use(cache, cached);
	return true;
}

static struct error *open_by_route(struct image_cache *cache, const struct mmap_event *event,
				   struct map_origin origin, enum file_route route,
				   struct last_mapper *last, struct image **image)
{
	CLEANUP(mapped_file_deinit) struct mapped_file file;
	TRY(mapped_file_find(&file, event, origin, route));
	if (last->offset.value == event->offset.value &&
	    use_if_same(cache, last, &file.status, image))
		return NULL;

	AUTO_CLOSE int fd = -1;
	TRY(open_file(cache, &file, &fd));
	struct elf_member member = elf_member_find(fd, event->offset, &last->searched);
	last->offset = event->offset;
	last->member_start = member.start;
	if (use_if_same(cache, last, &file.status, image))
		return NULL;

	char root[PROCFS_PATH_SIZE];
	const struct image_origin debug_origin = { event->path,
						   procfs_path(root, origin.tid, "root") };
	const struct image_key key = key_of(last);
	AUTO_IMAGE struct image *fresh = NULL;
	TRY(image_create_member(file_take(&fd), member, debug_origin, &fresh));
	TRY(check_build_id(cache, fresh, &event->file.build_id));
	TRY(load_if_at_risk(cache, fresh, origin, &key.root));

	struct cached_image *cached = table_intern(&cache->images, &key);
	TRY_ALLOC(cached);
	image_unref(cached->image);
	cached->image = TAKE(fresh);
	*image = use(cache, cached);
	return NULL;
}

static struct error *open_by_any_route(struct image_cache *cache, const struct mmap_event *event,
				       struct map_origin origin, struct last_mapper *last,
				       struct image **image)
{
	struct error *reason = NULL;

	for (enum file_route route = 0; route < FILE_ROUTES; route++) {
		struct error *err = open_by_route(cache, event, origin, route, last, image);
		if (!err || err->kind == ERROR_NO_MEMORY) {
			error_destroy(reason);
			return err;
		}
		if (descriptors_ran_out(err->errnum)) {
			error_destroy(reason);
			error_destroy(err);
			return mapped_file_no_descriptors();
		}
		/* Prefer an error about a file that was found to an error in finding one. */
		reason = reason && !reason->errnum ? error_first(reason, err)
						   : error_first(err, reason);
	}
	return reason;
}

/* Looks up the process's root, unless it was the last to map this file or has ended. */
static struct error *note_mapper(struct image_cache *cache, const struct mmap_event *event,
				 struct map_origin origin, struct last_mapper **mapper)
{
	const struct file_key key = { XXH3_64bits(event->path, strlen(event->path)), event->file };
	struct last_mapper *last = table_intern(&cache->mappers, &key);
	TRY_ALLOC(last);

	/* A pass over /proc meets the same few libraries in most processes. */
	if (last->pid != origin.pid && (origin.time || !last->pid)) {
		struct fs_root_id root = root_of(origin.tid);
		if (root.inode)
			last->root = root;
		last->pid = origin.pid;
	}
	*mapper = last;
	return NULL;
}

/*
 * While the image holds its file open, no other file can be given that inode. So only a write in
 * place can have made the image stale, and one fstat() shows that.
 */
static bool is_current(const struct image *image, const struct mmap_event *event,
		       struct map_origin origin)
{
	struct stat status;
	int fd = image_file(image)->fd;
	return event->file.inode && fd >= 0 && fstat(fd, &status) == 0 &&
	       is_same_version(image, &status) && !mapped_file_changed_since(&status, origin.time);
}

struct error *image_cache_open(struct image_cache *cache, const struct mmap_event *event,
			       struct map_origin origin, struct image **image)
{
	struct last_mapper *last;
	TRY(note_mapper(cache, event, origin, &last));

	const struct image_key key = key_of(last);
	struct cached_image *cached = table_find(&cache->images, &key);
	if (!cached || last->offset.value != event->offset.value ||
	    !is_current(cached->image, event, origin))
		return open_by_any_route(cache, event, origin, last, image);
	*image = use(cache, cached);
	return NULL;
}

static struct error *copy_vdso(const struct mmap_event *event, uint32_t tid, struct image **image)
{
	size_t size = (size_t)MIN(event->end.value - event->start.value, VDSO_MAX_BYTES);
	AUTO_FREE void *bytes = malloc(size);
	TRY_ALLOC(bytes);

	struct process_memory process = process_memory_of(tid, tid);
	if (!remote_read(&process.memory, event->start, bytes, size))
		return error_new("it could not be read from the process, which had ended or may "
				 "not be traced");
	return image_create_from_memory(bytes, size, image);
}

struct error *image_cache_open_vdso(struct image_cache *cache, const struct mmap_event *event,
				    struct map_origin origin, struct image **image)
{
	/* A 32-bit process on a 64-bit kernel gets a vDSO of its own kind. */
	bool is_compat = sizeof(void *) > sizeof(uint32_t) && event->end.value <= UINT32_MAX;
	struct image **kept = is_compat ? &cache->compat_vdso : &cache->own_vdso;

	if (!*kept)
		TRY(is_compat ? copy_vdso(event, origin.tid, kept) : image_create_own_vdso(kept));
	*image = image_ref(*kept);
	return NULL;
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

void image_cache_trim(struct image_cache *cache, uint64_t now)
{
	/*
	 * An image holds its file open. That keeps a deleted file on the disk and a file system
	 * from being unmounted, so no image may stay idle for long.
	 */
	drop_idle(cache, now, IDLE_MAX_SECONDS * SECOND);
	while (drop_one(cache))
		continue;
	if (*loader_slot(cache))
		loader_trim(*loader_slot(cache));
	if (cache->mappers.count > MAX_KNOWN_FILES)
		table_clear(&cache->mappers);
}
