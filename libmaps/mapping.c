// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/mapping.h"

#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/jit/jit.h"
#include "libmaps/mapped_file.h"

static enum mapping_kind kind_of(const char *path)
{
	/* Shared anonymous memory and huge pages appear as deleted files. */
	static const char *const anonymous[] = {
		"//anon", "[anon", "[heap]", "[stack", "/dev/zero", "/anon_hugepage", "/SYSV",
	};

	if (strcmp(path, "[vdso]") == 0)
		return MAPPING_VDSO;
	if (jit_is_dump_path(path))
		return MAPPING_JITDUMP;
	for (size_t i = 0; i < ARRAY_COUNT(anonymous); i++) {
		if (text_starts_with(path, anonymous[i]))
			return MAPPING_ANONYMOUS;
	}
	return *path ? MAPPING_FILE : MAPPING_ANONYMOUS;
}

static void destroy(struct mapping *mapping)
{
	image_unref(mapping->image);
	file_close(&mapping->dump_fd);
	free(mapping->problem);
	free(mapping);
}

static struct error *open_dump(const struct mmap_event *event, struct map_origin origin,
			       struct mapping *mapping)
{
	/* A jitdump grows after it is mapped, so skip the check for later changes. */
	origin.time = 0;
	for (enum file_route route = 0; mapping->dump_fd < 0 && route < FILE_ROUTES; route++) {
		CLEANUP(mapped_file_deinit) struct mapped_file file;
		struct error *err = mapped_file_find(&file, event, origin, route);
		if (!err)
			mapping->dump_fd = file_reopen_regular(file.handle, &file.status);
		mapping->lacked_descriptor =
			mapping->dump_fd < 0 && descriptors_ran_out(err ? err->errnum : errno);
		TRY(error_ignore_unless_oom(err));
	}
	return NULL;
}

static struct error *attach_image(struct mapping *mapping, struct mmap_event event,
				  struct map_origin origin)
{
	struct image_cache *images = &mapping->cache->images;
	struct error *err = NULL;

	event.path = mapping->path;
	if (mapping->kind == MAPPING_JITDUMP)
		return open_dump(&event, origin, mapping);
	if (mapping->kind != MAPPING_VDSO &&
	    (mapping->kind != MAPPING_FILE || mapping->path[0] == '['))
		return NULL;

	if (images->finder.find)
		err = images->finder.find(images->finder.context, &event, &mapping->image,
					  &mapping->local_path);
	else if (mapping->kind == MAPPING_VDSO)
		err = image_cache_open_vdso(images, &event, origin, &mapping->image);
	else
		err = image_cache_open(images, &event, origin, &mapping->image);
	if (!err || err->kind == ERROR_NO_MEMORY)
		return err;

	/* A memfd is a JIT's code area, unless it may be an ELF file that is out of our reach. */
	bool may_be_elf = event.file.build_id.size || (err->errnum && !images->finder.find);
	if (!may_be_elf && text_starts_with(mapping->path, "/memfd:"))
		mapping->kind = MAPPING_ANONYMOUS;
	else
		mapping->problem = TAKE(err->message);
	error_destroy(err);
	return NULL;
}

static struct file_offset member_start(const struct mapping *mapping)
{
	return mapping->image ? image_file(mapping->image)->member.start
			      : (struct file_offset){ 0 };
}

static struct error *create(struct mapping_cache *cache, const struct mmap_event *event,
			    struct map_origin origin, struct mapping **created)
{
	size_t length = strlen(event->path);
	if (text_ends_with(event->path, DELETED_SUFFIX))
		length -= strlen(DELETED_SUFFIX);

	struct mapping *mapping = calloc(1, sizeof(*mapping) + length + 1);
	TRY_ALLOC(mapping);
	memcpy(mapping->path, event->path, length);
	mapping->kind = kind_of(mapping->path);
	mapping->is_deleted = event->path[length] != '\0';
	mapping->cache = cache;
	mapping->dump_fd = -1;

	struct error *err = attach_image(mapping, *event, origin);
	if (err) {
		destroy(mapping);
		return err;
	}
	mapping->key = (struct mapping_key){
		.path_hash = XXH3_128bits(mapping->path, length),
		.start = event->start,
		.end = event->end,
		.offset = { event->offset.value - member_start(mapping).value },
		.file = event->file,
		.image = (uintptr_t)mapping->image,
	};
	*created = mapping;
	return NULL;
}

struct error *mapping_cache_get(struct mapping_cache *cache, const struct mmap_event *event,
				struct map_origin origin, struct mapping **mapping)
{
	struct mapping *fresh = NULL;
	TRY(create(cache, event, origin, &fresh));

	struct cached_mapping *cached = table_intern(&cache->mappings, &fresh->key);
	if (cached && !cached->mapping) {
		fresh->serial = ++cache->last_serial;
		cached->mapping = fresh;
	} else {
		destroy(fresh);
	}
	TRY_ALLOC(cached);
	*mapping = mapping_ref(cached->mapping);
	return NULL;
}

struct mapping *mapping_ref(struct mapping *mapping)
{
	mapping->references++;
	return mapping;
}

void mapping_unref(struct mapping *mapping)
{
	if (!mapping || --mapping->references)
		return;
	table_remove(&mapping->cache->mappings, &mapping->key);
	destroy(mapping);
}

void mapping_cache_deinit(struct mapping_cache *cache)
{
	table_deinit(&cache->mappings);
	image_cache_deinit(&cache->images);
}
