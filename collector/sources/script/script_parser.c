// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/script/script_parser.h"

#include "collector/sources/script/script_word.h"

#define EMPTY_COMM "[unknown]"

void script_parser_init(struct script_parser *parser, struct script_text_options options)
{
	*parser = (struct script_parser){ 0 };
	script_text_init(&parser->text, options);
}

void script_parser_deinit(struct script_parser *parser)
{
	script_text_deinit(&parser->text);
}

/* Copying from a terminal turns the tab before a frame into spaces, and a web page may lose it. */
static bool is_frame(const struct script_layout *layout, struct text_line *line, bool awaits_chain)
{
	if (!line->exists || !line->address_width)
		return false;

	char first = *buffer_text(&line->text);
	if (first == '\t')
		return true;
	if (layout->has_tabbed_frames || !layout->has_chains)
		return first == ' ' && awaits_chain;
	if (layout->has_indented_frames && first != ' ')
		return false;

	/* The second blank line is the heading of a process whose name is empty. */
	if (line->address_width >= COLUMN_WIDTH && line->blanks_before > 1)
		return true;
	return line->address_width >= IP_WIDTH || !layout->has_headings || !line->starts_paragraph;
}

/* Refuses the last line of a text that was cut off in mid-line, which may end in half a symbol. */
static bool accept_frame(struct script_parser *parser, const struct script_frame *frame)
{
	bool has_image = frame->image || frame->is_inlined;
	if (parser->text.current.lacks_newline && parser->last_had_image && !has_image)
		return false;
	parser->last_had_image = has_image;
	parser->text.options.layout->has_symbols |= frame->has_symbol_field;
	return true;
}

static bool follows_blank_heading(const struct script_parser *parser)
{
	const struct text_line *line = &parser->text.current;

	switch (parser->open) {
	case OPEN_NOTHING:
		return true;
	case OPEN_BLANK_HEADING:
		return line->starts_paragraph;
	case OPEN_COMM_HEADING:
		return line->blanks_before > 1;
	default:
		return false;
	}
}

static void read_frame(struct script_parser *parser, char *content, struct script_item *item)
{
	if (!script_parse_frame(content, &item->frame) || !accept_frame(parser, &item->frame))
		return;

	item->frame.is_inlined |= parser->text.current.is_inlined;
	item->kind = ITEM_FRAME;
	if (follows_blank_heading(parser)) {
		item->kind = ITEM_FIRST_FRAME;
		item->sample = (struct script_sample){ .cpu = UINT32_MAX, .period = 1 };
		item->sample.comm = parser->text.options.layout->has_comm ? EMPTY_COMM : NULL;
		parser->open = OPEN_BLANK_HEADING;
	}
}

static void learn_fields(struct script_layout *layout, const struct script_sample *sample)
{
	layout->seen_fields |= sample->fields;
	layout->absent_fields |= FIELD_ALL & ~sample->fields;
	layout->guessed_fields |= sample->guessed_fields;
	layout->has_comm |= sample->comm != NULL;
}

static void read_sample(struct script_parser *parser, char *content, struct script_item *item)
{
	struct script_layout *layout = parser->text.options.layout;
	const struct text_line *line = &parser->text.current;
	struct text_line *next = &parser->text.next;
	struct script_sample *sample = &item->sample;
	struct script_context context = { .absent_fields = layout->absent_fields,
					  .has_padded_frames = layout->has_padded_frames };

	/* A stray line within a chain is no heading. */
	bool precedes_frame = is_frame(layout, next, false);
	context.is_heading =
		precedes_frame && (parser->open == OPEN_NOTHING || line->starts_paragraph ||
				   script_has_time_or_event(content, context));

	/* One text has one layout, so a line that lacks what its neighbours have is no sample. */
	enum script_shape shape = context.is_heading ? MAX(line->shape, SHAPE_PADDED) : line->shape;
	if (shape < parser->shape || (next->exists && !precedes_frame && shape < next->shape &&
				      !(layout->has_chains && next->shape == SHAPE_PADDED)))
		return;
	if (layout->has_chains && shape == SHAPE_LOOSE &&
	    !script_has_time_or_event(content, context))
		return;
	if (!script_parse_sample(content, context, sample) ||
	    (sample->has_frame && !accept_frame(parser, &sample->frame)))
		return;

	/* The first line may be truncated at its start, for example by `tail -c`. */
	if (line->number > 1)
		learn_fields(layout, sample);
	if (!layout->first_time)
		layout->first_time = sample->time;
	if (!sample->comm && layout->has_comm)
		sample->comm = EMPTY_COMM;

	item->kind = ITEM_SAMPLE;
	parser->shape = context.is_heading && shape != SHAPE_TIMED ? SHAPE_LOOSE : shape;
	parser->open = sample->fields ? OPEN_SAMPLE : OPEN_COMM_HEADING;
	parser->awaits_chain = sample->fields & (FIELD_TIME | FIELD_EVENT) && !sample->has_frame;
}

void script_parser_read(struct script_parser *parser, struct script_item *item)
{
	struct text_line *line = &parser->text.current;
	char *content = buffer_text(&line->text);

	item->kind = ITEM_UNKNOWN;
	if (line->is_record) {
		item->kind = ITEM_RECORD;
		item->record = script_find_record(content);
		item->record_time = script_time_of(content);
		parser->open = OPEN_NOTHING;
	} else if (is_frame(parser->text.options.layout, line, parser->awaits_chain)) {
		read_frame(parser, content, item);
	} else {
		read_sample(parser, content, item);
	}
}
