// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/debug_paths.h"

#include <fcntl.h>

#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libbase/open_in_root.h"
#include "libbase/text.h"

#define SYSTEM_DIRECTORY "/usr/lib/debug"

PRINTF_LIKE(3, 4)
static struct error *visit(const struct debug_paths *paths, const char *root, const char *format,
			   ...)
{
	AUTO_BUFFER struct buffer path = { 0 };
	va_list args;
	va_start(args, format);
	buffer_vprintf(&path, format, args);
	va_end(args);

	const char *text = buffer_text(&path);
	TRY(buffer_check(&path));
	return paths->visit(paths->context, root, text);
}

/* Visits the linked name in the binary's directory, with text before and after that directory. */
static struct error *visit_link(const struct debug_paths *paths, const char *root, const char *tree,
				const char *subdirectory)
{
	if (!paths->link_name || !paths->binary)
		return NULL;
	int length = (int)(text_base_name(paths->binary) - paths->binary);
	return visit(paths, root, "%s%s%.*s%s%s", tree, *tree ? "/" : "", length, paths->binary,
		     subdirectory, paths->link_name);
}

struct error *debug_paths_visit_tree(const struct debug_paths *paths, const char *root,
				     const char *tree)
{
	if (paths->build_id->size) {
		AUTO_BUFFER struct buffer digits = { 0 };
		text_put_hex(&digits, paths->build_id->bytes, (size_t)paths->build_id->size);
		const char *hex = buffer_text(&digits);
		TRY(buffer_check(&digits));
		TRY(visit(paths, root, "%s/.build-id/%.2s/%s.debug", tree, hex, hex + 2));
	}
	return visit_link(paths, root, tree, "");
}

struct error *debug_paths_visit_root(const struct debug_paths *paths, const char *root)
{
	TRY(debug_paths_visit_tree(paths, root, SYSTEM_DIRECTORY));
	TRY(visit_link(paths, root, "", ""));
	return visit_link(paths, root, "", ".debug/");
}

static int open_under(const char *root, const char *path)
{
	struct stat status;
	if (!root)
		return file_open_regular(AT_FDCWD, path, &status);
	AUTO_CLOSE int handle = open_in_root(root, path);
	return handle < 0 ? -1 : file_reopen_regular(handle, &status);
}

struct error *debug_path_open(const char *root, const char *path, int *fd)
{
	*fd = open_under(root, path);
	if (*fd < 0 && descriptors_ran_out(errno))
		return error_new(
			"its debug file could not be sought, because " DESCRIPTORS_RAN_OUT);
	return NULL;
}
