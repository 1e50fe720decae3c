// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/export/frame_lines.h"

#include "libbase/message.h"

struct error *frame_lines_find(frame_lines *lines, struct names *names, frame_id frame)
{
	struct frame_line line = { .file = "" };

	lines->count = 0;
	if (!frame) {
		TRY(names_truncated(names, &line.function));
		return vector_push(lines, line);
	}

	struct function_chain functions;
	struct position_chain positions = { 0 };
	TRY(names_expand(names, frame, &functions));
	if (!names->style.omits_inlines)
		TRY(names_positions(names, frame, &positions));

	for (size_t i = 0; i < functions.count; i++) {
		line.function = functions.items[functions.count - 1 - i];
		if (i < positions.count) {
			line.file = positions.items[i].file;
			line.line = positions.items[i].line;
			line.function_line = positions.items[i].function_line;
		}
		TRY(vector_push(lines, line));
	}
	return NULL;
}

struct error *frame_lines_warnings(struct warnings *all, const struct warnings *reported,
				   const struct dataset *data)
{
	FOR_EACH(line, &reported->lines.strings) {
		string_id id;
		TRY(string_pool_add(&all->lines, line->text, &id));
	}
	TRY(warnings_gather(all, data));
	for (string_id id = string_pool_count(&reported->lines);
	     id < string_pool_count(&all->lines); id++)
		message("%s", string_pool_text(&all->lines, id));
	return NULL;
}
