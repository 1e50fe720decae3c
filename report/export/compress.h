// SPDX-License-Identifier: GPL-3.0-or-later
/* Each of these appends `plain`, compressed. It fails if either buffer has run out of memory. */
#pragma once

#include "libbase/buffer.h"

MUST_CHECK struct error *gzip_put(struct buffer *out, const struct buffer *plain);
MUST_CHECK struct error *zlib_put(struct buffer *out, const struct buffer *plain);
