// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/rotation.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/table.h"

#define NAME_FORMAT "%Y-%m-%dT%H-%M-%S"
#define TWO "[0-9][0-9]"
#define NAME_PATTERN TWO TWO "-" TWO "-" TWO "T" TWO "-" TWO "-" TWO "." TWO "[0-9]Z"

static void format_name(uint64_t time, char name[ROTATION_NAME_SIZE])
{
	struct tm parts;
	gmtime_r(&(time_t){ (time_t)(time / SECOND) }, &parts);
	size_t length = strftime(name, ROTATION_NAME_SIZE, NAME_FORMAT, &parts);
	snprintf(name + length, ROTATION_NAME_SIZE - length, ".%03uZ",
		 (unsigned)(time % SECOND / MILLISECOND));
}

bool rotation_parse_name(const char *name, uint64_t *started)
{
	struct tm parts = { 0 };
	if (fnmatch(NAME_PATTERN, name, 0) != 0 || !strptime(name, NAME_FORMAT, &parts))
		return false;
	*started = (uint64_t)timegm(&parts) * SECOND;
	return true;
}

void rotation_deinit(struct rotation *rotation)
{
	vector_deinit(&rotation->names);
}

struct error *rotation_add_session(struct rotation *rotation, const struct session_output *output,
				   uint64_t started)
{
	int at = output->directory_fd;

	for (struct rotation_name name = { 0 };; started += MILLISECOND) {
		format_name(started, name.text);
		if (linkat(at, SESSION_TEMP, at, name.text, 0) == 0)
			return vector_push(&rotation->names, name);
		if (errno != EEXIST)
			return error_errno(errno, "cannot link the session %s/%s",
					   output->directory, name.text);
	}
}

const char *rotation_newest(const struct rotation *rotation)
{
	return rotation->names.count ? rotation->names.items[rotation->names.count - 1].text : NULL;
}

void rotation_drop_newest(struct rotation *rotation)
{
	rotation->names.count -= rotation->names.count > 0;
}

static int is_rotated_name(const struct dirent *entry)
{
	return fnmatch(NAME_PATTERN, entry->d_name, 0) == 0;
}

/* Forgets the sessions that something else has moved away, and then removes the oldest. */
static void prune_own(struct rotation *rotation, int directory, size_t keep)
{
	size_t count = 0;
	FOR_EACH(name, &rotation->names) {
		if (faccessat(directory, name->text, F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
		    name->text == rotation_newest(rotation))
			rotation->names.items[count++] = *name;
	}

	size_t surplus = count - MIN(count, keep);
	for (size_t i = 0; i < surplus; i++)
		unlinkat(directory, rotation->names.items[i].text, 0);
	rotation->names.count = count - surplus;
	memmove(rotation->names.items, rotation->names.items + surplus,
		rotation->names.count * sizeof(*rotation->names.items));
}

struct error *rotation_prune(struct rotation *rotation, const struct session_output *output,
			     size_t keep)
{
	prune_own(rotation, output->directory_fd, keep);

	AUTO_TABLE SET(struct rotation_name) own = { 0 };
	FOR_EACH(name, &rotation->names)
		TRY_ALLOC(table_intern(&own, name));

	AUTO_FREE struct dirent **entries = NULL;
	int count = scandirat(output->directory_fd, ".", &entries, is_rotated_name, alphasort);
	if (count < 0)
		return error_errno(errno, "cannot list %s", output->directory);

	size_t surplus = (size_t)count - MIN((size_t)count, keep);
	for (int i = 0; i < count; i++) {
		struct rotation_name name = { 0 };
		memcpy(name.text, entries[i]->d_name, strlen(entries[i]->d_name));
		if (surplus && !table_find(&own, &name)) {
			unlinkat(output->directory_fd, name.text, 0);
			surplus--;
		}
		free(entries[i]);
	}
	return NULL;
}
