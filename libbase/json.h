// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Writes JSON straight into a buffer, and places the commas. No tree is built, so a document may
 * be of any size, and the buffer may be flushed at any point.
 *
 * Each function takes the member's `key`, a literal that needs no escaping. The key is NULL for an
 * element of an array, and for the outermost value.
 */
#pragma once

#include "libbase/buffer.h"

enum json_layout {
	JSON_COMPACT, /* {"a":1,"b":2} */
	JSON_SPACED,  /* {"a": 1, "b": 2} */
};

struct json {
	struct buffer *out;
	enum json_layout layout;
	unsigned depth;
	uint32_t multiline_depths; /* a bit for each open container, which limits them to 31 */
	bool needs_comma;
};

static inline struct json json_writer(struct buffer *out, enum json_layout layout)
{
	return (struct json){ .out = out, .layout = layout };
}

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* Gives each item of the container that was just begun an indented line of its own. */
void json_set_multiline(struct json *json);

/* `text` may be untrusted: it goes through text_escape(). */
void json_write_string(struct json *json, const char *key, const char *text);

/* For text that has been through text_escape(), apart from any tabs. */
void json_write_escaped(struct json *json, const char *key, const char *text);

void json_write_u64(struct json *json, const char *key, uint64_t value);
void json_write_bool(struct json *json, const char *key, bool value);
void json_write_null(struct json *json, const char *key);

/* Writes a value that the caller formats as JSON, such as a number with fixed decimals. */
PRINTF_LIKE(3, 4) void json_write_raw(struct json *json, const char *key, const char *format, ...);
