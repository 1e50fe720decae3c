// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Repairs the file names in V8's JIT_CODE_DEBUG_INFO records. Unless a script's name is one flat
 * Latin-1 string, Node 20 frees its copy of the name before writing it. The record then holds
 * garbage of the right length, which may contain NULs. The code's name, such as "JS:*f
 * /app/a.js:1:9", still gives the path of the function's own script.
 */
#pragma once

#include "libmaps/jit/dialect.h"

extern const struct jitdump_dialect v8_jitdump_dialect;
