// SPDX-License-Identifier: GPL-3.0-or-later
/* A table key for a path or name: a 128-bit hash, so that collisions can be ignored. */
#pragma once

#include "libbase/table.h"

typedef XXH128_hash_t text_key;

static inline text_key text_key_of(const char *text)
{
	return XXH3_128bits(text, strlen(text));
}
