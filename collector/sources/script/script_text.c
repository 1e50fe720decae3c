// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/script/script_text.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "collector/sources/script/script_word.h"

#define MAX_LINE_BYTES MIB
#define RECORD_PREFIX "PERF_RECORD_"
#define INLINED_SUFFIX " (inlined)"

/* Records do not count as lines here: those of a whole machine may precede the first sample. */
#define MAX_PREVIEW_LINES 20000
#define MAX_PREVIEW_BYTES (64 * MIB)

void script_text_init(struct script_text *text, struct script_text_options options)
{
	*text = (struct script_text){ .options = options };
}

void script_text_deinit(struct script_text *text)
{
	buffer_deinit(&text->current.text);
	buffer_deinit(&text->next.text);
	buffer_deinit(&text->ahead.text);
	error_destroy(TAKE(text->failure));
}

static size_t length_of_line(struct cursor bytes)
{
	const uint8_t *end = memchr(bytes.at, '\n', bytes.left);
	size_t length = end ? (size_t)(end - bytes.at) : bytes.left;

	end = memchr(bytes.at, '\r', length);
	return end ? (size_t)(end - bytes.at) : length;
}

/* Reads the next line of any kind into `ahead`. A line ends with LF, CRLF or CR. */
static struct error *read_line(struct script_text *text)
{
	struct text_line *line = &text->ahead;
	struct cursor bytes;
	size_t length = 0;

	*line = (struct text_line){ .text = line->text, .number = ++text->lines_read };
	if (text->options.is_preview &&
	    (text->lines_read - text->records_read > MAX_PREVIEW_LINES ||
	     text->previewed > MAX_PREVIEW_BYTES))
		return NULL;
	for (size_t wanted = 1;; wanted = bytes.left + 1) {
		TRY(input_peek(text->options.input, text->previewed + wanted, &bytes));
		cursor_bytes(&bytes, MIN(text->previewed, bytes.left));
		length = bytes.left ? length_of_line(bytes) : 0;
		if (length + 1 < bytes.left || bytes.left < wanted || length > MAX_LINE_BYTES)
			break;
	}
	if (!bytes.left)
		return NULL;
	if (length > MAX_LINE_BYTES)
		return error_new("line %" PRIu64 " is longer than the limit of 1 MiB",
				 line->number);
	if (memchr(bytes.at, '\0', length))
		return error_hint(
			error_new("it is neither a perf.data nor plain text: line %" PRIu64
				  " holds a NUL",
				  line->number),
			"if it is compressed, decompress it; if it is UTF-16, convert it with "
			"iconv");

	buffer_clear(&line->text);
	buffer_put(&line->text, cursor_bytes(&bytes, length), length);
	while (line->text.bytes.count &&
	       strchr(BLANKS, line->text.bytes.items[line->text.bytes.count - 1]))
		line->text.bytes.count--;
	buffer_text(&line->text);
	TRY(buffer_check(&line->text));
	line->exists = true;
	line->lacks_newline = !bytes.left;

	bool is_crlf = bytes.left >= 2 && memcmp(bytes.at, "\r\n", 2) == 0;
	size_t size = length + 1 + is_crlf;
	if (!text->options.is_preview)
		return input_skip(text->options.input, size);
	text->previewed += size;
	return NULL;
}

static struct error *read_ahead(struct script_text *text)
{
	TRY(read_line(text));
	if (text->awaits_spacing && text->ahead.exists && !text->ahead.text.bytes.count)
		TRY(read_line(text));
	text->awaits_spacing = text->options.layout->is_double_spaced;
	return NULL;
}

char *script_find_record(char *line)
{
	char *record = strstr(line, RECORD_PREFIX);
	return record && (record == line || record[-1] == ' ') ? record + strlen(RECORD_PREFIX)
							       : NULL;
}

/* A comment as perf writes them, or a line of the field 'srccode'. */
static bool is_annotation(const char *line)
{
	return (*line == '#' && (!line[1] || line[1] == ' ')) || fnmatch("|[0-9]*", line, 0) == 0;
}

