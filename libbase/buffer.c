// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/buffer.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

void buffer_deinit(struct buffer *buffer)
{
	vector_deinit(&buffer->bytes);
	buffer->failed = false;
}

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
	/* One byte is kept spare for buffer_text(). */
	if (buffer->failed || size == SIZE_MAX || vector_reserve(&buffer->bytes, size + 1)) {
		buffer->failed = true;
		return NULL;
	}
	buffer->bytes.count += size;
	return buffer->bytes.items + buffer->bytes.count - size;
}

void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
	uint8_t *room = size ? buffer_extend(buffer, size) : NULL;
	if (room)
		memcpy(room, bytes, size);
}

void buffer_put_u16(struct buffer *buffer, uint16_t value)
{
	value = htole16(value);
	buffer_put(buffer, &value, sizeof(value));
}

void buffer_put_u32(struct buffer *buffer, uint32_t value)
{
	value = htole32(value);
	buffer_put(buffer, &value, sizeof(value));
}

void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
	value = htole64(value);
	buffer_put(buffer, &value, sizeof(value));
}

void buffer_put_uleb(struct buffer *buffer, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_put_u8(buffer, (uint8_t)(value | 0x80));
	buffer_put_u8(buffer, (uint8_t)value);
}

void buffer_put_sleb(struct buffer *buffer, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		buffer_put_u8(buffer, (uint8_t)(value | 0x80));
	buffer_put_u8(buffer, (uint8_t)(value & 0x7f));
}

void buffer_put_text(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text));
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list args)
{
	/* Most pieces are short, and are then formatted only once. */
	char piece[256];
	va_list copy;
	va_copy(copy, args);
	int length = vsnprintf(piece, sizeof(piece), format, copy);
	va_end(copy);

	if (length < 0) {
		buffer->failed = true;
	} else if ((size_t)length < sizeof(piece)) {
		buffer_put(buffer, piece, (size_t)length);
	} else {
		char *room = (char *)buffer_extend(buffer, (size_t)length + 1);
		if (room) {
			vsnprintf(room, (size_t)length + 1, format, args);
			buffer->bytes.count--;
		}
	}
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	buffer_vprintf(buffer, format, args);
	va_end(args);
}

char *buffer_text(struct buffer *buffer)
{
	uint8_t *end = buffer_extend(buffer, 0);
	if (!end)
		return "";
	*end = 0;
	return (char *)buffer->bytes.items;
}
