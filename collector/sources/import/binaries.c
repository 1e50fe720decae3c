// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/import/binaries.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/message.h"
#include "libbase/text.h"
#include "libmaps/mapped_file.h"

/* How long after its last sample perf may still be reading build ids. */
#define MAX_FINISH_TIME (10 * SECOND)

#define BINARY_HINT "; if you have it, import with --binary FILE"

void binaries_deinit(struct binaries *binaries)
{
	FOR_EACH(binary, &binaries->user_binaries) {
		free(binary->path);
		image_unref(binary->image);
	}
	FOR_EACH(found, &binaries->found)
		image_unref(found->image);
	loader_destroy(TAKE(binaries->loader));
	vector_deinit(&binaries->user_binaries);
	table_deinit(&binaries->found);
	string_pool_deinit(&binaries->texts);
}

/* If the file is not a loadable ELF file, this drops the image and names the cause. */
static struct error *identify(struct binaries *binaries, struct image **image)
{
	struct error *err =
		binaries->loader ? NULL
				 : loader_create((struct loader_options){ 0 }, &binaries->loader);
	if (!err)
		err = loader_identify(binaries->loader, *image);
	if (err)
		image_unref(TAKE(*image));
	return err;
}

static struct error *open_image(struct binaries *binaries, const char *path, struct image **image)
{
	struct stat status;
	int fd = file_open_regular(AT_FDCWD, path, &status);
	if (fd < 0)
		return error_errno(errno, "it cannot be opened");
	TRY(image_create(fd, (struct image_origin){ path, NULL }, image));
	return identify(binaries, image);
}

struct error *binaries_add_user_binary(struct binaries *binaries, const char *path)
{
	TRY(vector_push(&binaries->user_binaries, (struct user_binary){ .as_given = path }));

	struct user_binary *binary =
		&binaries->user_binaries.items[binaries->user_binaries.count - 1];
	binary->path = realpath(path, NULL);
	if (!binary->path)
		return error_errno(errno, "--binary %s", path);
	return error_context(open_image(binaries, binary->path, &binary->image), "--binary %s",
			     path);
}

/* Older recordings pad each id with zeroes, and do not say how long it is. */
static bool has_build_id(const struct image *image, const struct build_id *id)
{
	return id->size &&
	       memcmp(image_identity(image)->build_id.bytes, id->bytes, sizeof(id->bytes)) == 0;
}

static int match_score(const struct user_binary *binary, const char *path,
		       const struct build_id *id)
{
	const char *name = text_base_name(path);

	if (has_build_id(binary->image, id))
		return 3;
	if (strcmp(binary->path, path) == 0)
		return 2;
	return strcmp(text_base_name(binary->path), name) == 0 ||
	       strcmp(text_base_name(binary->as_given), name) == 0;
}

struct user_binary *binaries_find_user_binary(struct binaries *binaries, const char *path,
					      const struct build_id *id)
{
	struct user_binary *best = NULL;

	FOR_EACH(binary, &binaries->user_binaries) {
		if (match_score(binary, path, id) > (best ? match_score(best, path, id) : 0))
			best = binary;
	}
	return best;
}

static struct error *open_with_build_id(struct binaries *binaries, const char *path,
					const struct build_id *id, struct image **image)
{
	TRY(error_ignore_unless_oom(open_image(binaries, path, image)));
	if (*image && !has_build_id(*image, id))
		image_unref(TAKE(*image));
	return NULL;
}

/*
 * Tries the recorded path, and then perf's build-id cache in ~/.debug, where perf by default keeps
 * each binary that had samples.
 */
static struct error *find_by_build_id(struct binaries *binaries, const struct mmap_event *map,
				      struct image **image, struct buffer *local_path)
{
	const struct build_id *id = &map->file.build_id;
	const char *home = getenv("HOME");

