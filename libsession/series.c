// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/series.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/table.h"

#define TWO "[0-9][0-9]"
#define NAME_PATTERN TWO TWO "-" TWO "-" TWO "T" TWO "-" TWO "-" TWO "." TWO "[0-9]Z"

static void format_name(uint64_t time, char name[SERIES_NAME_SIZE])
{
	struct tm parts;
	gmtime_r(&(time_t){ (time_t)(time / SECOND) }, &parts);
	size_t length = strftime(name, SERIES_NAME_SIZE, "%Y-%m-%dT%H-%M-%S", &parts);
	snprintf(name + length, SERIES_NAME_SIZE - length, ".%03uZ",
		 (unsigned)(time % SECOND / MILLISECOND));
}

void series_deinit(struct series *series)
{
	vector_deinit(&series->names);
}

struct error *series_add_draft(struct series *series, const struct session_output *output,
			       uint64_t started)
{
	int at = output->directory_fd;

	for (struct series_name name = { 0 };; started += MILLISECOND) {
		format_name(started, name.text);
		if (linkat(at, SESSION_DRAFT, at, name.text, 0) == 0)
			return vector_push(&series->names, name);
		if (errno != EEXIST)
			return error_errno(errno, "cannot link the session %s/%s",
					   output->directory, name.text);
	}
}

const char *series_newest(const struct series *series)
{
	return series->names.count ? series->names.items[series->names.count - 1].text : NULL;
}

void series_drop_newest(struct series *series)
{
	series->names.count -= series->names.count > 0;
}

static int is_of_series(const struct dirent *entry)
{
	return fnmatch(NAME_PATTERN, entry->d_name, 0) == 0;
}

/* Forgets the sessions that something else has moved away, and then removes the oldest. */
static void prune_own(struct series *series, int directory, size_t keep)
{
	size_t count = 0;
	FOR_EACH(name, &series->names) {
		if (faccessat(directory, name->text, F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
		    name->text == series_newest(series))
			series->names.items[count++] = *name;
	}

	size_t surplus = count - MIN(count, keep);
	for (size_t i = 0; i < surplus; i++)
		unlinkat(directory, series->names.items[i].text, 0);
	series->names.count = count - surplus;
	memmove(series->names.items, series->names.items + surplus,
		series->names.count * sizeof(*series->names.items));
}

struct error *series_prune(struct series *series, const struct session_output *output, size_t keep)
{
	prune_own(series, output->directory_fd, keep);

	AUTO_TABLE SET(struct series_name) own = { 0 };
	FOR_EACH(name, &series->names)
		TRY_ALLOC(table_intern(&own, name));

	AUTO_FREE struct dirent **entries = NULL;
	int count = scandirat(output->directory_fd, ".", &entries, is_of_series, alphasort);
	if (count < 0)
		return error_errno(errno, "cannot list %s", output->directory);

	size_t surplus = (size_t)count - MIN((size_t)count, keep);
	for (int i = 0; i < count; i++) {
		struct series_name name = { 0 };
		memcpy(name.text, entries[i]->d_name, strlen(entries[i]->d_name));
		if (surplus && !table_find(&own, &name)) {
			unlinkat(output->directory_fd, name.text, 0);
			surplus--;
		}
		free(entries[i]);
	}
	return NULL;
}
