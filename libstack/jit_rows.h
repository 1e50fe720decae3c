// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Unwind rules for generated code. They come from its jitdump's unwind record, or else from its
 * bytes. Code of which neither is known is taken to keep a frame pointer, unless it is a JVM's.
 */
#pragma once

#include "libmaps/jit/jit.h"
#include "libstack/row_set.h"

/* For generated code whose caller cannot be found. */
extern const struct cfi_row row_jit_cannot_unwind;

/* Decodes anew each time, so remember the answer. It lasts as long as `set`. */
MUST_CHECK struct error *jit_find_row(struct row_set *set, struct jit_code *code,
				      struct runtime_addr address, bool is_caller,
				      const struct cfi_row **row);

/* By the word of its jitdump. Where that has none, or `jit` is NULL, the answer is `presumed`. */
bool jit_omits_frame_pointers(const struct jit *jit, bool presumed);

/* Whether the command line or environment of a running JVM tells it to keep frame pointers. */
MUST_CHECK struct error *jvm_is_told_to_keep_frame_pointers(uint32_t tid, bool *is_told);
