// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/series.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libbase/clock.h"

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

struct error *series_name_draft(const struct session_output *output, uint64_t started,
				char name[SERIES_NAME_SIZE])
{
	for (;; started += MILLISECOND) {
		format_name(started, name);
		if (linkat(output->directory_fd, SESSION_DRAFT, output->directory_fd, name, 0) == 0)
			return NULL;
		if (errno != EEXIST)
			return error_errno(errno, "cannot link the session %s/%s",
					   output->directory, name);
	}
}

static int is_of_series(const struct dirent *entry)
{
	return fnmatch(NAME_PATTERN, entry->d_name, 0) == 0;
}

struct error *series_prune(const struct session_output *output, size_t keep, const char *spared)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandirat(output->directory_fd, ".", &entries, is_of_series, alphasort);
	if (count < 0)
		return error_errno(errno, "cannot list %s", output->directory);

	/* After the clock has been set back, the session being written is not the last by name. */
	size_t surplus = (size_t)count - MIN((size_t)count, keep);
	for (int i = 0; i < count; i++) {
		if (surplus && strcmp(entries[i]->d_name, spared) != 0) {
			unlinkat(output->directory_fd, entries[i]->d_name, 0);
			surplus--;
		}
		free(entries[i]);
	}
	return NULL;
}