	TRY(open_with_build_id(binaries, map->path, id, image));
	if (!*image && home) {
		buffer_printf(local_path, "%s/.debug/.build-id/%02x/", home, id->bytes[0]);
		text_put_hex(local_path, id->bytes + 1, (size_t)id->size - 1);
		buffer_put_text(local_path, *map->path == '/' ? "/elf" : "/vdso");
		TRY(open_with_build_id(binaries, buffer_text(local_path), id, image));
	}
	return *image ? NULL : error_new("no file here has the recorded build id" BINARY_HINT);
}

static bool is_of_other_generation(int fd, const struct file_identity *file)
{
	long generation = 0;
	return file->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	       (uint32_t)generation != (uint32_t)file->generation;
}

static struct error *find_by_inode(struct binaries *binaries, const struct mmap_event *map,
				   uint64_t mapped_at, struct file_offset in_member,
				   struct image **image)
{
	CLEANUP(mapped_file_deinit) struct mapped_file file;
	struct error *err = mapped_file_find(&file, map, (struct map_origin){ 0 }, ROUTE_PATH);
	AUTO_CLOSE int fd = err ? -1 : file_reopen_regular(file.handle, &file.status);
	TRY(error_ignore_unless_oom(err));

	if (fd < 0 || is_of_other_generation(fd, &map->file) ||
	    clock_nanoseconds(file.status.st_ctim) > mapped_at)
		return error_new("the recorded file is not here, or has changed since" BINARY_HINT);

	struct elf_member member = elf_member_find(fd, in_member, &(struct searched_pages){ 0 });
	if (in_member.value && !member.size)
		return error_new("no ELF file inside it has that offset");
	TRY(image_create_member(file_take(&fd), member, (struct image_origin){ map->path, NULL },
				image));
	return identify(binaries, image);
}

/*
 * Unless the MMAP2 record itself has a build id, the id is the one that perf read from the path
 * when the recording ended. That id is wrong if the file was rewritten after it was mapped.
 */
static bool changed_while_recording(struct binaries *binaries, const struct mmap_event *map,
				    uint64_t mapped_at)
{
	struct stat status;
	if (!map->file.inode || stat(map->path, &status) < 0)
		return false;

	uint64_t last_sample = record_clock_to_wall(&binaries->clock, binaries->last_sample);

	/* As it ends, perf makes a hard link to each new file in its cache, and that sets the
	 * ctime. */
	bool may_be_cached = status.st_nlink > 1 && status.st_ino == map->file.inode;
	uint64_t changed = clock_nanoseconds(may_be_cached ? status.st_mtim : status.st_ctim);
	return changed > mapped_at && changed <= binaries->recorded_at &&
	       changed - MIN(changed, MAX_FINISH_TIME) <= last_sample;
}

static struct error *find_vdso(struct binaries *binaries, const struct mmap_event *map,
			       struct image **image, struct buffer *local_path)
{
	bool is_local = false;
	if (!map->file.build_id.size && map->end.value > UINT32_MAX)
		TRY(recorded_kernel_is_local(binaries->kernel, &is_local));

	TRY(error_ignore_unless_oom(image_create_own_vdso(image)));
	if (*image)
		TRY(error_ignore_unless_oom(identify(binaries, image)));
	if (*image && (is_local || has_build_id(*image, &map->file.build_id)))
		return NULL;
	image_unref(TAKE(*image));
	if (map->file.build_id.size)
		TRY(error_ignore_unless_oom(find_by_build_id(binaries, map, image, local_path)));
	return *image ? NULL : error_new("the recording does not show that it is this kernel's");
}

static struct error *search(struct binaries *binaries, const struct mmap_event *map,
			    uint64_t mapped_at, struct image **image, struct buffer *local_path)
{
	const struct build_id *id = &map->file.build_id;
	struct user_binary *user_binary = binaries_find_user_binary(binaries, map->path, id);

	if (user_binary) {
		if (id->size && !has_build_id(user_binary->image, id))
			message("the build id of %s differs from that of the recorded %s, so its "
				"names may be wrong",
				user_binary->as_given, map->path);
		user_binary->is_used = true;
		*image = image_ref(user_binary->image);
		if (strcmp(user_binary->path, map->path) != 0)
			buffer_put_text(local_path, user_binary->path);
		return NULL;
	}
	if (strcmp(map->path, "[vdso]") == 0)
		return find_vdso(binaries, map, image, local_path);
	if (id->size && changed_while_recording(binaries, map, mapped_at))
		return error_new("it changed during the recording, after it was mapped; if you "
				 "have the earlier build, import with --binary FILE");
	if (id->size)
		return find_by_build_id(binaries, map, image, local_path);
	if (map->file.inode)
		return find_by_inode(binaries, map, mapped_at, (struct file_offset){ 0 }, image);
	return error_new("the recording does not say which build it was" BINARY_HINT);
}

