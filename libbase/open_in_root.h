// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Resolves a path as another process would. That process may be in a container, and the symbolic
 * links under its root are untrusted.
 */
#pragma once

#include <sys/stat.h>

#include "libbase/macros.h"

/*
 * Gives an O_PATH descriptor for `path`, resolved as if the directory `root`, such as
 * "/proc/42/root", were "/". No link and no ".." leads out of it. Returns -1 and sets errno on
 * failure. Pass the result to file_reopen_regular().
 */
int open_in_root(const char *root, const char *path);

/* The same without openat2(), which Linux before 5.6 and some seccomp filters lack. */
int open_in_root_by_walking(int root, const char *path);
