// SPDX-License-Identifier: GPL-3.0-or-later
/* The tree under --output-dir, which repeats the paths of the source files. */
#pragma once

#include "libbase/buffer.h"
#include "report/debug/sandbox.h"

/*
 * Writes `content` to `source` below `root`, and makes the directories. `source` is absolute and
 * has no "..". No link below `root` is followed. A file that is in the way is replaced only if it
 * is an earlier listing.
 */
MUST_CHECK struct error *output_tree_write(const char *root, const char *source,
					   const struct buffer *content);

/* Lets a sandboxed `annotate` read source files, and write listings below `root` if it is given. */
struct sandbox_policy output_tree_sandbox_policy(const char *root);
