// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/import/binaries.h"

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

#define VOUCH "; if you have it, import with --binary FILE"

void binaries_deinit(struct binaries *binaries)
{
	FOR_EACH(binary, &binaries->vouched) {
		free(binary->path);
		image_unref(binary->image);
	}
	FOR_EACH(found, &binaries->found)
		image_unref(found->image);
	vector_deinit(&binaries->vouched);
	table_deinit(&binaries->found);
	string_pool_deinit(&binaries->texts);
}

static struct error *open_image(const char *path, struct image **image)
{
	struct stat status;
	int fd = file_open_regular(AT_FDCWD, path, &status);
	if (fd < 0)
		return error_errno(errno, "it cannot be opened");
	return image_create(fd, (struct image_origin){ path, NULL }, image);
}

struct error *binaries_vouch(struct binaries *binaries, const char *path)
{
	TRY(vector_push(&binaries->vouched, (struct vouched_binary){ .as_given = path }));

	struct vouched_binary *binary = &binaries->vouched.items[binaries->vouched.count - 1];
	binary->path = realpath(path, NULL);
	if (!binary->path)
		return error_errno(errno, "--binary %s", path);
	return error_context(open_image(binary->path, &binary->image), "--binary %s", path);
}

/* Older recordings pad each id with zeroes, and do not say how long it is. */
static bool has_build_id(const struct image *image, const struct build_id *id)
{
	return id->size &&
	       memcmp(image_identity(image)->build_id.bytes, id->bytes, sizeof(id->bytes)) == 0;
}

