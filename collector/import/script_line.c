// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/import/script_line.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "libbase/clock.h"
#include "libbase/text.h"

#define BLANKS " \t"
#define DIGITS "0123456789"

/* perf pads an address and a period to these widths, which is all that tells them from a pid. */
enum {
	ADDRESS_WIDTH = 16,
	PERIOD_WIDTH = 10,
	ID_WIDTH = 5,
};

enum {
	MICROSECOND_DIGITS = 6,
	LOWEST_CODE_ADDRESS = 0x1000,
};

struct word {
	const char *start;
	size_t length;
	size_t width; /* with the blanks before it */
};

static struct word word_at(const char *text)
{
	size_t blanks = strspn(text, BLANKS);
	size_t length = strcspn(text + blanks, BLANKS);
	return (struct word){ text + blanks, length, blanks + length };
}

static struct word word_after(struct word word)
{
	return word_at(word.start + word.length);
}

static bool word_is_number(struct word word, unsigned base, uint64_t *value)
{
	const char *at = word.start;
	return text_scan_u64(&at, base, value) && at == word.start + word.length;
}

static bool word_is_time(struct word word, uint64_t *time)
{
	const char *at = word.start;
	uint64_t seconds;
	if (!text_scan_u64(&at, 10, &seconds) || *at++ != '.')
		return false;

	size_t digits = strspn(at, DIGITS);
	*time = seconds * SECOND;
	for (uint64_t unit = SECOND / 10, i = 0; i < digits; i++, unit /= 10)
		*time += unit * (uint64_t)(at[i] - '0');
	return digits && at[digits] == ':' && at + digits + 1 == word.start + word.length;
}

static bool ends_with_colon(struct word word)
{
	return word.length > 1 && word.start[word.length - 1] == ':';
}

static bool is_padded_address(struct word word)
{
	uint64_t ignored;
	return word.width >= ADDRESS_WIDTH && word_is_number(word, 16, &ignored);
}

/* A process's name may look like a time, but has no room for one as precise as perf's. */
static struct word find_time(const char *line, uint64_t *time)
{
	struct word found = { .start = line + strlen(line) };

	*time = 0;
	for (struct word word = word_at(line); word.length; word = word_after(word)) {
		uint64_t value;
		if (!word_is_time(word, &value))
			continue;

		bool is_precise = strspn(strchr(word.start, '.') + 1, DIGITS) >= MICROSECOND_DIGITS;
		if (is_precise || !found.length) {
			found = word;
			*time = value;
		}
		if (is_precise)
			break;
	}
	return found;
}

/* Without a time before it. A name such as "tmux: server" has a colon too, but no address. */
static struct word find_event(const char *line)
{
	struct word word = word_at(line);
	for (; word.length; word = word_after(word)) {
		struct word next = word_after(word);
		if (ends_with_colon(word) && (!next.length || is_padded_address(next)))
			break;
	}
	return word;
}

bool script_has_landmark(const char *line)
{
	uint64_t time;
	return find_time(line, &time).length || find_event(line).length;
}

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
	if (!word_is_number(address, 16, &frame->address))
		return false;

	char *rest = line + address.width;
	trim_end(rest);
	take_image(rest, frame);
	trim_end(rest);
	rest += strspn(rest, BLANKS);

	cut_offset(rest, &frame->offset);

	/* The field "brstack" would stand where the symbol does. */
	bool is_branches = text_starts_with(rest, "0x") && strchr(rest, '/');
	if (*rest && !is_branches && strcmp(rest, "[unknown]") != 0)
		frame->symbol = rest;
	return true;
}

static bool scan_id(const char **at, uint32_t *id)
{
	uint64_t value = 0;
	bool is_none = text_starts_with(*at, "-1");

	*at += is_none ? strlen("-1") : 0;
	if (!is_none && (!text_scan_u64(at, 10, &value) || value > UINT32_MAX))
		return false;
	*id = is_none ? UINT32_MAX : (uint32_t)value;
	return true;
}

static struct word last_word(char *text)
{
	trim_end(text);
	const char *start = text + strlen(text);
	while (start > text && !strchr(BLANKS, start[-1]))
		start--;
	while (start > text && strchr(BLANKS, start[-1]))
		start--;
	return word_at(start);
}

static bool take_ids(struct word word, struct script_sample *sample)
{
	const char *at = word.start;
	uint32_t first;
	uint32_t second;

	if (!scan_id(&at, &first))
		return false;
	second = first;
	bool has_both = *at == '/';
	at += has_both;
	if ((has_both && !scan_id(&at, &second)) || at != word.start + word.length)
		return false;
	sample->pid = first;
	sample->tid = second;
	sample->has_pid = has_both;
	sample->has_tid = true;
	return true;
}

/* Reads what precedes the first landmark from its end, since the name may hold anything. */
static void parse_task(char *text, bool may_end_with_period, struct script_sample *sample)
{
	struct word word = last_word(text);
	uint64_t number;

	if (may_end_with_period && word.width >= PERIOD_WIDTH &&
	    word_is_number(word, 10, &sample->period)) {
		text[word.start - text] = '\0';
		word = last_word(text);
	}
	if (word.length > 2 && *word.start == '[' && word.start[word.length - 1] == ']' &&
	    word_is_number((struct word){ word.start + 1, word.length - 2, 0 }, 10, &number)) {
		sample->cpu = (uint32_t)number;
		text[word.start - text] = '\0';
		word = last_word(text);
	}

	/* With no landmark, only padding tells an id from the end of a name such as "worker 2". */
	bool is_of_name = !sample->has_landmark && word.width < ID_WIDTH &&
			  word.start > text + word.width - word.length && !strchr(word.start, '/');
	if (!is_of_name && take_ids(word, sample))
		text[word.start - text] = '\0';
	trim_end(text);
	text += strspn(text, BLANKS);
	sample->comm = *text ? text : NULL;
}

