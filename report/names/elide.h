// SPDX-License-Identifier: GPL-3.0-or-later
/* Shortens a function's name to fit a line, giving up the least telling parts first. */
#pragma once

#include "libbase/buffer.h"

/*
 * Appends `name` in at most `room` bytes, which must be 8 or more. What stands in <> and () gives
 * way to "...", from the deepest level outwards. After that the start goes, since a name's own part
 * comes last.
 */
void elide_name(const char *name, size_t room, struct buffer *out);
