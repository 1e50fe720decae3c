// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Repairs the file names in V8's line records. Unless a script's name is one flat Latin-1 string,
 * Node 20 frees its copy before writing it. The record then has the right number of wrong bytes,
 * with NULs among them. The name of the code, "JS:*f /app/a.js:1:9", still gives its own script.
 */
#pragma once

#include "libmaps/jit/dialect.h"

extern const struct jitdump_dialect v8_jitdump_dialect;