static struct error *remember_search(struct binaries *binaries, const struct mmap_event *map,
				     struct found_binary *found)
{
	AUTO_BUFFER struct buffer local_path = { 0 };
	uint64_t time = found->first_mapped ? found->first_mapped : binaries->first_sample;
	uint64_t mapped_at =
		MIN(binaries->recorded_at, record_clock_to_wall(&binaries->clock, time));

	found->was_searched = true;
	struct error *reason =
		found->key.in_member.value
			? find_by_inode(binaries, map, mapped_at, found->key.in_member,
					&found->image)
			: search(binaries, map, mapped_at, &found->image, &local_path);
	const char *text = reason ? reason->message : buffer_text(&local_path);

	struct error *err = string_pool_add(&binaries->texts, text, &found->text);
	return error_first(error_ignore_unless_oom(reason),
			   error_first(err, buffer_check(&local_path)));
}

/* Whether the whole file explains the mapping, as far as a quick look can tell. */
static bool is_text_of(const struct image *image, const struct mmap_event *map)
{
	size_t count = 0;
	const struct image_segment *segments = image ? image_segments(image, &count) : NULL;
	const uint64_t end = map->offset.value + (map->end.value - map->start.value);

	for (size_t i = 0; i < count; i++) {
		if ((segments[i].flags & PF_X) && segments[i].offset.value < end &&
		    map->offset.value < segments[i].offset.value + segments[i].size)
			return true;
	}
	return false;
}

/* Leaves *image as it is, unless the mapping is of a library inside the file. */
static struct error *find_member(struct binaries *binaries, const struct mmap_event *map,
				 struct found_binary whole, struct image **image)
{
	if (!map->offset.value || !map->file.inode || is_text_of(whole.image, map))
		return NULL;

	whole.key.in_member = map->offset;
	struct found_binary *found = table_intern(&binaries->found, &whole.key);
	TRY_ALLOC(found);
	found->first_mapped = whole.first_mapped;
	if (!found->was_searched)
		TRY(remember_search(binaries, map, found));
	if (found->image)
		*image = image_ref(found->image);
	return NULL;
}

static struct error *find(void *context, const struct mmap_event *map, struct image **image,
			  const char **local_path)
{
	struct binaries *binaries = context;
	const struct found_key key = { .path = text_key_of(map->path), .file = map->file };

	struct found_binary *found = table_intern(&binaries->found, &key);
	TRY_ALLOC(found);
	if (!found->was_searched)
		TRY(remember_search(binaries, map, found));

	const struct found_binary whole = *found;
	TRY(find_member(binaries, map, whole, image));
	if (*image)
		return NULL;

	const char *text = string_pool_text(&binaries->texts, whole.text);
	if (!whole.image)
		return error_new("%s", text);
	*image = image_ref(whole.image);
	*local_path = text;
	return NULL;
}

struct error *binaries_note_mapping(struct binaries *binaries, const struct mmap_event *map,
				    uint64_t time)
{
	const struct found_key key = { .path = text_key_of(map->path), .file = map->file };
	uint32_t known = binaries->found.count;

	struct found_binary *found = table_intern(&binaries->found, &key);
	TRY_ALLOC(found);
	if (binaries->found.count > known || time < found->first_mapped)
		found->first_mapped = time;
	return NULL;
}

struct image_finder binaries_finder(struct binaries *binaries)
{
	return (struct image_finder){ find, binaries, &binaries->loader };
}
