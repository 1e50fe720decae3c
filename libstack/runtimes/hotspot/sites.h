// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * Describes an address in a blob: its function, and the methods and lines that are inlined there.
 */
#pragma once

#include "libstack/runtimes/hotspot/blobs.h"
#include "libstack/runtimes/runtime_frame.h"

enum {
	MAX_INLINE_DEPTH = 128
};

/*
 * `blob` is what blob_find() gave for the query, and `flags` are added to the frame's own. Returns
 * NULL if the blob can no longer be read.
 */
struct runtime_frame *site_describe(struct vm *vm, struct blob *blob, struct code_query query,
				    uint32_t flags);
