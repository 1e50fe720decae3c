// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Reads binary data within bounds. A read past the end gives zeroes, empties the cursor and sets
 * `failed`, so a parser may read a whole structure and check once. Numbers are little-endian.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "libbase/macros.h"

struct cursor {
	const uint8_t *at;
	size_t left;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .left = size };
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->left = 0;
	cursor->failed = true;
}

/* Steps over `size` bytes and returns them, or NULL if they are not all there. */
static inline const void *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	if (size > cursor->left) {
		cursor_fail(cursor);
		return NULL;
	}
	const uint8_t *bytes = cursor->at;
	if (size) {
		cursor->at += size;
		cursor->left -= (size_t)size;
	}
	return bytes;
}

/* Steps over `size` bytes and returns a cursor that is confined to them. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	const void *bytes = cursor_bytes(cursor, size);
	return cursor->failed ? (struct cursor){ .failed = true }
			      : cursor_over(bytes, (size_t)size);
}

static inline void cursor_copy(struct cursor *cursor, void *to, size_t size)
{
	const void *bytes = cursor_bytes(cursor, size);
	if (bytes)
		memcpy(to, bytes, size);
	else
		memset(to, 0, size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	uint8_t value;
	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	uint16_t value;
	cursor_copy(cursor, &value, sizeof(value));
	return le16toh(value);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value;
	cursor_copy(cursor, &value, sizeof(value));
	return le32toh(value);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value;
	cursor_copy(cursor, &value, sizeof(value));
	return le64toh(value);
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
	if (cursor->left && *cursor->at < 0x80)
		return cursor_u8(cursor);

	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return cursor->failed ? 0 : value;
	}
	cursor_fail(cursor);
	return 0;
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
	size_t before = cursor->left;
	uint64_t value = cursor_uleb(cursor);
	size_t bits = (before - cursor->left) * 7;
	if (!cursor->failed && bits < 64 && (value >> (bits - 1)))
		value |= UINT64_MAX << bits;
	return (int64_t)value;
}

/* Steps over a string and its NUL. Returns "" if there is no NUL. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
	if (!end) {
		cursor_fail(cursor);
		return "";
	}
	return cursor_bytes(cursor, (uint64_t)(end - cursor->at) + 1);
}
