// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/script/script_line.h"

#include <fnmatch.h>

#include "collector/sources/script/script_word.h"
#include "libbase/clock.h"

/* The widths to which perf pads its fields. */
enum {
	COMM_WIDTH = 16, /* only without call chains */
	LATENCY_COMM_WIDTH = 8,
	LATENCY_CPU_WIDTH = 3,
	ID_WIDTH = 5,
	CPU_WIDTH = 5,
	MISC_WIDTH = 6,
	TIME_WIDTH = 13,
	PERIOD_WIDTH = 10,
};

enum {
	MAX_COMM_LENGTH = 15,
	MICROSECOND_DIGITS = 6,
	MIN_ADDRESS_DIGITS = 6,
	MIN_CODE_ADDRESS = 0x1000,
};

struct parser {
	const char *line;
	struct script_context context;
	unsigned fields;
	unsigned guessed_fields;
};

bool script_scan_id(const char **at, uint32_t *id)
{
	uint64_t value = 0;
	bool is_none = text_starts_with(*at, "-1");

	*at += is_none ? strlen("-1") : 0;
	if (!is_none && (!text_scan_u64(at, 10, &value) || value > UINT32_MAX))
		return false;
	*id = is_none ? UINT32_MAX : (uint32_t)value;
	return true;
}

static bool word_to_time(struct word word, uint64_t *time)
{
	const char *at = word.start;
	uint64_t seconds;
	if (!text_scan_u64(&at, 10, &seconds) || *at != '.')
		return false;

	*time = seconds * SECOND + text_scan_fraction(&at, SECOND);
	return *at == ':' && at + 1 == word_end(word);
}

static bool ends_with_colon(struct word word)
{
	return word.length > 1 && word.start[word.length - 1] == ':';
}

static bool has_digit(struct word word)
{
	return strcspn(word.start, DIGITS) < word.length;
}

static bool fits_in_comm(const struct parser *parser, struct word word)
{
	return word_end(word) - word_at(parser->line).start <= MAX_COMM_LENGTH;
}

/* Decides whether a word that looks like `field` is that field, or part of the comm. */
static bool claim(struct parser *parser, struct word word, enum script_field field)
{
	bool is_first = word_padding(word) == parser->line;
	bool is_padded = !is_first && word.width > word.length + 1;

	if (fits_in_comm(parser, word) && !is_padded) {
		/* With no name, a tid and "cpu-clock:" end in the same column as a name does. */
		bool ends_comm_column = !parser->context.is_heading && *parser->line == ' ' &&
					word_end(word) == parser->line + COMM_WIDTH &&
					field != FIELD_EVENT;
		if (ends_comm_column || parser->context.absent_fields & field)
			return false;
		parser->guessed_fields |= field;
	}
	parser->fields |= field;
	return true;
}

static struct word no_word(const char *line)
{
	return (struct word){ .start = line + strlen(line) };
}

/*
 * Returns the first timestamp that has microseconds and lies too far right to be part of a comm.
 * Failing that, it returns the last with microseconds, or else the first.
 */
static struct word find_time(struct parser *parser, uint64_t *time)
{
	struct word found = { 0 };
	uint64_t found_time = 0;

	for (struct word word = word_at(parser->line); word.length; word = word_after(word)) {
		uint64_t value;
		if (!ends_with_colon(word) || !word_to_time(word, &value))
			continue;

		bool is_precise = strspn(strchr(word.start, '.') + 1, DIGITS) >= MICROSECOND_DIGITS;
		if (is_precise || !found.length) {
			found = word;
			found_time = value;
		}
		if (is_precise && !fits_in_comm(parser, word))
			break;
	}
	if (!found.length || !claim(parser, found, FIELD_TIME))
		return no_word(parser->line);
	*time = found_time;
	return found;
}

static bool is_tracepoint(struct word word)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz_-" DIGITS;
	const char *colon = word.start + strspn(word.start, letters);

	return colon > word.start && colon + 2 < word_end(word) && *colon == ':' &&
	       colon + 1 + strspn(colon + 1, letters) == word_end(word) - 1;
}

/*
 * Finds the event in a line that has no timestamp. A comm such as "tmux: server" has a colon too,
 * so an event must end the line, precede a padded column, or be a tracepoint's "SYSTEM:NAME:".
 */
static struct word find_event(struct parser *parser)
{
	struct word found = { 0 };

