// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Root parses no binary. Before a report opens its first one, it becomes the user nobody for good,
 * and leaves its privileges with a broker (libbase/broker.h). A report that opens no binary never
 * starts one. The broker treats every request as hostile, and does only this:
 *
 *  - It opens, read-only, regular files outside procfs and sysfs that begin with the ELF magic, or
 *    whose real name is that of a compressed kernel module. For a subcommand that shows or packs
 *    source files, any name and content will do.
 *  - It resolves symbolic links in a path.
 *  - It has libdebuginfod download a file by its build id, if DEBUGINFOD_URLS is set.
 *  - It writes the one file or directory that the command line names, through `serve_output`.
 *
 * The functions of libbase/file.h and libbase/open_in_root.h that open regular files for reading
 * turn to the broker when permission is denied, so their callers need not know of it.
 */
#pragma once

#include "libbase/broker.h"

/* The broker's state for the output. This is the context of `serve_output`. */
struct sandbox_output {
	const char *path; /* from the command line; NULL if there is none */
	int directory;	  /* -1 until BROKER_DIRECTORY_OPEN */
};

struct sandbox_policy {
	bool reads_sources;
	const char *output_path;      /* may be NULL */
	broker_handler *serve_output; /* may be NULL */
};

/*
 * Does nothing if the process is not root's, has entered already, or `policy` is NULL. Where there
 * is no other user to become, it warns, and drops only the capabilities.
 */
MUST_CHECK struct error *sandbox_enter(const struct sandbox_policy *policy);
