// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/script/perf_script.h"

#include <inttypes.h>

#include "collector/sources/script/script_parser.h"
#include "collector/sources/script/script_sink.h"
#include "collector/sources/script/script_survey.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	MAX_LINES_SHOWN = 5,
	SHOWN_BYTES = 60,
};

struct script_reader {
	struct importer *importer;
	struct script_layout layout;
	struct script_parser parser;
	struct script_sink sink;

	uint64_t first_line; /* that is not blank, a comment or a message */
	uint64_t lines_skipped;
	uint64_t samples;
	uint64_t addressed_samples;
	uint64_t data_samples; /* whose address may be a data column */
	bool has_ambiguous_tid;
	bool lacks_address;   /* the last sample has none so far */
	bool format_detected; /* a line had an address, or else a time and an event */
};

static void reader_deinit(struct script_reader *reader)
{
	script_sink_deinit(&reader->sink);
	script_parser_deinit(&reader->parser);
}

static struct error *begin_sample(struct script_reader *reader, const struct script_sample *sample)
{
	reader->samples++;
	reader->addressed_samples += sample->has_frame;
	reader->data_samples += sample->may_be_data;
	reader->has_ambiguous_tid |= sample->may_be_period;
	reader->lacks_address = !sample->has_frame;
	reader->format_detected |=
		sample->has_frame || (sample->fields & FIELD_TIME && sample->event);
	return script_sink_begin(&reader->sink, sample);
}

static struct error *add_frame(struct script_reader *reader, const struct script_frame *frame)
{
	reader->addressed_samples += reader->lacks_address;
	reader->lacks_address = false;
	reader->format_detected = true;
	return script_sink_add_frame(&reader->sink, frame);
}

static struct error *take_item(struct script_reader *reader, const struct script_item *item,
			       bool *is_understood)
{
	*is_understood = item->kind != ITEM_UNKNOWN;
	switch (item->kind) {
	case ITEM_RECORD:
		return script_sink_record(&reader->sink, item->record, item->record_time,
					  is_understood);
	case ITEM_SAMPLE:
		return begin_sample(reader, &item->sample);
	case ITEM_FIRST_FRAME:
		TRY(begin_sample(reader, &item->sample));
		return add_frame(reader, &item->frame);
	case ITEM_FRAME:
		return add_frame(reader, &item->frame);
	default:
		return NULL;
	}
}

static struct error *take_line(struct script_reader *reader)
{
	struct text_line *line = &reader->parser.text.current;
	const char *content = buffer_text(&line->text);
	const struct script_layout *layout = &reader->layout;
	unsigned disproved = layout->guessed_fields & layout->absent_fields;

	char start[SHOWN_BYTES + 1];
	*(char *)mempcpy(start, content, strnlen(content, SHOWN_BYTES)) = '\0';

	struct script_item item;
	bool is_understood;
	script_parser_read(&reader->parser, &item);
	TRY(take_item(reader, &item, &is_understood));
	if (!disproved && layout->guessed_fields & layout->absent_fields)
		TRY(importer_note(reader->importer,
				  "line %" PRIu64 " has fewer fields than earlier lines, in which "
				  "the end of a command name may have been read as a field: %s",
				  line->number, start));
	if (is_understood || ++reader->lines_skipped > MAX_LINES_SHOWN)
		return NULL;
	return importer_note(reader->importer,
			     "line %" PRIu64 " is not understood, and was skipped: %s",
			     line->number, start);
}

static struct error *read_lines(struct script_reader *reader)
{
	struct script_text *text = &reader->parser.text;

	TRY(script_text_advance(text));
	reader->first_line = text->current.exists ? text->current.number : 0;
	while (text->current.exists) {
		TRY(take_line(reader));
		TRY(script_text_advance(text));
	}
	return NULL;
}

/* Says where the text was ambiguous, and how it was read. */
static struct error *note_ambiguities(struct script_reader *reader)
{
	const struct script_layout *layout = &reader->layout;
	struct importer *importer = reader->importer;
	uint64_t unaddressed = reader->samples - reader->addressed_samples;

	if (reader->lines_skipped > MAX_LINES_SHOWN)
		TRY(importer_note(importer, "%" PRIu64 " lines in all were skipped",
				  reader->lines_skipped));
	if ((reader->lines_skipped || unaddressed) && !layout->has_padding)
		TRY(importer_note(importer,
				  "the text lacks the padding that tells perf's fields apart; "
				  "import what 'perf script' wrote, unchanged"));
	else if (!reader->addressed_samples && reader->samples)
		TRY(importer_note(
			importer,
			"no sample has an address; give 'perf script -F' the field 'ip'"));
	if (reader->data_samples > reader->addressed_samples / 2)
		TRY(importer_note(
			importer,
			"the addresses are aligned as the fields 'addr' and 'weight' are, and were "
			"read as code addresses; if they are not, give 'perf script -F' the field "
			"'ip'"));
	if (reader->has_ambiguous_tid)
		TRY(importer_note(importer, "a number that starts a line was read as a tid; "
					    "without its padding, it could also be a period"));
	if (!layout->has_address_groups)
		return NULL;
	return importer_note(
		importer,
		"blank lines divide the addresses, but no tabs mark them as call chains; "
		"each %s was read as one sample",
		layout->has_chains ? "group" : "line");
}

static struct error *explain_no_address(const struct script_reader *reader)
{
	struct error *err =
		error_new("it is neither a perf.data nor usable output of 'perf script': "
			  "from line %" PRIu64 " on, no sample has an address",
			  reader->first_line);
	return error_hint(
		err,
		"if it is from 'perf script', print the field 'ip', and keep the padding and tabs");
}

static bool accepts(const struct source_request *request)
{
	return request->file;
}

static struct error *read_script(struct source *source)
{
	struct importer *importer = (struct importer *)source;
	struct input *input = importer->input;
	CLEANUP(reader_deinit)
	struct script_reader reader = { .importer = importer };
	struct cursor start;

	script_parser_init(&reader.parser, (struct script_text_options){
						   .input = input, .layout = &reader.layout });
	TRY(input_peek(input, strlen(BYTE_ORDER_MARK), &start));
	if (start.left >= strlen(BYTE_ORDER_MARK) &&
	    memcmp(start.at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		TRY(input_skip(input, strlen(BYTE_ORDER_MARK)));
	TRY(script_survey(&reader.layout, input));
	record_clock_init(&importer->binaries->clock, RECORD_CLOCK_UNKNOWN, 0);
	importer->binaries->first_sample = reader.layout.first_time;
	TRY(importer_start(importer));
	script_sink_init(&reader.sink, importer, reader.layout.has_symbols);

	struct error *err = read_lines(&reader);
	if (err)
		TRY(importer->metadata.events.count ? importer_keep_partial(importer, err) : err);
	TRY(script_sink_end(&reader.sink));
	if (reader.first_line && !reader.format_detected &&
	    (reader.samples || reader.lines_skipped))
		return explain_no_address(&reader);
	return note_ambiguities(&reader);
}

const struct source_type perf_script_source = {
	.size = sizeof(struct importer),
	.accepts = accepts,
	.open = importer_open,
	.read = read_script,
	.finish = importer_finish,
	.close = importer_close,
};
