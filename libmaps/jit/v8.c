// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/v8.h"

#include "libbase/table.h"
#include "libbase/text.h"

#define SEVERAL_SCRIPTS UINT64_MAX

enum {
	RECORD_ALIGNMENT = 8
};

/* It is empty unless the name ends in " PATH:LINE:COLUMN". */
static struct cursor script_of(const char *name)
{
	const char *blank = strstr(name, " /");
	if (!blank)
		blank = strstr(name, " file://");
	const char *column = blank ? strrchr(blank, ':') : NULL;
	const char *line = column ? memrchr(blank, ':', (size_t)(column - blank)) : NULL;
	return line ? cursor_over(blank + 1, (size_t)(line - blank - 1)) : (struct cursor){ 0 };
}

void v8_scripts_add(struct v8_scripts *scripts, const char *code_name)
{
	struct cursor script = script_of(code_name);
	uint64_t *known = &scripts->hashes[script.left % V8_SCRIPT_LENGTHS];
	uint64_t hash = XXH3_64bits(script.at, script.left);
	*known = *known && *known != hash ? SEVERAL_SCRIPTS : hash;
}

/* A name ends at the NUL that the next entry's address follows. */
static size_t length_before_entry(struct cursor in, struct v8_code code)
{
	for (size_t length = 0; in.left; length++) {
		if (cursor_u8(&in))
			continue;
		struct cursor next = in;
		uint64_t address = cursor_u64(&next);
		if (address >= code.first_address && address <= code.last_address)
			return length;
	}
	return SIZE_MAX;
}

static bool is_text(const uint8_t *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (bytes[i] < ' ')
			return false;
	}
	return true;
}

/* Padding hides where the last name ends, so take the first length that fits. */
static size_t length_before_padding(struct cursor in, size_t likely)
{
	size_t length = strnlen((const char *)in.at, in.left);
	if (in.left - length <= RECORD_ALIGNMENT && is_text(in.at, length))
		return length;
	return likely < in.left && in.left - likely <= RECORD_ALIGNMENT ? likely : SIZE_MAX;
}

const char *v8_read_file_name(struct cursor *in, uint8_t *record, struct v8_code code,
			      bool is_last_entry)
{
	if (!in->left)
		return NULL;

	struct cursor script = script_of(code.name);
	size_t length = is_last_entry ? length_before_padding(*in, script.left)
				      : length_before_entry(*in, code);
	uint8_t *name = record + (in->at - record);
	cursor_bytes(in, length);
	if (cursor_u8(in) || in->failed)
		return NULL;
	if (is_text(name, length))
		return (const char *)name;

	/* All but baseline code may hold functions from other scripts. */
	bool is_certain = text_starts_with(code.name, "JS:^") ||
			  code.scripts->hashes[length % V8_SCRIPT_LENGTHS] != SEVERAL_SCRIPTS;
	return script.at && length == script.left && is_certain ? memcpy(name, script.at, length)
								: NULL;
}
