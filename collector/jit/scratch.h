// SPDX-License-Identifier: GPL-3.0-or-later
/* Our own directory for what runtimes write. Others may write there, so no link is followed. */
#pragma once

#include <limits.h>

#include "libbase/error.h"

struct scratch {
	int parent;
	int fd; /* -1 if there is no directory */
	char name[sizeof("hotbin-jit-0123456789abcdef")];
};

#define SCRATCH_NONE ((struct scratch){ .parent = -1, .fd = -1 })

/* Makes it inside `parent`, under an unguessable name. `scratch` starts as SCRATCH_NONE. */
MUST_CHECK struct error *scratch_create(struct scratch *scratch, int parent, mode_t mode);

/* Removes it with all that it holds. May be called more than once. */
void scratch_remove(struct scratch *scratch);

/* Closes the descriptors, and leaves the directory in place. */
void scratch_close(struct scratch *scratch);

/* Calls `visit` for each name in a directory, which may be an O_PATH descriptor. */
void directory_for_each(int directory,
			void (*visit)(int directory, const char *name, void *context),
			void *context);
