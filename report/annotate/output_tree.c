// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/annotate/output_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/safe_path.h"
#include "libbase/text.h"
#include "report/annotate/listing.h"

/* A listing ends with its header, so its signature lies in this many last bytes. */
#define TAIL_BYTES (64 * KIB)

/* Like `mkdir -p`. The user named this path, so its links are followed. */
static struct error *open_root(const char *root, int *directory)
{
	AUTO_FREE char *path = strdup(root);
	TRY_ALLOC(path);

	for (char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		char kept = *end;
		*end = '\0';
		file_close(directory);
		TRY(safe_path_open_directory(path, ACCESSPERMS, directory));
		*end = kept;
	}
	return NULL;
}

static struct error *remove_old_listing(int directory, const char *name)
{
	AUTO_CLOSE int handle = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (handle < 0)
		return NULL;

	AUTO_FREE char *tail = malloc(TAIL_BYTES);
	TRY_ALLOC(tail);
	struct stat status;
	AUTO_CLOSE int fd = file_reopen_regular(handle, &status);
	ssize_t size = -1;
	if (fd >= 0)
		size = file_read_at(fd, tail, TAIL_BYTES,
				    MAX((uint64_t)status.st_size, TAIL_BYTES) - TAIL_BYTES);
	if (size < 0 || !memmem(tail, (size_t)size, LISTING_SIGNATURE, strlen(LISTING_SIGNATURE)))
		return error_hint(error_new("something that is not an earlier listing is there"),
				  "give --output-dir a directory of its own");
	return unlinkat(directory, name, 0) == 0 ? NULL : error_errno(errno, "cannot replace it");
}

static struct error *write_below(int top, const char *path, int content)
{
	AUTO_CLOSE int directory = safe_path_open_parent(top, path, ACCESSPERMS);
	if (directory < 0)
		return error_errno(errno, "cannot enter its directory");
	const char *name = text_base_name(path);
	TRY(remove_old_listing(directory, name));

	AUTO_CLOSE int fd = safe_path_create_new(directory, name);
	if (fd >= 0 && file_copy(fd, content, INT64_MAX) && close(file_take(&fd)) == 0)
		return NULL;

	/* Half a listing has no signature, and would be in the way of the next. */
	struct error *err = error_errno(errno, "the file system refused");
	if (fd >= 0)
		unlinkat(directory, name, 0);
	return err;
}

/* The step that needs root's privileges, if root runs the report. */
static struct error *serve(void *context, const struct broker_request *request,
			   struct broker_reply *reply)
{
	const char *root = ((const struct sandbox_output *)context)->path;
	const char *source = request->name;

	(void)reply;
	if (request->operation != BROKER_DIRECTORY_ADD)
		return error_errno(EPERM, "annotate writes only below %s", root);
	AUTO_CLOSE int directory = -1;
	TRY(open_root(root, &directory));
	return error_context(write_below(directory, source + strspn(source, "/"), request->fd),
			     "cannot write %s%s", root, source);
}

struct sandbox_policy output_tree_sandbox_policy(const char *root)
{
	return (struct sandbox_policy){ .reads_sources = true,
					.output_path = root,
					.serve_output = root ? serve : NULL };
}

struct error *output_tree_write(const char *root, const char *source, const struct buffer *content)
{
	TRY(buffer_check(content));
	AUTO_CLOSE int fd = memfd_create("listing", MFD_CLOEXEC);
	if (fd < 0 || !file_write_all(fd, content->bytes.items, content->bytes.count))
		return error_errno(errno, "cannot write %s%s", root, source);

	struct broker_request request = { BROKER_DIRECTORY_ADD, .name = source, .fd = fd };
	struct broker_reply reply;
	return broker_is_running() ? broker_call(request, &reply)
				   : serve(&(struct sandbox_output){ root, -1 }, &request, &reply);
}
