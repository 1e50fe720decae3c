// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * An output file that the user names. It is opened before the command starts, so that a bad path
 * fails before any work is done. It is truncated only after the command has started, so that a
 * mistyped command does not destroy the old content.
 */
#pragma once

#include "libbase/safe_path.h"

struct result_file {
	const char *path; /* not owned */
	struct safe_path resolved;
	int fd;
	bool is_unused; /* we created it, and the measurement has not started yet */
};

#define RESULT_FILE_CLOSED ((struct result_file){ .resolved = SAFE_PATH_NONE, .fd = -1 })

/*
 * Under root, this rejects the same unsafe paths as safe_path_open_file(). The file needs
 * result_file_close() after a failure too.
 */
MUST_CHECK struct error *result_file_open(struct result_file *file, const char *path);

/* Call this once the measurement has started. It truncates the file. */
MUST_CHECK struct error *result_file_start(struct result_file *file);

/* Call this at the end. If the command has unlinked the file meanwhile, it is created again. */
MUST_CHECK struct error *result_file_restore(const struct result_file *file);

/* Also removes the file if we created it and the measurement never started. */
void result_file_close(struct result_file *file);
