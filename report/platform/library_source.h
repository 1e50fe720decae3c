// SPDX-License-Identifier: GPL-3.0-or-later
/* Tells the source files of toolchains and installed libraries from those of a program. */
#pragma once

#include <stdbool.h>

/* `path` is as debug data gives it. */
bool is_library_source(const char *path);
