// SPDX-License-Identifier: GPL-3.0-or-later
/* All use of libbfd, whose interface changes from one release to the next. */
#pragma once

#include "libbase/macros.h"

/* libiberty refuses longer C++ names unless its limits are lifted. */
enum {
	BINUTILS_LONGEST_NAME = 1024
};

/*
 * Returns a C++ or Rust name demangled, for the caller to free, or NULL. Time and memory can grow
 * exponentially with the name, and when `unlimited` the stack can overflow: see demangle.h.
 */
char *binutils_demangle(const char *name, bool unlimited);