	for (struct word word = word_at(parser->line); word.length; word = word_after(word)) {
		bool is_address = word_padding(word) > parser->line &&
				  word_is_column(word, IP_WIDTH) && !word_is_number(word, 10);
		if (is_address || (found.length && !fits_in_comm(parser, found)))
			break;
		if (!ends_with_colon(word))
			continue;

		struct word next = word_after(word);
		if (!next.length || word_is_column(next, COLUMN_WIDTH) || is_tracepoint(word))
			found = word;
	}
	return found.length && claim(parser, found, FIELD_EVENT) ? found : no_word(parser->line);
}

uint64_t script_time_of(const char *line)
{
	uint64_t time = 0;
	find_time(&(struct parser){ .line = line }, &time);
	return time;
}

bool script_has_time_or_event(const char *line, struct script_context context)
{
	struct parser parser = { .line = line, .context = context };
	uint64_t time;
	return find_time(&parser, &time).length || find_event(&parser).length;
}

/* The last number that is padded as 'ip' is, or else the first word. */
static struct word find_address(const char *line)
{
	struct word found = word_at(line);

	for (struct word word = found; word.length; word = word_after(word)) {
		if (word_is_column(word, IP_WIDTH))
			found = word;
	}
	return found;
}

enum script_shape script_shape_of(const char *line, struct script_context context)
{
	struct parser parser = { .line = line, .context = context };
	uint64_t time;
	if (find_time(&parser, &time).length)
		return SHAPE_TIMED;

	struct word address = find_address(line);
	if (word_is_column(address, COLUMN_WIDTH) && address.width > address.length)
		return SHAPE_PADDED;
	return SHAPE_LOOSE;
}

static bool is_misc(struct word word)
{
	return word.length == 1 && strchr("KUHGg", *word.start);
}

static bool parse_ids(struct word word, struct script_sample *sample)
{
	const char *at = word.start;

	if (!word.length || !script_scan_id(&at, &sample->pid))
		return false;
	sample->tid = sample->pid;
	sample->has_pid = *at == '/';
	at += sample->has_pid;
	return (!sample->has_pid || script_scan_id(&at, &sample->tid)) && at == word_end(word);
}

/* The width of a word's own field, less the blanks that perf puts after the field before it. */
static size_t field_width(const char *line, struct word word)
{
	struct word previous = word_before(line, word.start);
	struct script_sample ids;
	size_t blanks = previous.length > 0;

	if (*line == ' ' && word_end(previous) == line + COMM_WIDTH)
		return word.width - 1; /* the end of a name, whatever it looks like */
	if (is_misc(previous)) {
		blanks = MISC_WIDTH - previous.length;
	} else if (parse_ids(previous, &ids) && ids.has_pid) {
		size_t tid_length = (size_t)(word_end(previous) - strchr(previous.start, '/')) - 1;
		blanks += ID_WIDTH - MIN(tid_length, (size_t)ID_WIDTH);
	}
	return word.width - MIN(blanks, word.width - word.length);
}

/* A period can look as wide as a column, after the blanks that follow a short tid. */
static bool is_data_or_ip(const char *line, struct word word)
{
	return word_is_column(word, COLUMN_WIDTH) &&
	       (!word_is_number(word, 10) || field_width(line, word) >= COLUMN_WIDTH - 1);
}

/* The first data column or 'ip', in a line with neither a time nor an event. */
static struct word find_first_column(const struct parser *parser)
{
	const char *line = parser->line;
	struct word first = word_at(line);
	struct word next = word_after(first);

	while (next.length && !is_data_or_ip(line, next))
		next = word_after(next);
	if (parser->context.is_heading)
		return word_is_column(first, COLUMN_WIDTH) ? first : next;
	if (!next.length)
		return first;

	/* A name such as "cc1" looks like a column, but perf would put one more space after it. */
	size_t width = next.start == find_address(line).start ? IP_WIDTH : COLUMN_WIDTH;
	return word_is_column(first, COLUMN_WIDTH) && next.width <= width ? first : next;
}

static bool is_time_of_day(const char *line, struct word word)
{
	return word.length && word.start[MIN(word.length - 1, strlen("HH"))] == ':' &&
	       fnmatch("[12]*-[01]?-[0-3]? [0-2]?:[0-5]?:*", word_before(line, word.start).start,
		       0) == 0;
}

