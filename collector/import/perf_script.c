// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/import/perf_script.h"

#include <inttypes.h>

#include "collector/import/script_sink.h"
#include "libbase/text.h"

#define LINE_MOST_BYTES MIB
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define RECORD_PREFIX "PERF_RECORD_"

enum {
	MOST_LINES_SHOWN = 5,
	SHOWN_BYTES = 60,
};

struct line {
	struct buffer text;
	uint64_t number;
	bool exists;
	bool follows_blank;
	enum script_shape shape; /* loose for frames of chains, and for records */
};

struct script_reader {
	struct input *input;
	struct importer *importer;
	struct script_sink sink;
	struct line current;
	struct line next; /* it shows whether the current one heads a call chain */
	uint64_t lines_read;
	uint64_t lines_skipped;
	uint64_t first_line;	 /* that is not noise */
	bool is_convincing;	 /* a line had an address, or else a time and an event */
	enum script_shape shape; /* the best of any sample so far */
	bool has_heading;	 /* the open sample had a line of its own */
	bool awaits_chain;
};

static void reader_deinit(struct script_reader *reader)
{
	script_sink_deinit(&reader->sink);
	buffer_deinit(&reader->current.text);
	buffer_deinit(&reader->next.text);
}

static size_t length_of_line(struct cursor bytes)
{
	const uint8_t *end = memchr(bytes.at, '\n', bytes.left);
	size_t length = end ? (size_t)(end - bytes.at) : bytes.left;

	end = memchr(bytes.at, '\r', length);
	return end ? (size_t)(end - bytes.at) : length;
}

/* A line ends with LF, CRLF or CR. */
static struct error *read_any_line(struct script_reader *reader, struct line *line)
{
	struct cursor bytes;
	size_t length = 0;

	for (size_t wanted = 1;; wanted = bytes.left + 1) {
		TRY(input_peek(reader->input, wanted, &bytes));
		length = bytes.left ? length_of_line(bytes) : 0;
		if (length + 1 < bytes.left || bytes.left < wanted || length > LINE_MOST_BYTES)
			break;
	}
	line->exists = bytes.left;
	line->number = ++reader->lines_read;
	if (length > LINE_MOST_BYTES)
		return error_new("line %" PRIu64 " is longer than the limit of 1 MiB",
				 line->number);
	if (length && memchr(bytes.at, '\0', length))
		return error_remedy(
			error_new("it is neither a perf.data nor plain text: line %" PRIu64
				  " holds a NUL",
				  line->number),
			"unpack a compressed file first, and convert UTF-16 with iconv");

	buffer_clear(&line->text);
	buffer_put(&line->text, cursor_bytes(&bytes, length), length);
	while (line->text.bytes.count &&
	       strchr(" \t", line->text.bytes.items[line->text.bytes.count - 1]))
		line->text.bytes.count--;
	buffer_text(&line->text);
	TRY(buffer_check(&line->text));

	bool is_crlf = bytes.left >= 2 && memcmp(bytes.at, "\r\n", 2) == 0;
	return input_skip(reader->input, length + 1 + is_crlf);
}

static char *find_record(char *text)
{
	char *record = strstr(text, RECORD_PREFIX);
	return record && (record == text || record[-1] == ' ') ? record + strlen(RECORD_PREFIX)
							       : NULL;
}

static struct error *advance(struct script_reader *reader)
{
	struct line used = reader->current;
	struct line *line = &reader->next;

	reader->current = *line;
	*line = (struct line){ .text = used.text };
	for (;;) {
		TRY(read_any_line(reader, line));
		char *text = buffer_text(&line->text);
		if (!line->exists)
			return NULL;
		if (!script_is_noise(text)) {
			if (*text != '\t' && !find_record(text))
				line->shape = script_shape_of(text);
			return NULL;
		}
		line->follows_blank |= !line->text.bytes.count;
	}
}

static struct error *skip_line(struct script_reader *reader, const char *start)
{
	if (++reader->lines_skipped > MOST_LINES_SHOWN)
		return NULL;
	return importer_note(reader->importer,
			     "line %" PRIu64 " is not understood, and was skipped: %s",
			     reader->current.number, start);
}

