// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Builds bytes or text; the counterpart of a cursor. All zeroes is an empty buffer. When memory
 * runs out, `failed` is set and later writes do nothing, so a writer may check once at its end.
 */
#pragma once

#include <stdarg.h>

#include "libbase/vector.h"

struct buffer {
	VECTOR(uint8_t) bytes;
	bool failed;
};

void buffer_deinit(struct buffer *buffer);

#define AUTO_BUFFER CLEANUP(buffer_deinit)

static inline void buffer_clear(struct buffer *buffer)
{
	buffer->bytes.count = 0;
}

MUST_CHECK static inline struct error *buffer_check(const struct buffer *buffer)
{
	return buffer->failed ? error_no_memory() : NULL;
}

/* Appends `size` bytes for the caller to fill, or returns NULL. */
uint8_t *buffer_extend(struct buffer *buffer, size_t size);

void buffer_put(struct buffer *buffer, const void *bytes, size_t size);

static inline void buffer_put_u8(struct buffer *buffer, uint8_t value)
{
	if (buffer->bytes.count + 1 < buffer->bytes.raw.capacity && !buffer->failed)
		buffer->bytes.items[buffer->bytes.count++] = value;
	else
		buffer_put(buffer, &value, sizeof(value));
}

void buffer_put_u16(struct buffer *buffer, uint16_t value);
void buffer_put_u32(struct buffer *buffer, uint32_t value);
void buffer_put_u64(struct buffer *buffer, uint64_t value);
void buffer_put_uleb(struct buffer *buffer, uint64_t value);
void buffer_put_sleb(struct buffer *buffer, int64_t value);

/* Text goes in without its NUL. */
void buffer_put_text(struct buffer *buffer, const char *text);
PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);
PRINTF_LIKE(2, 0) void buffer_vprintf(struct buffer *buffer, const char *format, va_list args);

/*
 * The content as a C string, valid until the next write; "" after a failure. Once the buffer has
 * content, this allocates nothing, so it may follow buffer_check().
 */
char *buffer_text(struct buffer *buffer);
