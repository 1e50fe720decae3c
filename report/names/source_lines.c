// SPDX-License-Identifier: GPL-3.0-or-later
/* The source lines of frames and functions, each named once. */
#include <inttypes.h>

#include "libbase/text.h"
#include "report/names/names.h"

static struct error *name_line(struct names *names, struct source_line *line,
			       const struct position *position)
{
	AUTO_BUFFER struct buffer text = { 0 };
	buffer_printf(&text, "%s:%" PRIu32, position->file, position->line);
	TRY(names_intern_label(names, &text, &line->text));
	line->label = names->style.long_paths ? line->text : text_base_name(line->text);
	line->raw_function = position->function;
	return NULL;
}

/* `position` may be NULL. */
static struct error *intern_line(struct names *names, const struct position *position, line_id *id)
{
	struct line_key key = { 0 };
	if (position && *position->file) {
		TRY(string_pool_add(&names->labels, position->file, &key.file));
		key.number = position->line;
	}
	struct source_line *line = table_intern(&names->source_lines, &key);
	TRY_ALLOC(line);
	*id = table_index(&names->source_lines, line);
	return position && key.file && !line->text ? name_line(names, line, position) : NULL;
}

static struct error *find_line(struct names *names, frame_id frame, line_id *id)
{
	struct position_chain chain;
	TRY(names_positions(names, frame, &chain));
	const struct position *own = position_chain_own(chain, names->style.omits_inlines);

	TRY(intern_line(names, own, id));
	struct source_line *line = &names->source_lines.items[*id];
	if (!own || !line->text)
		return NULL;

	line->is_shared |= strcmp(line->raw_function, own->function) != 0;
	if (own + 1 < chain.items + chain.count && !line->inlined) {
		function_id inlined;
		TRY(names_find_inlined(names, frame, own, &inlined));
		line->inlined = names_function(names, inlined)->label;
	}
	return NULL;
}

struct error *names_resolve_line(struct names *names, frame_id frame, line_id *id)
{
	if (!names->frame_lines[frame]) {
		TRY(find_line(names, frame, id));
		names->frame_lines[frame] = *id + 1;
	}
	*id = names->frame_lines[frame] - 1;
	return NULL;
}

/*
 * A session stores the lines of JIT code only for sampled addresses, so the lowest of those stands
 * in for the function's first line.
 */
struct error *names_locate(struct names *names, function_id id)
{
	struct function *function = &names->functions.items[id];
	if (function->source)
		return NULL;

	struct position_chain chain = { 0 };
	if (function->lowest_source)
		TRY(lines_resolve(&names->lines, function->lowest_source, &chain));
	else if (function->has_start && !function->spellings)
		TRY(lines_resolve_address(&names->lines, function->key.image, function->key.start,
					  &chain));

	const struct position *outermost = chain.count ? &chain.items[chain.count - 1] : NULL;
	line_id line;
	TRY(intern_line(names, outermost, &line));
	function->source = line + 1;
	return NULL;
}
