// SPDX-License-Identifier: GPL-3.0-or-later
/* The part of a function's name that survives a rebuild. */
#pragma once

#include "libbase/buffer.h"

/* Appends `name` without Rust's hashes and the suffixes that compilers give to clones. */
void stable_name_put(struct buffer *out, const char *name);