static bool take_period(struct parser *parser, struct word word, struct script_sample *sample)
{
	bool is_first = word_padding(word) == parser->line;
	bool follows_empty_comm =
		is_first && !parser->context.is_heading && word.width > COMM_WIDTH;
	size_t width = follows_empty_comm ? word.width - COMM_WIDTH - 1 : word.width;

	return width >= PERIOD_WIDTH && word_is_number(word, 10) &&
	       claim(parser, word, FIELD_PERIOD) && word_to_number(word, 10, &sample->period);
}

/* `perf script --Latency` shortens the name, and prints the CPU without brackets. */
static bool is_latency_cpu(const char *line, struct word word)
{
	struct word previous = word_before(line, word.start);
	struct script_sample ids;

	return word_is_number(word, 10) && word_padding(previous) == line + LATENCY_COMM_WIDTH &&
	       previous.width > ID_WIDTH && parse_ids(previous, &ids) &&
	       field_width(line, word) == LATENCY_CPU_WIDTH;
}

static bool take_cpu(struct parser *parser, struct word word, struct script_sample *sample)
{
	uint64_t cpu;
	if (is_latency_cpu(parser->line, word) && word_to_number(word, 10, &cpu)) {
		parser->fields |= FIELD_CPU;
		sample->cpu = (uint32_t)cpu;
		return true;
	}
	if (word.length <= 2 || *word.start != '[' || word_end(word)[-1] != ']' ||
	    !word_to_number((struct word){ word.start + 1, word.length - 2, 0 }, 10, &cpu))
		return false;

	/*
	 * Of several events, perf prints the CPU for those that recorded it, such as tracepoints.
	 */
	if (word.length >= CPU_WIDTH && sample->event)
		parser->fields |= FIELD_CPU;
	else if (!claim(parser, word, FIELD_CPU))
		return false;
	sample->cpu = (uint32_t)cpu;
	return true;
}

/* In a line that has perf's padding, the "2" of "worker 2" is too narrow to be an id. */
static bool take_ids(struct parser *parser, struct word word, bool is_aligned,
		     struct script_sample *sample)
{
	struct script_sample ids;
	if (!parse_ids(word, &ids))
		return false;

	size_t width = word.width - word.length + strspn(word.start, "-" DIGITS);
	bool is_narrow =
		word_padding(word) > parser->line && word.start[-1] == ' ' && width <= ID_WIDTH;
	if ((is_aligned && is_narrow && fits_in_comm(parser, word)) ||
	    !claim(parser, word, FIELD_IDS))
		return false;
	sample->pid = ids.pid;
	sample->tid = ids.tid;
	sample->has_pid = ids.has_pid;
	return true;
}

/* Reads the fields before `end` from last to first, since the name may hold anything. */
static void parse_task(struct parser *parser, char *line, const char *end, bool is_aligned,
		       struct script_sample *sample)
{
	struct word word = word_before(line, end);

	if (!(parser->fields & FIELD_TIME) && take_period(parser, word, sample))
		word = word_before(line, word.start);
	if (is_time_of_day(line, word))
		word = word_before(line, word_before(line, word.start).start);
	if (is_misc(word) && claim(parser, word, FIELD_MISC))
		word = word_before(line, word.start);
	if (take_cpu(parser, word, sample))
		word = word_before(line, word.start);
	if (take_ids(parser, word, is_aligned, sample))
		word = word_before(line, word.start);
	if (word.length) {
		line[word_end(word) - line] = '\0';
		sample->comm = word_at(line).start;
	}
}

/* Without padding, a second number after the first could as well be the address. */
static bool has_second_address(struct word address)
{
	struct word word = word_after(address);
	if (word_is_number(word, 10))
		return true;
	for (; word.length; word = word_after(word)) {
		if (word.length >= MIN_ADDRESS_DIGITS && has_digit(word) &&
		    word_is_number(word, 16) && !text_starts_with(word.start, "0x"))
			return true;
	}
	return false;
}

