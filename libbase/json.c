// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/json.h"

#include <inttypes.h>
#include <string.h>

#include "libbase/text.h"

static bool is_multiline(const struct json *json)
{
	return json->multiline_depths >> json->depth & 1;
}

static void start_line(const struct json *json, unsigned depth)
{
	buffer_put_u8(json->out, '\n');
	while (depth--)
		buffer_put_text(json->out, "  ");
}

static void begin_value(struct json *json, const char *key)
{
	bool is_spaced = json->layout == JSON_SPACED;

	if (json->needs_comma)
		buffer_put_text(json->out, is_spaced && !is_multiline(json) ? ", " : ",");
	json->needs_comma = true;
	if (is_multiline(json))
		start_line(json, json->depth);
	if (key) {
		buffer_put_u8(json->out, '"');
		buffer_put_text(json->out, key);
		buffer_put_text(json->out, is_spaced ? "\": " : "\":");
	}
}

static void begin_container(struct json *json, const char *key, uint8_t bracket)
{
	begin_value(json, key);
	buffer_put_u8(json->out, bracket);
	json->depth++;
	json->needs_comma = false;
}

static void end_container(struct json *json, uint8_t bracket)
{
	if (is_multiline(json) && json->needs_comma)
		start_line(json, json->depth - 1);
	buffer_put_u8(json->out, bracket);
	json->multiline_depths &= ~(1U << json->depth);
	json->depth--;
	json->needs_comma = true;
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
	end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
	end_container(json, ']');
}

void json_set_multiline(struct json *json)
{
	json->multiline_depths |= 1U << json->depth;
}

/* Writes a JSON string for UTF-8 whose only control character is the tab. */
static void put_quoted(struct buffer *out, const char *text)
{
	buffer_put_u8(out, '"');
	while (*text) {
		size_t length = strcspn(text, "\"\\\t");
		buffer_put(out, text, length);
		text += length;
		if (!*text)
			break;
		buffer_put_u8(out, '\\');
		buffer_put_u8(out, *text == '\t' ? 't' : (uint8_t)*text);
		text++;
	}
	buffer_put_u8(out, '"');
}

void json_write_escaped(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	put_quoted(json->out, text);
}

void json_write_string(struct json *json, const char *key, const char *text)
{
	AUTO_BUFFER struct buffer escaped = { 0 };

	text_escape(&escaped, text);
	json_write_escaped(json, key, buffer_text(&escaped));
	json->out->failed |= escaped.failed;
}

void json_write_u64(struct json *json, const char *key, uint64_t value)
{
	json_write_raw(json, key, "%" PRIu64, value);
}

void json_write_bool(struct json *json, const char *key, bool value)
{
	json_write_raw(json, key, "%s", value ? "true" : "false");
}

void json_write_null(struct json *json, const char *key)
{
	json_write_raw(json, key, "null");
}

void json_write_raw(struct json *json, const char *key, const char *format, ...)
{
	va_list args;

	begin_value(json, key);
	va_start(args, format);
	buffer_vprintf(json->out, format, args);
	va_end(args);
}