/* The last number that is padded as an address is, or else the first word. */
static struct word find_address(const char *line)
{
	struct word found = word_at(line);

	for (struct word word = found; word.length; word = word_after(word)) {
		if (is_padded_address(word))
			found = word;
	}
	return found;
}

enum script_shape script_shape_of(const char *line)
{
	uint64_t value;
	if (find_time(line, &value).length)
		return SHAPE_TIMED;

	struct word address = find_address(line);
	if (is_padded_address(address) && address.width > address.length)
		return SHAPE_PADDED;
	return SHAPE_LOOSE;
}

/* A tracepoint's own fields come before the address, if there is one, and may be numbers. */
static bool parse_leaf(char *text, struct script_frame *frame)
{
	struct word address = find_address(text);
	bool is_padded = is_padded_address(address);
	bool has_digit = strcspn(address.start, DIGITS) < address.length;

	return script_parse_frame(text + (address.start - text), frame) &&
	       (is_padded || frame->image || (has_digit && frame->address >= LOWEST_CODE_ADDRESS));
}

static char *after_time(char *line, struct word time, struct script_sample *sample)
{
	struct word word = word_after(time);
	char *rest = line + (time.start - line) + time.length;
	struct word next = word_after(word);

	bool precedes_address = !next.length || is_padded_address(next);
	if ((ends_with_colon(next) || (precedes_address && word.width < ADDRESS_WIDTH)) &&
	    word_is_number(word, 10, &sample->period)) {
		rest += word.width;
		word = next;
	}
	if (ends_with_colon(word)) {
		sample->event = word.start;
		rest += word.width;
		rest[-1] = '\0';
	}
	return rest;
}

bool script_parse_sample(char *line, bool before_chain, struct script_sample *sample)
{
	*sample = (struct script_sample){ .cpu = UINT32_MAX, .period = 1 };

	struct word time = find_time(line, &sample->time);
	struct word first = time.length ? time : find_event(line);
	char *rest = line + strlen(line);
	sample->has_landmark = first.length;
	if (time.length) {
		rest = after_time(line, time, sample);
	} else if (first.length) {
		rest = line + (first.start - line) + first.length;
		rest[-1] = '\0';
		sample->event = first.start;
	} else if (!before_chain) {
		first = find_address(line);
		rest = line + (first.start - line) - (first.width - first.length);
	}

	sample->has_frame = !before_chain && parse_leaf(rest, &sample->frame);
	if (first.start > line || !first.length) {
		if (first.length)
			line[first.start - line - 1] = '\0';
		parse_task(line, !time.length, sample);
	}
	return sample->has_landmark || before_chain || sample->has_frame;
}

static bool skip(const char **at, const char *expected)
{
	*at += strspn(*at, BLANKS);
	if (!text_starts_with(*at, expected))
		return false;
	*at += strlen(expected);
	*at += strspn(*at, BLANKS);
	return true;
}

static bool parse_file_identity(const char **at, struct file_identity *file)
{
	uint64_t major;
	uint64_t minor;

	if (skip(at, "<")) {
		struct build_id *id = &file->build_id;
		for (uint64_t byte;
		     **at && id->size < sizeof(id->bytes) &&
		     text_to_u64((char[]){ (*at)[0], (*at)[1], 0 }, 16, &byte) && (*at)[1];
		     *at += 2)
			id->bytes[id->size++] = (uint8_t)byte;
		return skip(at, ">");
	}
	if (**at == ']')
		return true;
	if (!text_scan_u64(at, 16, &major) || !skip(at, ":") || !text_scan_u64(at, 16, &minor))
		return false;
	file->device = makedev((unsigned)major, (unsigned)minor);
	return skip(at, "") && text_scan_u64(at, 10, &file->inode) && skip(at, "") &&
	       text_scan_u64(at, 10, &file->generation);
}

/* " PID/TID: [0xSTART(0xSIZE) @ OFFSET IDENTITY]: PROTECTION PATH" */
bool script_parse_map(const char *text, uint32_t *pid, uint32_t *tid, struct map_report *report)
{
	const char *at = text + strspn(text, BLANKS);
	uint64_t size;

	*report = (struct map_report){ 0 };
	if (!scan_id(&at, pid) || !skip(&at, "/") || !scan_id(&at, tid) || !skip(&at, ":") ||
	    !skip(&at, "[") || !text_scan_u64(&at, 16, &report->start.value) || !skip(&at, "(") ||
	    !text_scan_u64(&at, 16, &size) || !skip(&at, ")") || !skip(&at, "@") ||
	    !text_scan_u64(&at, 16, &report->offset.value) ||
	    !parse_file_identity(&at, &report->file) || !skip(&at, "]:"))
		return false;

	report->end.value = report->start.value + MIN(size, UINT64_MAX - report->start.value);
	report->path = word_after(word_at(at)).start;
	return true;
}

bool script_is_noise(const char *line)
{
	static const char *const messages[] = {
		"#*",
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
	const char *text = line + strspn(line, BLANKS);
	uint64_t time;

	if (find_time(line, &time).length)
		return false;
	for (size_t i = 0; i < ARRAY_COUNT(messages); i++) {
		if (fnmatch(messages[i], text, FNM_CASEFOLD) == 0)
			return true;
	}

	/* The field "srcline" adds "FILE:LINE" or "IMAGE[ADDRESS]" under each frame. */
	bool is_one_word = !word_after(word_at(text)).length || text_ends_with(text, " (inlined)");
	return !*text || (text == line + 2 && is_one_word && strpbrk(text, ":[") &&
			  !text_ends_with(text, ":"));
}