static struct error *take_frame(struct script_reader *reader, char *text, bool *is_understood)
{
	struct script_frame frame;
	*is_understood = script_parse_frame(text, &frame);
	if (!*is_understood)
		return NULL;

	/* With no field but the frames' own, only a blank line parts one sample from the next. */
	if (!reader->sink.is_open || (!reader->has_heading && reader->current.follows_blank)) {
		TRY(script_sink_begin(&reader->sink,
				      &(struct script_sample){ .cpu = CPU_UNKNOWN, .period = 1 }));
		reader->has_heading = false;
	}
	reader->is_convincing = true;
	return script_sink_add_frame(&reader->sink, &frame);
}

static struct error *take_line(struct script_reader *reader, char *text, bool *is_understood)
{
	/* Copying from a terminal turns the tab before a frame into spaces. */
	if (*text == '\t' || (*text == ' ' && reader->awaits_chain && !script_has_landmark(text)))
		return take_frame(reader, text, is_understood);

	char *record = find_record(text);
	if (record)
		return script_sink_record(&reader->sink, record, is_understood);

	/* One text has one layout, so a line that lacks what its neighbours have is no sample. */
	*is_understood = reader->current.shape >= MAX(reader->shape, reader->next.shape);
	if (!*is_understood)
		return NULL;

	/* A stray line within a chain is no heading. */
	bool before_chain = reader->next.exists && *buffer_text(&reader->next.text) == '\t';
	bool may_be_heading =
		!reader->sink.is_open || reader->current.follows_blank || script_has_landmark(text);
	struct script_sample sample;
	*is_understood = script_parse_sample(text, before_chain && may_be_heading, &sample);
	if (!*is_understood)
		return NULL;
	reader->shape = reader->current.shape;
	reader->is_convincing |= sample.has_frame || (reader->shape == SHAPE_TIMED && sample.event);
	reader->has_heading = true;
	reader->awaits_chain = sample.has_landmark && !sample.has_frame;
	return script_sink_begin(&reader->sink, &sample);
}

static struct error *take_current(struct script_reader *reader)
{
	char *text = buffer_text(&reader->current.text);
	char start[SHOWN_BYTES + 1];
	bool is_understood;
	*(char *)mempcpy(start, text, strnlen(text, SHOWN_BYTES)) = '\0';
	TRY(take_line(reader, text, &is_understood));
	return is_understood ? NULL : skip_line(reader, start);
}

static struct error *read_lines(struct script_reader *reader)
{
	TRY(advance(reader));
	reader->first_line = reader->next.exists ? reader->next.number : 0;
	while (reader->next.exists) {
		/* A line that cannot be read is no reason to drop the one before it. */
		struct error *err = advance(reader);
		reader->next.exists &= !err;
		TRY(error_first(take_current(reader), err));
	}
	return NULL;
}

struct error *perf_script_import(struct input *input, struct importer *importer)
{
	CLEANUP(reader_deinit)
	struct script_reader reader = { .input = input,
					.importer = importer,
					.sink.frames.importer = importer };
	struct cursor start;

	TRY(input_peek(input, strlen(BYTE_ORDER_MARK), &start));
	if (start.left >= strlen(BYTE_ORDER_MARK) &&
	    memcmp(start.at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		TRY(input_skip(input, strlen(BYTE_ORDER_MARK)));
	TRY(importer_start(importer));

	struct error *err = read_lines(&reader);
	if (err)
		TRY(importer->setting.events.count ? importer_break_off(importer, err) : err);
	TRY(script_sink_end(&reader.sink));
	if (reader.first_line && !reader.is_convincing)
		return error_remedy(
			error_new("it is neither a perf.data nor usable output of 'perf script': "
				  "from line %" PRIu64 " on, no sample has an address",
				  reader.first_line),
			"give 'perf script -F' the field 'ip'");
	if (reader.lines_skipped <= MOST_LINES_SHOWN)
		return NULL;
	return importer_note(importer, "%" PRIu64 " lines in all were skipped",
			     reader.lines_skipped);
}
