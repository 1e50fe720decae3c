// SPDX-License-Identifier: GPL-3.0-or-later
/* Shortens a function's name to fit a line, dropping the least informative parts first. */
#pragma once

#include "libbase/buffer.h"

/*
 * Appends `name` in at most `room` bytes, which must be 8 or more. Text in <> and () is replaced by
 * "...", from the deepest level outwards. If that is not enough, the start is cut off, since the
 * unqualified name comes last.
 */
void elide_name(const char *name, size_t room, struct buffer *out);
