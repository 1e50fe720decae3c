// SPDX-License-Identifier: GPL-3.0-or-later
/* Makes room for a new archive in the directory of an old one, as `oparchive` may. */
#pragma once

#include "libbase/error.h"

/* Strict enough that no other directory passes, whatever its subdirectories are called. */
bool archive_is_in(int directory);

/* Removes the parts that archive_layout.h lists, and nothing else. `path` is for messages. */
MUST_CHECK struct error *archive_clear(int directory, const char *path);
