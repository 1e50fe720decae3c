// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/tree_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "libbase/file.h"

struct walk {
	tree_visitor *visit;
	void *context;
	struct buffer path;
};

static void close_listing(DIR **listing)
{
	closedir(*listing);
}

/* Some file systems do not give an entry's type. */
static bool is_directory(int parent, const struct dirent *entry)
{
	struct stat status;
	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return fstatat(parent, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(status.st_mode);
}

/* NOLINTNEXTLINE(misc-no-recursion): `levels` bounds it. */
static struct error *walk_directory(struct walk *walk, int at, const char *name, unsigned levels)
{
	AUTO_CLOSE int fd = openat(at, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	DIR *opened = fdopendir(fd);
	TRY_ALLOC(opened);
	CLEANUP(close_listing) DIR *listing = opened;

	struct tree_entry entry = { .parent = file_take(&fd) };
	size_t length = walk->path.bytes.count;
	for (const struct dirent *next; (next = readdir(listing));) {
		if (!is_not_dot_entry(next))
			continue;
		entry.name = next->d_name;
		entry.is_directory = is_directory(entry.parent, next);
		buffer_printf(&walk->path, "%s%s", length ? "/" : "", entry.name);
		if (entry.is_directory && levels > 1)
			TRY(walk_directory(walk, entry.parent, entry.name, levels - 1));
		entry.path = buffer_text(&walk->path);
		TRY(buffer_check(&walk->path));
		TRY(walk->visit(walk->context, &entry));
		walk->path.bytes.count = length;
	}
	return NULL;
}

struct error *tree_walk(int top, unsigned max_depth, tree_visitor *visit, void *context)
{
	struct walk walk = { .visit = visit, .context = context };
	struct error *err = walk_directory(&walk, top, ".", max_depth);

	buffer_deinit(&walk.path);
	return err;
}

struct removal {
	dev_t device;
	struct error *first_failure;
};

static struct error *remove_entry(void *context, const struct tree_entry *entry)
{
	struct removal *removal = context;
	struct stat parent;

	if (fstat(entry->parent, &parent) < 0 || parent.st_dev != removal->device)
		return NULL;
	if (unlinkat(entry->parent, entry->name, entry->is_directory ? AT_REMOVEDIR : 0) < 0 &&
	    !removal->first_failure)
		removal->first_failure = error_errno(errno, "%s", entry->path);
	return NULL;
}

struct error *tree_remove_content(int top, unsigned max_depth)
{
	struct stat status;
	if (fstat(top, &status) < 0)
		return error_errno(errno, "it could not be opened");

	struct removal removal = { .device = status.st_dev };
	struct error *err = tree_walk(top, max_depth, remove_entry, &removal);
	return error_first(err, removal.first_failure);
}
