// SPDX-License-Identifier: GPL-3.0-or-later
/* Writes the tables of firefox_stacks.h. */
#include <ctype.h>

#include "libbase/text.h"
#include "report/export/firefox_stacks.h"

#define RESOURCE_LIBRARY 1

/*
 * The id by which the viewer asks a symbol server for source and assembly: the first 16 bytes of
 * the build id, read as a little-endian GUID, and then an age of 0.
 */
static void put_breakpad_id(struct json *json, const char *build_id)
{
	static const uint8_t order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	char id[2 * sizeof(order) + sizeof("0")] = "";
	size_t length = strlen(build_id);

	memset(id, '0', sizeof(id) - 1);
	for (size_t i = 0; i < 2 * sizeof(order); i++) {
		size_t digit = 2 * (size_t)order[i / 2] + i % 2;
		if (digit < length)
			id[i] = (char)toupper((unsigned char)build_id[digit]);
	}
	json_write_string(json, "breakpadId", length ? id : "");
}

static void put_library(struct json *json, const struct dataset *data, image_id id)
{
	const struct profile_image *image = &data->profile.images.items[id];
	const char *path = names_path(&data->names, image->path);
	const char *build_id = profile_text(&data->profile, image->build_id);

	json_begin_object(json, NULL);
	json_write_string(json, "name", data->names.images[id].label);
	json_write_string(json, "path", path);
	json_write_string(json, "debugName", text_base_name(path));
	json_write_string(json, "debugPath", path);
	json_write_string(json, "arch",
			  profile_text(&data->profile, dataset_run(data)->architecture));
	put_breakpad_id(json, build_id);
	if (*build_id)
		json_write_string(json, "codeId", build_id);
	else
		json_write_null(json, "codeId");
	json_end_object(json);
}

static void put_stack_table(const struct firefox_stacks *stacks, struct json *json)
{
	begin_table(json, "stackTable", stacks->stacks.count);
	PUT_COLUMN(json, "prefix", &stacks->stacks, put_optional, row->caller, NO_ROW);
	PUT_COLUMN(json, "frame", &stacks->stacks, json_write_u64, row->frame);
	json_end_object(json);
}

static void put_frame_table(const struct firefox_stacks *stacks, struct json *json)
{
	__auto_type frames = &stacks->frames;

	begin_table(json, "frameTable", frames->count);
	PUT_COLUMN(json, "address", frames, json_write_raw, "%" PRId32, row->address);
	PUT_COLUMN(json, "inlineDepth", frames, json_write_u64, row->inline_depth);
	PUT_COLUMN(json, "category", frames, json_write_u64, row->category);
	PUT_COLUMN(json, "subcategory", frames, json_write_u64, 0);
	PUT_COLUMN(json, "func", frames, json_write_u64, row->function);
	PUT_COLUMN(json, "nativeSymbol", frames, put_optional, row->symbol, NO_ROW);
	PUT_COLUMN(json, "innerWindowID", frames, json_write_u64, 0);
	PUT_COLUMN(json, "line", frames, put_optional, row->line, 0);
	PUT_COLUMN(json, "column", frames, json_write_null);
	json_end_object(json);
}

static void put_function_table(const struct firefox_stacks *stacks, struct json *json)
{
	__auto_type functions = &stacks->functions;

	begin_table(json, "funcTable", functions->count);
	PUT_COLUMN(json, "name", functions, json_write_u64, row->name);
	PUT_COLUMN(json, "isJS", functions, json_write_bool, row->is_script);
	PUT_COLUMN(json, "relevantForJS", functions, json_write_bool, false);

	/* In this column alone, no row is -1 and not null. */
	PUT_COLUMN(json, "resource", functions, json_write_raw, "%" PRId32, (int32_t)row->library);
	PUT_COLUMN(json, "source", functions, put_optional, row->source, NO_ROW);
	PUT_COLUMN(json, "lineNumber", functions, put_optional, row->line, 0);
	PUT_COLUMN(json, "columnNumber", functions, json_write_null);
	json_end_object(json);
}

static void put_symbol_table(const struct firefox_stacks *stacks, struct json *json)
{
	__auto_type symbols = &stacks->symbols;

	begin_table(json, "nativeSymbols", symbols->count);
	PUT_COLUMN(json, "libIndex", symbols, json_write_u64, row->library);
	PUT_COLUMN(json, "address", symbols, json_write_u64, row->address);
	PUT_COLUMN(json, "name", symbols, json_write_u64, row->name);
	PUT_COLUMN(json, "functionSize", symbols, put_optional, row->size, 0);
	json_end_object(json);
}

static void put_resource_table(const struct firefox_stacks *stacks, struct json *json)
{
	__auto_type libraries = &stacks->libraries;

	begin_table(json, "resourceTable", libraries->count);
	PUT_COLUMN(json, "lib", libraries, json_write_u64, table_index(libraries, row));
	PUT_COLUMN(json, "name", libraries, json_write_u64, row->name);
	PUT_COLUMN(json, "host", libraries, json_write_null);
	PUT_COLUMN(json, "type", libraries, json_write_u64, RESOURCE_LIBRARY);
	json_end_object(json);
}

static void put_source_table(const struct firefox_stacks *stacks, struct json *json)
{
	begin_table(json, "sources", stacks->sources.count);
	PUT_COLUMN(json, "filename", &stacks->sources, json_write_u64, *row);
	PUT_COLUMN(json, "uuid", &stacks->sources, json_write_null);
	json_end_object(json);
}

void firefox_stacks_write(const struct firefox_stacks *stacks, struct json *json)
{
	json_begin_array(json, "libs");
	FOR_EACH(library, &stacks->libraries)
		put_library(json, stacks->data, library->key);
	json_end_array(json);

	json_begin_object(json, "shared");
	put_stack_table(stacks, json);
	put_frame_table(stacks, json);
	put_function_table(stacks, json);
	put_symbol_table(stacks, json);
	put_resource_table(stacks, json);
	put_source_table(stacks, json);
	json_begin_array(json, "stringArray");
	for (string_id id = 0; id < string_pool_count(&stacks->strings); id++)
		json_write_string(json, NULL, string_pool_text(&stacks->strings, id));
	json_end_array(json);
	json_end_object(json);
}
