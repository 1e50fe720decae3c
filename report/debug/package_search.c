// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/package_search.h"

#include <unistd.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libimage/elf/debug_paths.h"
#include "report/debug/archive_layout.h"

void package_files_close(struct package_files *files)
{
	FOR_EACH(fd, &files->fds)
		file_close(fd);
	vector_deinit(&files->fds);
}

static bool is_listed(const struct package_files *files, int fd)
{
	struct stat status;
	struct stat other;

	if (fstat(fd, &status) < 0)
		return false;
	FOR_EACH(listed, &files->fds) {
		if (fstat(*listed, &other) == 0 && status.st_dev == other.st_dev &&
		    status.st_ino == other.st_ino)
			return true;
	}
	return false;
}

/* A `root` of NULL is our own. */
PRINTF_LIKE(3, 4)
static struct error *try_path(struct package_files *files, const char *root, const char *format,
			      ...)
{
	AUTO_BUFFER struct buffer path = { 0 };
	va_list args;
	va_start(args, format);
	buffer_vprintf(&path, format, args);
	va_end(args);

	AUTO_CLOSE int fd = -1;
	TRY(debug_path_open(root, buffer_text(&path), &fd));
	if (fd < 0 || is_listed(files, fd))
		return buffer_check(&path);
	TRY(vector_push(&files->fds, fd));
	file_take(&fd);
	return NULL;
}

static struct error *try_archive(struct package_files *files, const char *directory)
{
	for (size_t number = 1; files->fds.count == number - 1; number++)
		TRY(try_path(files, NULL, "%s" ARCHIVE_PACKAGE_FORMAT, directory, number));
	return NULL;
}

/* Beside app.debug, the package may be app.debug.dwp or app.dwp, whatever the debug file's name. */
static struct error *try_beside_skeletons(struct package_files *files,
					  const struct package_search *search)
{
	char path[PATH_MAX];
	if (!file_real_path(file_fd_path(search->skeleton_fd).text, path))
		return NULL;
	TRY(try_path(files, NULL, "%s.dwp", path));
	if (text_ends_with(path, ".debug"))
		TRY(try_path(files, NULL, "%.*s.dwp", (int)(strlen(path) - strlen(".debug")),
			     path));
	return try_path(files, NULL, "%.*s%s.dwp", (int)(text_base_name(path) - path), path,
			text_base_name(search->recorded_path));
}

static struct error *try_under(struct package_files *files, const char *root, const char *path)
{
	TRY(try_path(files, root, "%s.dwp", path));
	return try_path(files, root, "/usr/lib/debug/%s.dwp", path);
}

struct error *package_files_find(struct package_files *files, const struct package_search *search)
{
	if (search->archive_directory)
		TRY(try_archive(files, search->archive_directory));
	if (search->places->root)
		TRY(try_under(files, search->places->root, search->recorded_path));
	TRY(try_path(files, NULL, "%s.dwp", search->found_path));
	TRY(try_beside_skeletons(files, search));
	TRY(try_under(files, NULL, search->recorded_path));

	const char *stem = text_base_name(search->recorded_path);
	FOR_EACH(file, &search->places->files.strings) {
		if (text_starts_with(text_base_name(file->text), stem) &&
		    text_ends_with(file->text, ".dwp"))
			TRY(try_path(files, NULL, "%s", file->text));
	}
	return NULL;
}
