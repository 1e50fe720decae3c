// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Root parses no binary. Before a report opens its first one, it becomes the user nobody for good,
 * and leaves its privileges with a broker (libbase/broker.h). The broker treats every request as
 * hostile, and does only this:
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

struct sandbox {
	struct sandbox_policy policy;
	int idle_broker; /* the connection that sandbox_prepare() made, or -1 */
};

static inline struct sandbox sandbox_of(struct sandbox_policy policy)
{
	return (struct sandbox){ .policy = policy, .idle_broker = -1 };
}

void sandbox_deinit(struct sandbox *sandbox);

#define AUTO_SANDBOX CLEANUP(sandbox_deinit)

/*
 * Forks the broker ahead of need, while the heap is small. After a later fork, the process would
 * copy each page of a loaded session that it writes to. The policy must not change afterwards.
 */
void sandbox_prepare(struct sandbox *sandbox);

/*
 * Where there is no other user to become, this warns, and drops only the capabilities. Like
 * sandbox_prepare(), it does nothing if the process is not root's, has entered already, or
 * `sandbox` is NULL.
 */
MUST_CHECK struct error *sandbox_enter(struct sandbox *sandbox);