/* A tracepoint's own fields come before the address, if there is one, and may be numbers. */
static void parse_leaf(char *line, const char *rest, struct script_sample *sample)
{
	struct word address = find_address(rest);
	bool is_padded = word_is_column(address, COLUMN_WIDTH);
	if (!is_padded && has_second_address(address))
		return;

	sample->may_be_data = is_padded && word_padding(address) == rest &&
			      address.length < COLUMN_WIDTH &&
			      field_width(line, address) == COLUMN_WIDTH;
	sample->has_frame = script_parse_frame(line + (address.start - line), &sample->frame) &&
			    (is_padded || sample->frame.image ||
			     (has_digit(address) && sample->frame.address >= MIN_CODE_ADDRESS));
}

/* Takes the period that may follow the time, and returns the last word that was used. */
static struct word take_period_after(struct parser *parser, struct word time,
				     struct script_sample *sample)
{
	struct word word = word_after(time);
	struct word next = word_after(word);
	bool is_period = ends_with_colon(next) || word.width == PERIOD_WIDTH + 1 ||
			 (word.width < COLUMN_WIDTH &&
			  (!next.length || (has_digit(next) && word_is_number(next, 16))));

	if (!is_period || !word_to_number(word, 10, &sample->period))
		return time;
	parser->fields |= FIELD_PERIOD;
	return word;
}

bool script_parse_sample(char *line, struct script_context context, struct script_sample *sample)
{
	struct parser parser = { .line = line, .context = context };
	*sample = (struct script_sample){ .cpu = UINT32_MAX, .period = 1 };

	bool is_aligned = context.has_padded_frames || strstr(line, "  ");
	size_t digits = strspn(line, DIGITS);
	bool is_unindented_number =
		digits && (digits < ID_WIDTH || (context.is_heading && !context.has_padded_frames));
	struct word first = find_time(&parser, &sample->time); /* of the fields after the task's */
	struct word event;
	const char *rest;
	if (first.length) {
		is_aligned &= first.width > TIME_WIDTH;
		rest = word_end(take_period_after(&parser, first, sample));
		event = word_at(rest);
	} else if ((event = find_event(&parser)).length) {
		first = event;
		rest = word_end(event);
	} else {
		is_aligned = true;
		first = find_first_column(&parser);
		rest = word_padding(first);
	}
	if (ends_with_colon(event)) {
		parser.fields |= FIELD_EVENT;
		sample->event = event.start;
		rest = word_end(event);
	}

	if (!context.is_heading)
		parse_leaf(line, rest, sample);
	if (sample->event)
		line[rest - 1 - line] = '\0';
	parse_task(&parser, line, first.start, is_aligned, sample);
	sample->may_be_period = (parser.fields & ~(unsigned)FIELD_EVENT) == FIELD_IDS &&
				!sample->has_pid && !sample->comm && is_unindented_number;
	sample->fields = parser.fields;
	sample->guessed_fields = parser.guessed_fields;
	return parser.fields & (FIELD_TIME | FIELD_EVENT) || context.is_heading ||
	       sample->has_frame;
}

static bool is_page_size(struct word word)
{
	size_t digits = strspn(word.start, DIGITS);
	if (word.length == strlen("N/A") && text_starts_with(word.start, "N/A"))
		return true;
	return digits && digits + 1 == word.length && strchr("BKMG", word.start[digits]);
}

static bool starts_trailer(struct word word)
{
	static const char *const labels[] = { "ABI:1 ", "ABI:2 ", "ilen: ", "insn: ", "IPC: " };

	for (size_t i = 0; i < ARRAY_COUNT(labels); i++) {
		if (*word.start == *labels[i] && text_starts_with(word.start, labels[i]))
			return true;
	}

	if (strcmp(word.start, "insn:") == 0) /* perf could not read the bytes */
		return true;

	/* A branch is "FROM/TO/PREDICTED/IN_TRANSACTION/ABORTED/CYCLES". */
	static const char flags[] = "/-/-/";
	return memmem(word.start, word.length, flags, strlen(flags));
}

void script_cut_trailer(char *line)
{
	struct word word = word_at(line);

	while (word.length && !starts_trailer(word))
		word = word_after(word);
	word_cut(line, word);

	struct word address = find_address(line);
	if (!*line || !(word_is_number(address, 16) ||
			(is_page_size(address) && !word_is_number(word_after(address), 10))))
		return;

	for (word = word_before(line, strchr(line, '\0')); is_page_size(word);
	     word = word_before(line, word.start))
		word_cut(line, word);
	if (word.start > address.start && word.width == COLUMN_WIDTH && is_data_or_ip(line, word))
		word_cut(line, word); /* 'phys_addr' */
}