static int likeness(const struct vouched_binary *binary, const char *path,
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

struct vouched_binary *binaries_vouched_for(struct binaries *binaries, const char *path,
					    const struct build_id *id)
{
	struct vouched_binary *best = NULL;

	FOR_EACH(binary, &binaries->vouched) {
		if (likeness(binary, path, id) > (best ? likeness(best, path, id) : 0))
			best = binary;
	}
	return best;
}

static struct error *open_with_build_id(const char *path, const struct build_id *id,
					struct image **image)
{
	TRY(error_ignore_unless_oom(open_image(path, image)));
	if (*image && !has_build_id(*image, id))
		image_unref(TAKE(*image));
	return NULL;
}

/* Unless told not to, perf keeps a copy of each binary that was hit. */
static struct error *find_by_build_id(const struct mmap_event *report, struct image **image,
				      struct buffer *local_path)
{
	const struct build_id *id = &report->file.build_id;
	const char *home = getenv("HOME");

	TRY(open_with_build_id(report->path, id, image));
	if (!*image && home) {
		buffer_printf(local_path, "%s/.debug/.build-id/%02x/", home, id->bytes[0]);
		text_put_hex(local_path, id->bytes + 1, (size_t)id->size - 1);
		buffer_put_text(local_path, *report->path == '/' ? "/elf" : "/vdso");
		TRY(open_with_build_id(buffer_text(local_path), id, image));
	}
	return *image ? NULL : error_new("no file here has the recorded build id" VOUCH);
}

static bool is_of_other_generation(int fd, const struct file_identity *file)
{
	long generation = 0;
	return file->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	       (uint32_t)generation != (uint32_t)file->generation;
}

static struct error *find_by_inode(const struct mmap_event *report, uint64_t mapped_at,
				   struct image **image)
{
	CLEANUP(mapped_file_deinit) struct mapped_file file;
	struct error *err = mapped_file_find(&file, report, (struct map_origin){ 0 }, ROUTE_PATH);
	AUTO_CLOSE int fd = err ? -1 : file_reopen_regular(file.handle, &file.status);
	TRY(error_ignore_unless_oom(err));

	if (fd < 0 || is_of_other_generation(fd, &report->file) ||
	    clock_nanoseconds(file.status.st_ctim) > mapped_at)
		return error_new("the recorded file is not here, or has changed since" VOUCH);
	return image_create(file_take(&fd), (struct image_origin){ report->path, NULL }, image);
}

/*
 * Unless a mapping has a build id in place of its inode, the id is what perf read from the path
 * when the recording ended. That is the wrong one if the file was written after it was mapped.
 */
static bool changed_while_recording(struct binaries *binaries, const struct mmap_event *report,
				    uint64_t mapped_at)
{
	struct stat status;
	if (!report->file.inode || stat(report->path, &status) < 0)
		return false;

	uint64_t last_sample = record_clock_to_wall(&binaries->clock, binaries->last_sample);
	uint64_t changed = clock_nanoseconds(status.st_ctim);
	return changed > mapped_at && changed <= binaries->recorded_at &&
	       changed - MIN(changed, MAX_FINISH_TIME) <= last_sample;
}

static struct error *find_vdso(struct binaries *binaries, const struct mmap_event *report,
			       struct image **image, struct buffer *local_path)
{
	bool is_local = false;
	if (!report->file.build_id.size && report->end.value > UINT32_MAX)
		TRY(recorded_kernel_is_local(binaries->kernel, &is_local));

	TRY(error_ignore_unless_oom(image_create_own_vdso(image)));
	if (*image && (is_local || has_build_id(*image, &report->file.build_id)))
		return NULL;
	image_unref(TAKE(*image));
	if (report->file.build_id.size)
		TRY(error_ignore_unless_oom(find_by_build_id(report, image, local_path)));
	return *image ? NULL : error_new("the recording does not show that it is this kernel's");
}

static struct error *search(struct binaries *binaries, const struct mmap_event *report,
			    uint64_t mapped_at, struct image **image, struct buffer *local_path)
{
	const struct build_id *id = &report->file.build_id;
	struct vouched_binary *vouched = binaries_vouched_for(binaries, report->path, id);

	if (vouched) {
		if (id->size && !has_build_id(vouched->image, id))
			message("%s has another build id than the recorded %s, so its names may be "
				"wrong",
				vouched->as_given, report->path);
		vouched->is_used = true;
		*image = image_ref(vouched->image);
		if (strcmp(vouched->path, report->path) != 0)
			buffer_put_text(local_path, vouched->path);
		return NULL;
	}
	if (strcmp(report->path, "[vdso]") == 0)
		return find_vdso(binaries, report, image, local_path);
	if (id->size && changed_while_recording(binaries, report, mapped_at))
		return error_new("it changed during the recording, after it was mapped; if you "
				 "have the earlier build, import with --binary FILE");
	if (id->size)
		return find_by_build_id(report, image, local_path);
	if (report->file.inode)
		return find_by_inode(report, mapped_at, image);
	return error_new("the recording does not say which build it was" VOUCH);
}

static struct error *remember_search(struct binaries *binaries, const struct mmap_event *report,
				     struct found_binary *found)
{
	AUTO_BUFFER struct buffer local_path = { 0 };
	uint64_t time = found->first_mapped ? found->first_mapped : binaries->first_sample;
	uint64_t mapped_at =
		MIN(binaries->recorded_at, record_clock_to_wall(&binaries->clock, time));

	found->was_searched = true;
	struct error *reason = search(binaries, report, mapped_at, &found->image, &local_path);
	const char *text = reason ? reason->message : buffer_text(&local_path);

	struct error *err = string_pool_add(&binaries->texts, text, &found->text);
	return error_first(error_ignore_unless_oom(reason),
			   error_first(err, buffer_check(&local_path)));
}

static struct error *find(void *context, const struct mmap_event *report, struct image **image,
			  const char **local_path)
{
	struct binaries *binaries = context;
	const struct found_key key = { text_key_of(report->path), report->file };

	struct found_binary *found = table_intern(&binaries->found, &key);
	TRY_ALLOC(found);
	if (!found->was_searched)
		TRY(remember_search(binaries, report, found));

	const char *text = string_pool_text(&binaries->texts, found->text);
	if (!found->image)
		return error_new("%s", text);
	*image = image_ref(found->image);
	*local_path = text;
	return NULL;
}

struct error *binaries_note_mapping(struct binaries *binaries, const struct mmap_event *report,
				    uint64_t time)
{
	const struct found_key key = { text_key_of(report->path), report->file };
	uint32_t known = binaries->found.count;

	struct found_binary *found = table_intern(&binaries->found, &key);
	TRY_ALLOC(found);
	if (binaries->found.count > known || time < found->first_mapped)
		found->first_mapped = time;
	return NULL;
}

struct image_finder binaries_finder(struct binaries *binaries)
{
	return (struct image_finder){ find, binaries };
}
