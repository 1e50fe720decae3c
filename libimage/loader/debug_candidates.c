// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/loader/debug_candidates.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "libbase/file.h"
#include "libbase/privileges.h"
#include "libimage/elf/build_id.h"
#include "libimage/elf/debug_paths.h"

struct candidate {
	int fd;
	uid_t owner;
	bool is_world_readable;
};

struct candidates {
	struct candidate items[PROTOCOL_MAX_DESCRIPTORS];
	size_t count;
};

static void candidates_close(struct candidates *candidates)
{
	for (size_t i = 0; i < candidates->count; i++)
		file_close(&candidates->items[i].fd);
}

static struct error *add_candidate(void *context, const char *root, const char *path)
{
	struct candidates *candidates = context;
	AUTO_CLOSE int fd = -1;
	struct stat status;
	struct statfs system;

	TRY(debug_path_open(root, path, &fd));
	if (fd < 0 || fstat(fd, &status) < 0 || fstatfs(fd, &system) < 0)
		return NULL;
	/* /proc/kcore is an ELF file. Reading trace_pipe, which has no size, would consume it. */
	if (system.f_type == PROC_SUPER_MAGIC || !status.st_size || !has_elf_magic(fd))
		return NULL;

	if (candidates->count < ARRAY_COUNT(candidates->items))
		candidates->items[candidates->count++] = (struct candidate){
			.fd = file_take(&fd),
			.owner = status.st_uid,
			.is_world_readable = status.st_mode & S_IROTH,
		};
	return NULL;
}

static bool may_read(uid_t user, const struct candidate *file)
{
	return user == 0 || user == file->owner || file->is_world_readable;
}

/*
 * One worker parses the image and all candidates, so the owner of any of them may subvert it. Each
 * can also make a candidate's path a link to any file.
 */
static bool may_pass_on(const struct candidate *file, uid_t image_owner,
			const struct candidates *all)
{
	if (!privileges_can_read_any_file())
		return true;
	for (size_t i = 0; i < all->count; i++)
		if (!may_read(all->items[i].owner, file))
			return false;
	return may_read(image_owner, file);
}

struct error *debug_candidates_open(struct image_origin origin, uid_t owner,
				    const struct block *headers, struct descriptors *files)
{
	CLEANUP(candidates_close) struct candidates candidates = { 0 };
	const struct debug_paths paths = {
		.binary = origin.path,
		.build_id = &block_header(headers)->identity.build_id,
		.link_name = block_debug_link(headers),
		.visit = add_candidate,
		.context = &candidates,
	};
	if (origin.root)
		TRY(debug_paths_visit_root(&paths, origin.root));
	TRY(debug_paths_visit_root(&paths, NULL));

	for (size_t i = 0; i < candidates.count && files->count < ARRAY_COUNT(files->items); i++)
		if (may_pass_on(&candidates.items[i], owner, &candidates))
			files->items[files->count++] = file_take(&candidates.items[i].fd);
	return NULL;
}
