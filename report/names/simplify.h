// SPDX-License-Identifier: GPL-3.0-or-later
/* Shortens the C++ library's types in a demangled name to what a programmer would write. */
#pragma once

#include "libbase/buffer.h"

/* Appends `name` without inline namespaces and default template arguments. */
void simplify_name(const char *name, struct buffer *out);
