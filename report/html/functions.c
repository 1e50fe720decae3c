// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/html/functions.h"

#include "libbase/text.h"
#include "report/names/elide.h"
#include "report/views/keys.h"

enum {
	MAX_SHORT_WIDTH = 160, /* in columns */
	FINE_STEPS_BELOW = 64,
};

static const char *kind_of_code(const struct profile_image *image)
{
	switch (image->kind) {
	case IMAGE_UNKNOWN:
		return "unknown";
	case IMAGE_KERNEL:
	case IMAGE_MODULE:
		return "kernel";
	case IMAGE_JIT:
	case IMAGE_ANON:
		return "generated";
	case IMAGE_NO_STACK:
		return "stackless";
	case IMAGE_HIDDEN:
		return "hidden";
	default:
		return "user";
	}
}

/* Only the page knows how much room a name has, so it gets a choice of ever shorter forms. */
static void put_short_names(struct json *json, const char *label)
{
	AUTO_BUFFER struct buffer name = { 0 };
	AUTO_BUFFER struct buffer shorter = { 0 };
	text_escape(&name, label);

	json_begin_array(json, "short");
	for (size_t room = name.bytes.count; room > 0;) {
		room = room > FINE_STEPS_BELOW ? MIN(room * 3 / 4, MAX_SHORT_WIDTH) : room - 1;
		buffer_clear(&shorter);
		elide_around_name(buffer_text(&name), room, &shorter);
		if (shorter.bytes.count >= name.bytes.count)
			break;

		json_write_escaped(json, NULL, buffer_text(&shorter));
		room = MIN(room, shorter.bytes.count);
		buffer_clear(&name);
		buffer_put_text(&name, buffer_text(&shorter));
	}
	json_end_array(json);
	json->out->failed |= name.failed || shorter.failed;
}

/* The table sorts names without it. */
static void put_return_type(struct json *json, const char *label)
{
	size_t length = return_type_length(label);
	if (!length)
		return;

	AUTO_BUFFER struct buffer type = { 0 };
	buffer_put(&type, label, length);
	json_write_string(json, "returnType", buffer_text(&type));
	json->out->failed |= type.failed;
}

static void put_function(struct json *json, const struct dataset *data,
			 const struct function *function)
{
	image_id image = function->key.image;
	bool has_code = function->key.kind != FUNCTION_TRUNCATED;

	json_begin_object(json, NULL);
	json_write_string(json, "name", function->label);
	if (function->raw_name) {
		put_short_names(json, function->label);
		put_return_type(json, function->label);
	}
	json_write_string(json, "image", has_code ? key_cell(data, KEY_IMAGE, image).label : "");
	json_write_string(json, "kind",
			  has_code ? kind_of_code(&data->profile.images.items[image])
				   : "truncated");
	if (function->key.kind == FUNCTION_INLINED)
		json_write_bool(json, "inlined", true);
	json_end_object(json);
}

void html_put_functions(struct json *json, const struct dataset *data)
{
	json_begin_array(json, "functions");
	FOR_EACH(function, &data->names.functions)
		put_function(json, data, function);
	json_end_array(json);
}
