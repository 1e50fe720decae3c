// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Demangles the names of C++, Rust, D, Ada, Java and OCaml, of any size, safely. A long name can
 * overflow libiberty's stack, and a short one can expand to gigabytes, so names that might do
 * either go to a child process with a time limit. A name that defeats it stays mangled.
 */
#pragma once

#include <sys/types.h>

#include "libbase/buffer.h"

/* Starts as all zeroes. The child is started when it is first needed. */
struct demangler {
	pid_t child;
	int socket; /* open while there is a child */
};

void demangler_deinit(struct demangler *demangler);

/*
 * Appends `name` demangled, or as it is where it is not mangled. `ada_units` is that of its image:
 * see struct profile_image.
 */
void demangle(struct demangler *demangler, const char *name, const char *ada_units,
	      struct buffer *out);
