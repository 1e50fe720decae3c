// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/script/script_frame_line.h"

#include "collector/sources/script/script_word.h"
#include "libmaps/mmap_event.h"

static void trim_end(char *text)
{
	for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
		text[--length] = '\0';
}

/* Cuts "+0xOFFSET" off the end, if it is there. */
static void cut_offset(char *text, uint64_t *offset)
{
	char *plus = strrchr(text, '+');
	uint64_t value;
	if (plus && text_starts_with(plus, "+0x") && text_to_u64(plus + 1, 16, &value)) {
		*plus = '\0';
		*offset = value;
	}
}

/* An image such as a BPF program has no path. Only an offset before it tells it from a symbol. */
static char *find_relative_image(char *text)
{
	char *plus = strrchr(text, '+');
	const char *at = plus ? plus + 1 : "";
	uint64_t offset;

	if (text_starts_with(at, "0x") && text_scan_u64(&at, 16, &offset) &&
	    text_starts_with(at, " ("))
		return text + (at - text);
	return NULL;
}

/* Cuts " (IMAGE)" off the end. A symbol may have brackets too, and an image " (deleted)". */
static void take_image(char *text, struct script_frame *frame)
{
	char *open = NULL;
	if (!text_ends_with(text, ")"))
		return;
	for (char *at = text; (at = strstr(at, " (")); at++) {
		if (at[2] == '/' || at[2] == '[' || strcmp(at, " (inlined)") == 0)
			open = at;
	}
	if (!open)
		open = find_relative_image(text);
	if (!open)
		return;

	char *image = open + strlen(" (");
	*open = '\0';
	image[strlen(image) - 1] = '\0';
	frame->is_inlined = strcmp(image, "inlined") == 0;
	frame->image = frame->is_inlined ? NULL : image;

	uint64_t ignored;
	cut_offset(image, &ignored); /* the field "dsoff" adds one */
	if (text_ends_with(image, DELETED_SUFFIX))
		image[strlen(image) - strlen(DELETED_SUFFIX)] = '\0';
}

bool script_parse_frame(char *line, struct script_frame *frame)
{
	struct word address = word_at(line);

	*frame = (struct script_frame){ 0 };
	if (!word_to_number(address, 16, &frame->address))
		return false;

	char *rest = line + address.width;
	trim_end(rest);
	take_image(rest, frame);
	trim_end(rest);
	rest += strspn(rest, BLANKS);

	cut_offset(rest, &frame->offset);
	frame->has_symbol_field = *rest;
	if (*rest && strcmp(rest, "[unknown]") != 0)
		frame->symbol = rest;
	return true;
}
