// SPDX-License-Identifier: GPL-3.0-or-later
/* A table's key for a path or a name: a hash that is wide enough to stand for the text. */
#pragma once

#include "libbase/table.h"

typedef XXH128_hash_t text_key;

static inline text_key text_key_of(const char *text)
{
	return XXH3_128bits(text, strlen(text));
}
