// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/script/script_survey.h"

#include "collector/sources/script/script_parser.h"
#include "collector/sources/script/script_word.h"

/* A single occurrence can be chance, such as a title above a list of addresses. */
enum {
	MIN_HEADINGS = 2,
	MIN_WIDE_GAPS = 2,
};

struct line_counts {
	unsigned adjacent; /* lines with no blank line before them */
	unsigned paragraphs;
	unsigned wide_gaps;
	unsigned non_addresses;
	unsigned headings;
	unsigned indented_frames;
	unsigned padded_frames;
	unsigned tabbed_frames;
	bool has_certain_heading;
	bool has_padding;
};

static bool advance(struct script_text *text, struct error **failure)
{
	struct error *err = script_text_advance(text);
	bool has_failed = err;

	*failure = error_ignore_unless_oom(err);
	return !has_failed && text->current.exists;
}

/* Where tabs were deleted, only the padding of short addresses is left to indent a frame. */
static void count_frame(struct line_counts *counts, struct text_line *frame)
{
	char first = *buffer_text(&frame->text);

	counts->tabbed_frames += first == '\t';
	counts->indented_frames +=
		first == '\t' || (first == ' ' && frame->address_width != COLUMN_WIDTH);
	counts->padded_frames += frame->address_width >= IP_WIDTH;
}

/* A heading may look like an address, as a tid does, but it is not padded as a frame is. */
static bool may_be_heading(const struct text_line *line, struct text_line *next)
{
	if (!line->address_width)
		return next->address_width;
	return next->address_width >= COLUMN_WIDTH && strchr(BLANKS, *buffer_text(&next->text)) &&
	       line->address_width < MIN(next->address_width, (size_t)IP_WIDTH);
}

/* Whether it is plainly a sample with no address, and not a title. It changes the line. */
static bool awaits_frames(char *line)
{
	struct script_sample sample;
	return script_parse_sample(line, (struct script_context){ 0 }, &sample) &&
	       !sample.has_frame && sample.fields & (FIELD_TIME | FIELD_IDS);
}

static void count_line(struct line_counts *counts, struct script_text *text)
{
	struct text_line *line = &text->current;
	struct text_line *next = &text->next;
	char *content = buffer_text(&line->text);
	if (line->is_record)
		return;

	counts->has_padding |= strstr(content, "  ") != NULL;
	counts->non_addresses += !line->address_width;
	if (next->exists && !next->is_record) {
		counts->adjacent += !next->blanks_before;
		counts->paragraphs += next->starts_paragraph;
		counts->wide_gaps += next->blanks_before > 1;
	}

	if (*content == '\t' && line->address_width) {
		count_frame(counts, line);
	} else if (next->exists && !next->starts_paragraph && may_be_heading(line, next)) {
		bool is_certain = awaits_frames(content);
		counts->has_certain_heading |= is_certain;
		counts->headings += line->starts_paragraph;
		if (is_certain || line->starts_paragraph)
			count_frame(counts, next);
	}
}

static struct error *count_lines(struct script_layout *layout, struct input *input,
				 struct line_counts *counts)
{
	CLEANUP(script_text_deinit)
	struct script_text text;
	script_text_init(&text, (struct script_text_options){ input, layout, .is_preview = true });
	struct error *failure;

	*counts = (struct line_counts){ 0 };
	while (advance(&text, &failure))
		count_line(counts, &text);
	return failure;
}

static struct error *survey_chains(struct script_layout *layout, struct input *input)
{
	struct line_counts counts;

	TRY(count_lines(layout, input, &counts));
	layout->is_double_spaced = !counts.adjacent && counts.paragraphs > counts.wide_gaps;
	if (layout->is_double_spaced)
		TRY(count_lines(layout, input, &counts));

	layout->has_padding = counts.has_padding;
	layout->has_tabbed_frames = counts.tabbed_frames;
	layout->has_headings = counts.has_certain_heading || counts.headings >= MIN_HEADINGS;
	layout->has_chains = layout->has_headings || counts.tabbed_frames;
	layout->has_indented_frames = layout->has_chains && counts.indented_frames;
	layout->has_padded_frames = layout->has_chains && counts.padded_frames;

	/* Where no field is printed before 'ip', each heading is a second blank line. */
	layout->has_address_groups =
		!layout->has_chains && !counts.non_addresses && counts.paragraphs;
	layout->has_chains |= layout->has_address_groups && counts.wide_gaps >= MIN_WIDE_GAPS &&
			      counts.wide_gaps == counts.paragraphs;
	return NULL;
}

static struct error *survey_fields(struct script_layout *layout, struct input *input)
{
	CLEANUP(script_parser_deinit)
	struct script_parser parser;
	script_parser_init(&parser,
			   (struct script_text_options){ input, layout, .is_preview = true });
	struct error *failure;

	while (advance(&parser.text, &failure)) {
		struct script_item item;
		script_parser_read(&parser, &item);
	}
	return failure;
}

struct error *script_survey(struct script_layout *layout, struct input *input)
{
	TRY(survey_chains(layout, input));

	/*
	 * A wrong guess at one field hides the fields to its left, which then seem absent. So only
	 * the first disproved guess is marked as absent, and the lines are parsed again.
	 */
	for (;;) {
		struct script_layout found = *layout;
		TRY(survey_fields(&found, input));

		unsigned disproved = found.guessed_fields & found.absent_fields;
		if (!disproved) {
			*layout = found;
			return NULL;
		}
		layout->absent_fields |= disproved & -disproved;
	}
}
