// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A file that the user names for a measurement's results. It is opened before the command starts,
 * so that a bad path costs no run, and emptied only afterwards, so that a bad command costs no
 * file.
 */
#pragma once

#include "libbase/safe_path.h"

struct result_file {
	const char *path; /* not owned */
	struct safe_path place;
	int fd;
	bool is_unused; /* it was made for this run, which has not started */
};

#define RESULT_FILE_CLOSED ((struct result_file){ .place = SAFE_PATH_NONE, .fd = -1 })

/* Root refuses what safe_path_open_file() does. It needs result_file_close() after a failure too.
 */
MUST_CHECK struct error *result_file_open(struct result_file *file, const char *path);

/* The measurement has started: drops the earlier content. */
MUST_CHECK struct error *result_file_start(struct result_file *file);

/* The measurement is over: if the command has removed the file meanwhile, writes it again. */
MUST_CHECK struct error *result_file_restore(const struct result_file *file);

/* Removes a file that was made in vain. */
void result_file_close(struct result_file *file);
