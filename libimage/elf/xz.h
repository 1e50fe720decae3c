// SPDX-License-Identifier: GPL-3.0-or-later
/* Decompresses xz data. */
#pragma once

#include "libbase/buffer.h"

/* `out` must be empty. The error is a clause about the data. */
MUST_CHECK struct error *xz_decompress(const struct buffer *compressed, size_t max_bytes,
				       struct buffer *out);
