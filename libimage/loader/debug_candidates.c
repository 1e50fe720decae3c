// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/loader/debug_candidates.h"

#include "libbase/file.h"
#include "libimage/elf/build_id.h"
#include "libimage/elf/debug_paths.h"

static struct error *add_candidate(void *context, const char *root, const char *path)
{
	struct descriptors *files = context;
	AUTO_CLOSE int fd = -1;
	TRY(debug_path_open(root, path, &fd));

	/* A link may lead to any file of root's, and the parser has no business with most. */
	if (fd >= 0 && has_elf_magic(fd) && files->count < ARRAY_COUNT(files->items))
		files->items[files->count++] = file_take(&fd);
	return NULL;
}

struct error *debug_candidates_open(struct image_origin origin, const struct block *headers,
				    struct descriptors *files)
{
	const struct debug_paths paths = {
		.binary = origin.path,
		.build_id = &block_header(headers)->identity.build_id,
		.link_name = block_debug_link(headers),
		.visit = add_candidate,
		.context = files,
	};
	if (origin.root)
		TRY(debug_paths_visit_root(&paths, origin.root));
	return debug_paths_visit_root(&paths, NULL);
}
