// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/json_value.h"

#include "libbase/text.h"

json_t *value_of_text(const char *text)
{
	AUTO_BUFFER struct buffer safe = { 0 };
	text_escape(&safe, text);
	const char *shown = buffer_text(&safe);
	return safe.failed ? NULL : json_string(shown);
}

void value_set(json_t **object, const char *name, json_t *value)
{
	if (json_object_set_new(*object, name, value) != 0)
		json_decref(TAKE(*object));
}

void value_append(json_t **array, json_t *value)
{
	if (json_array_append_new(*array, value) != 0)
		json_decref(TAKE(*array));
}

static int put_bytes(const char *bytes, size_t size, void *out)
{
	buffer_put(out, bytes, size);
	return 0;
}

void value_put(struct buffer *out, json_t *value)
{
	out->failed |= json_dump_callback(value, put_bytes, out, JSON_ENCODE_ANY) != 0;
	json_decref(value);
}

void json_put_text(struct buffer *out, const char *text)
{
	value_put(out, value_of_text(text));
}
