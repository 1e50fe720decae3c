// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Downloads files by their build id, in hex, from the servers in DEBUGINFOD_URLS. Without that
 * variable, or without libdebuginfod, nothing is loaded or asked. Each function appends the path of
 * the cached file, or nothing. The file is not yet known to be the right one.
 */
#pragma once

#include "libbase/buffer.h"

MUST_CHECK struct error *debuginfod_fetch_debug(const char *build_id, struct buffer *path);
MUST_CHECK struct error *debuginfod_fetch_binary(const char *build_id, struct buffer *path);

/* Whether DEBUGINFOD_URLS is set, but has no effect because libdebuginfod cannot be loaded. */
bool debuginfod_lacks_library(void);
