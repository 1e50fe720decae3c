// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/loader/debug_candidates.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libimage/elf/build_id.h"
#include "libimage/elf/debug_paths.h"

struct search {
	uid_t owner;
	struct descriptors *files;
};

/*
 * The image's owner chooses the debug link, can make it a symbolic link to any file, and may have
 * subverted the worker that will get the descriptor.
 */
static bool may_pass_on(int fd, uid_t owner)
{
	struct stat status;
	struct statfs system;
	if (fstat(fd, &status) < 0 || fstatfs(fd, &system) < 0)
		return false;
	if (geteuid() == 0 && owner && owner != status.st_uid && !(status.st_mode & S_IROTH))
		return false;

	/* /proc/kcore is an ELF file. Reading trace_pipe, which has no size, would consume it. */
	return system.f_type != PROC_SUPER_MAGIC && status.st_size && has_elf_magic(fd);
}

static struct error *add_candidate(void *context, const char *root, const char *path)
{
	const struct search *search = context;
	struct descriptors *files = search->files;
	AUTO_CLOSE int fd = -1;

	TRY(debug_path_open(root, path, &fd));
	if (fd >= 0 && may_pass_on(fd, search->owner) && files->count < ARRAY_COUNT(files->items))
		files->items[files->count++] = file_take(&fd);
	return NULL;
}

struct error *debug_candidates_open(struct image_origin origin, uid_t owner,
				    const struct block *headers, struct descriptors *files)
{
	const struct debug_paths paths = {
		.binary = origin.path,
		.build_id = &block_header(headers)->identity.build_id,
		.link_name = block_debug_link(headers),
		.visit = add_candidate,
		.context = &(struct search){ owner, files },
	};
	if (origin.root)
		TRY(debug_paths_visit_root(&paths, origin.root));
	return debug_paths_visit_root(&paths, NULL);
}
