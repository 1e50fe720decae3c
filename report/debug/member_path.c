// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/member_path.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "libbase/file.h"
#include "libbase/open_in_root.h"
#include "libbase/text.h"
#include "libimage/elf/member.h"

static int open_regular(const char *root, const char *path)
{
	struct stat status;
	if (!root)
		return file_open_regular(AT_FDCWD, path, &status);

	AUTO_CLOSE int handle = open_in_root(root, path);
	return handle < 0 ? -1 : file_reopen_regular(handle, &status);
}

struct error *member_path_open(const char *root, const char *path, int *fd, int *container)
{
	*fd = open_regular(root, path);
	if (*fd >= 0)
		return NULL;

	/* A directory's name may end in '!' too. */
	int errnum = errno;
	for (const char *end = path; (end = strstr(end, MEMBER_SEPARATOR)); end++) {
		AUTO_FREE char *outer = strndup(path, (size_t)(end - path));
		TRY_ALLOC(outer);
		*container = open_regular(root, outer);
		if (*container >= 0)
			return elf_member_extract(*container, end + strlen(MEMBER_SEPARATOR), fd);
		errnum = errno == ENOENT ? errnum : errno;
	}
	return error_errno(errnum, "it cannot be opened");
}

bool member_path_in_copy(struct buffer *out, const char *path, const char *file)
{
	const char *name = text_base_name(file);
	const size_t length = strlen(name);

	for (const char *end = path; (end = strstr(end, MEMBER_SEPARATOR)); end++) {
		if ((size_t)(end - path) > length && *(end - length - 1) == '/' &&
		    memcmp(end - length, name, length) == 0) {
			buffer_printf(out, "%s%s", file, end);
			return true;
		}
	}
	return false;
}
