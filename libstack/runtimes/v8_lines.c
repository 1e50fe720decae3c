// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/v8_lines.h"

#include "libbase/table.h"
#include "libbase/text.h"

#define SEVERAL_SCRIPTS UINT64_MAX

enum {
	RECORD_ALIGNMENT = 8,
	SCRIPT_LENGTHS = 256,
};

/*
 * Indexed by the length of a script's path: the hash of the only path seen with that length, or
 * SEVERAL_SCRIPTS, or 0 if there is none.
 */
struct scripts {
	uint64_t hashes[SCRIPT_LENGTHS];
};

static bool is_from_v8(const struct jitdump_header *header)
{
	return header->padding == JITDUMP_V8_PADDING;
}

/* The script's path. It is empty unless the name ends in " PATH:LINE:COLUMN". */
static struct cursor script_of(const char *name)
{
	const char *blank = strstr(name, " /");
	if (!blank)
		blank = strstr(name, " file://");
	const char *column = blank ? strrchr(blank, ':') : NULL;
	const char *line = column ? memrchr(blank, ':', (size_t)(column - blank)) : NULL;
	return line ? cursor_over(blank + 1, (size_t)(line - blank - 1)) : (struct cursor){ 0 };
}

static void add_script(void *state, const char *code_name)
{
	struct scripts *scripts = state;
	struct cursor script = script_of(code_name);
	uint64_t *known = &scripts->hashes[script.left % SCRIPT_LENGTHS];
	uint64_t hash = XXH3_64bits(script.at, script.left);
	*known = *known && *known != hash ? SEVERAL_SCRIPTS : hash;
}

/* A corrupt name may contain NULs. It ends at the first NUL that a valid address follows. */
static size_t length_before_entry(struct cursor in, const struct line_record *record)
{
	for (size_t length = 0; in.left; length++) {
		if (cursor_u8(&in))
			continue;
		struct cursor next = in;
		uint64_t address = cursor_u64(&next);
		if (address >= record->first_address && address <= record->last_address)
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

/*
 * The last name is followed by padding, not by an address. Its length is that of the string if that
 * is valid text, or else `likely`. Either must end within the record's final padding.
 */
static size_t length_before_padding(struct cursor in, size_t likely)
{
	size_t length = strnlen((const char *)in.at, in.left);
	if (in.left - length <= RECORD_ALIGNMENT && is_text(in.at, length))
		return length;
	return likely < in.left && in.left - likely <= RECORD_ALIGNMENT ? likely : SIZE_MAX;
}

static const char *read_file_name(const void *state, const struct line_record *record,
				  struct cursor *in, bool is_last_entry)
{
	if (!in->left)
		return NULL;

	const struct scripts *scripts = state;
	struct cursor script = script_of(record->code->name);
	size_t length = is_last_entry ? length_before_padding(*in, script.left)
				      : length_before_entry(*in, record);
	uint8_t *name = record->bytes + (in->at - record->bytes);
	cursor_bytes(in, length);
	if (cursor_u8(in) || in->failed)
		return NULL;
	if (is_text(name, length))
		return (const char *)name;

	/* Code other than baseline ("JS:^") may have inlined functions from other scripts. */
	bool is_certain = text_starts_with(record->code->name, "JS:^") ||
			  scripts->hashes[length % SCRIPT_LENGTHS] != SEVERAL_SCRIPTS;
	return script.at && length == script.left && is_certain ? memcpy(name, script.at, length)
								: NULL;
}

const struct jitdump_dialect v8_jitdump_dialect = {
	.matches = is_from_v8,
	.shifts_line_addresses = true,
	.state_size = sizeof(struct scripts),
	.on_load = add_script,
	.read_file_name = read_file_name,
};