/* A comment, one of perf's own messages, or a line of the field 'srccode'. */
static bool is_message(const char *line)
{
	static const char *const messages[] = {
		"#*",
		"|[0-9]*",
		"Warning:*",
		"Error:*",
		"Processed * and lost *",
		"Check IO/CPU overload*",
		"\\[ perf record:*",
		"Failed to *",
		"no symbols found in *",
		"Kernel address maps *",
		"Check /proc/sys/*",
		"Samples in kernel *",
		"As no suitable kallsyms *",
		"can't be resolved*",
		"If some relocation was *",
		"even with a suitable vmlinux *",
		"addr2line*:*",
		"BFD:*",
		"Couldn't *",
		"Cannot *",
		"Lowering default frequency *",
		"Please consider *",
		"* out of order events recorded*",
		"* unknown events*",
		"* samples with id not present *",
		"*: Bad or missing build id*",
		"* with build id * not found*",
		"*: no symbols found*",
		"Found * unknown events*",
		"Is this an older tool *",
		"If that is not the case*",
	};

	for (size_t i = 0; i < ARRAY_COUNT(messages); i++) {
		if (fnmatch(messages[i], word_at(line).start, FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

/* The field 'srcline' adds "FILE:LINE" or "IMAGE[ADDRESS]" under each frame, two spaces in. */
static bool is_source_position(const char *line)
{
	const char *end = strchr(line, '\0');
	if (text_ends_with(line, INLINED_SUFFIX))
		end -= strlen(INLINED_SUFFIX);

	struct word first = word_at(line);
	struct word last = word_before(line, end);
	bool is_indented = first.start == line + 2 && *line == ' ';
	if (!last.length || (first.start != last.start && !is_indented))
		return false;

	const char *colon = memrchr(last.start, ':', last.length);
	if (colon && colon + 1 < end && colon + 1 + strspn(colon + 1, "?" DIGITS) == end)
		return true;
	return end[-1] == ']' && memchr(last.start + 1, '[', last.length - 1);
}

static bool is_exact_frame(const char *line)
{
	struct word first = word_at(line);
	return *line == '\t' && first.width == IP_WIDTH && word_is_number(first, 16);
}

/* A name such as "cc1" or a tid reads as an address too, but no frame has a field after it. */
static bool has_field_after(struct word word)
{
	word = word_after(word);
	if (word_is_number(word, 10) ||
	    (*word.start == '[' && strspn(word.start + 1, DIGITS) + 2 == word.length))
		return true;
	while (word.length && !(word_is_column(word, COLUMN_WIDTH) && word.width > word.length))
		word = word_after(word);
	return word.length;
}

enum line_use {
	LINE_KEPT,
	LINE_BLANK,
	LINE_MESSAGE,
	LINE_SOURCE_POSITION,
};

static enum line_use classify(const struct script_text *text, struct text_line *line)
{
	struct script_context context = { .absent_fields = text->options.layout->absent_fields };
	char *content = buffer_text(&line->text);

	if (is_exact_frame(content)) {
		line->address_width = IP_WIDTH;
		return LINE_KEPT;
	}
	line->is_record = script_find_record(content);
	if (line->is_record)
		return LINE_KEPT;

	script_cut_trailer(content);
	struct word first = word_at(content);
	bool follows_padded_frame =
		text->options.layout->has_padded_frames || text->current.address_width >= IP_WIDTH;
	bool is_lone_column = first.width == COLUMN_WIDTH && *content == ' ' &&
			      word_is_number(first, 16) && !word_after(first).length;

	/* After a chain, 'phys_addr' stands on the blank line. Before one, 'addr' is no heading. */
	if (!first.length || (is_lone_column && follows_padded_frame))
		return LINE_BLANK;

	line->shape = script_shape_of(content, context);
	if (word_is_number(first, 16) && !has_field_after(first) &&
	    !script_has_time_or_event(content, context))
		line->address_width = first.width;
	if (line->shape == SHAPE_TIMED || *content == '\t')
		return LINE_KEPT;
	if (line->shape == SHAPE_PADDED && strstr(content, "  ") && !is_annotation(content))
		return LINE_KEPT;
	if (text->follows_kept_line && !line->address_width && is_source_position(content))
		return LINE_SOURCE_POSITION;
	return is_message(content) ? LINE_MESSAGE : LINE_KEPT;
}

/* A process may be called "#1" or "Error:". Without a time, only its frames show that. */
static bool heads_chain(struct script_text *text, const char *line)
{
	const struct script_layout *layout = text->options.layout;
	if (text->follows_kept_line || !layout->has_chains || script_layout_has_times(layout) ||
	    !text->ahead.exists || is_annotation(line))
		return false;

	const char *next = buffer_text(&text->ahead.text);
	bool needs_padding = *next != '\t' && layout->has_indented_frames;
	return word_is_column(word_at(next), needs_padding ? IP_WIDTH : 0);
}

static void swap_lines(struct text_line *a, struct text_line *b)
{
	struct text_line old = *a;
	*a = *b;
	*b = old;
}

/* Reads on until `next` is a line to keep, or the end. */
static void find_next(struct script_text *text)
{
	struct text_line *line = &text->next;
	unsigned blanks = 0;

	for (;;) {
		swap_lines(line, &text->ahead);
		if (!line->exists)
			return;

		/* A line that cannot be read is no reason to drop the one before it. */
		text->failure = read_ahead(text);
		enum line_use use = classify(text, line);
		if (use == LINE_KEPT ||
		    (use == LINE_MESSAGE && heads_chain(text, buffer_text(&line->text))))
			break;

		if (use == LINE_SOURCE_POSITION)
			text->current.is_inlined =
				text_ends_with(buffer_text(&line->text), INLINED_SUFFIX);
		blanks += use == LINE_BLANK;
		if (blanks)
			text->follows_kept_line = false;
	}
	line->blanks_before = blanks;
	line->starts_paragraph = !text->follows_kept_line;
	text->follows_kept_line = !line->is_record;
	text->records_read += line->is_record;
}

struct error *script_text_advance(struct script_text *text)
{
	if (!text->lines_read) {
		TRY(read_ahead(text));
		find_next(text);
	}
	swap_lines(&text->current, &text->next);
	if (!text->current.exists)
		return TAKE(text->failure);
	find_next(text);
	return NULL;
}
