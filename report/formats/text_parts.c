// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/text_parts.h"

#include <inttypes.h>
#include <math.h>

#include "libbase/text.h"
#include "report/data/recording.h"
#include "report/data/wall_time.h"
#include "report/formats/terminal.h"

void put_number(struct buffer *out, uint64_t value, size_t width, char padding)
{
	char digits[sizeof("18446744073709551615")];
	size_t start = sizeof(digits);
	do {
		digits[--start] = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	while (sizeof(digits) - start < width)
		digits[--start] = padding;
	buffer_put(out, digits + start, sizeof(digits) - start);
}

/* For a value that came from a double, the product is exact, so it is rounded only once. */
static void put_fixed_point(struct buffer *out, long double value, size_t integer_width, int digits)
{
	static const uint64_t scales[] = { 1, 10, 100, 1000, 10000 };
	long double scaled = fabsl(value) * scales[digits];

	if (!(scaled < (long double)INT64_MAX)) {
		buffer_printf(out, "%.*Lf", digits, value);
		return;
	}
	uint64_t rounded = (uint64_t)llrintl(scaled);
	if (signbit(value))
		buffer_put_u8(out, '-');
	put_number(out, rounded / scales[digits], integer_width, ' ');
	if (digits) {
		buffer_put_u8(out, '.');
		put_number(out, rounded % scales[digits], (size_t)digits, '0');
	}
}

void put_decimal(struct buffer *out, long double value, int digits)
{
	put_fixed_point(out, value, 0, digits);
}

/* As "%7.1e" would, for a value below 0.001. Most rows of a long report have such a share. */
static void put_tiny(struct buffer *out, double value)
{
	uint64_t scale = 100000;
	uint64_t exponent = 4;

	for (; exponent < 9 && (long double)value * scale < 10; exponent++)
		scale *= 10;

	/* The product is not exact, so printf() decides what looks like a tie. */
	long double tenths = (long double)value * scale;
	uint64_t rounded = (uint64_t)llrintl(tenths);
	if (tenths < 10 || rounded > 99 || fabsl(tenths - (long double)rounded) >= 0.5L) {
		buffer_printf(out, "%7.1e", value);
		return;
	}
	put_number(out, rounded / 10, 0, ' ');
	buffer_put_u8(out, '.');
	put_number(out, rounded % 10, 0, ' ');
	buffer_put_text(out, "e-");
	put_number(out, exponent, 2, '0');
}

void put_percent(struct buffer *out, struct weight part, struct weight total)
{
	double percent = weight_percent(part, total);

	if (percent >= 99.99995)
		buffer_put_text(out, "100.000");
	else if (percent >= 0.001)
		put_fixed_point(out, percent, 2, 4);
	else if (percent > 0)
		put_tiny(out, percent);
	else
		buffer_put_text(out, "      0");
}

const struct text_column text_columns[KEY_KINDS] = {
	[KEY_EVENT] = { "event", NAME_WIDTH },
	[KEY_PID] = { "pid", NUMBER_WIDTH },
	[KEY_TID] = { "tid", NUMBER_WIDTH },
	[KEY_COMM] = { "comm", 17 },
	[KEY_CPU] = { "cpu", 5 },
	[KEY_CGROUP] = { "cgroup", NAME_WIDTH },
	[KEY_STATE] = { "state", 11 },
	[KEY_APPLICATION] = { "app name", NAME_WIDTH },
	[KEY_IMAGE] = { "image name", NAME_WIDTH },
	[KEY_SYMBOL] = { "symbol name", NAME_WIDTH },
	[KEY_FUNCTION] = { "function name", NAME_WIDTH },
	[KEY_LINE] = { "linenr info", 28 },
	[KEY_ADDRESS] = { "vma", 17 },
	[KEY_TIME] = { "second", NUMBER_WIDTH },
	[KEY_CLOCK] = { "clock", 21 },
	[KEY_SESSION] = { "session", 26 },
	[KEY_USER] = { "user", 13 },
	[KEY_PARENT_PID] = { "ppid", NUMBER_WIDTH },
	[KEY_PARENT_COMM] = { "parent", 17 },
};

void put_repeated(struct buffer *out, char character, size_t count)
{
	uint8_t *room = buffer_extend(out, count);
	if (room)
		memset(room, character, count);
}

void pad_column(struct buffer *out, size_t start, size_t width)
{
	size_t characters = terminal_columns(out, start);
	put_repeated(out, ' ', characters < width ? width - characters : 1);
}

void put_text_column(struct buffer *out, const char *text, size_t width)
{
	size_t start = out->bytes.count;
	text_escape(out, text);
	pad_column(out, start, width);
}

void put_amount(struct buffer *out, struct weight weight, bool is_time, size_t width)
{
	if (is_time)
		buffer_printf(out, "%*s", (int)width, duration_text(weight.period).text);
	else
		put_number(out, weight.samples, width, ' ');
}

void put_amount_column(struct buffer *out, struct weight weight, bool is_time, size_t width)
{
	size_t start = out->bytes.count;
	put_amount(out, weight, is_time, 0);
	pad_column(out, start, width);
}

void put_text_cell(struct buffer *out, struct cell cell)
{
	if (cell.kind == CELL_NUMBER)
		buffer_printf(out, "%" PRIu64, cell.number);
	else if (cell.kind == CELL_ADDRESS)
		buffer_printf(out, "%08" PRIx64, cell.number);
	else
		text_escape(out, cell.label ? cell.label : "-");

	if (cell.is_inlined)
		buffer_put_text(out, INLINED_MARK);
	if (cell.within) {
		buffer_put_text(out, " (in ");
		text_escape(out, cell.within);
		buffer_put_u8(out, ')');
	}
}

static void put_text_or(struct buffer *out, const struct profile *profile, string_id id,
			const char *otherwise)
{
	text_escape(out, id ? profile_text(profile, id) : otherwise);
}

static void put_wall_preamble(struct buffer *out, const struct dataset *data, event_id event)
{
	uint64_t mean = dataset_mean_period(data, event);

	buffer_put_text(out, "Wall-clock time of each thread");
	if (mean)
		buffer_printf(out, ", sampled every %s%s", duration_text(mean).text,
			      mean == data->wall_interval ? "" : " on average");
	buffer_put_u8(out, '\n');
}

void put_preamble(struct buffer *out, const struct dataset *data)
{
	const struct profile *profile = &data->profile;
	const struct profile_run *run = dataset_run(data);

	buffer_put_text(out, "CPU: ");
	put_text_or(out, profile, run->cpu_model, "unknown");
	if (run->cpu_khz)
		buffer_printf(out, ", speed %g MHz (estimated)", (double)run->cpu_khz / 1000);
	buffer_put_u8(out, '\n');

	FOR_EACH_DEFINED(event, &profile->events) {
		if (!data->event_is_selected[table_index(&profile->events, event)])
			continue;
		if (event->flags & EVENT_WALL) {
			put_wall_preamble(out, data, table_index(&profile->events, event));
			continue;
		}
		buffer_put_text(out, "Counted ");
		put_text_or(out, profile, event->key.name, "unknown");
		buffer_put_text(out, " events (");
		put_text_or(out, profile, event->description, "No description");
		buffer_printf(out, ") with a unit mask of 0x%02" PRIx32 " (", event->unit_mask);
		put_text_or(out, profile, event->unit_mask_name, "No unit mask");
		buffer_printf(out, ") count %" PRIu64 "\n",
			      dataset_mean_period(data, table_index(&profile->events, event)));
	}
}

void put_recording_summary(struct buffer *out, const char *lead, const struct dataset *data)
{
	const struct wall_range *range = &data->selection->wall;
	struct recording_summary summary = recording_summarize(&data->profile);

	if (!summary.started && !summary.duration)
		return;
	buffer_put_text(out, lead);
	if (summary.started)
		buffer_printf(out, " from %s", wall_text_local(summary.started).text);
	if (summary.duration)
		buffer_printf(out, " for %s", duration_text(summary.duration).text);
	if (summary.busy_percent >= 0 && summary.cpu_count)
		buffer_printf(out, "; %" PRIu32 " CPU%s %.0f%% busy", summary.cpu_count,
			      summary.cpu_count == 1 ? " was" : "s were", summary.busy_percent);
	else if (summary.busy_percent >= 0)
		buffer_printf(out, "; the CPUs were %.0f%% busy", summary.busy_percent);
	buffer_put_u8(out, '\n');

	if (!wall_range_is_given(range))
		return;
	buffer_put_text(out, "Selected");
	if (range->since_text)
		buffer_printf(out, " since %s", wall_text_local(range->since).text);
	if (range->until_text)
		buffer_printf(out, " until %s", wall_text_local(range->until).text);
	buffer_put_u8(out, '\n');
}

/* Such as "tid:812 cpu:1". */
static void put_column_keys(struct buffer *out, const struct report_table *table,
			    const struct sample_class *class)
{
	FOR_EACH(key, &table->view.column_keys) {
		buffer_printf(out, "%s%s:", key > table->view.column_keys.items ? " " : "",
			      *key == KEY_PID ? "tgid" : key_word(*key));
		put_text_cell(out, key_cell(table->data, *key, class->values[*key]));
	}
}

void put_class_legend(struct buffer *out, const struct report_table *table)
{
	FOR_EACH(class, &table->classes) {
		const uint32_t *values = class->values;
		if (key_list_has(&table->view.column_keys, KEY_TID)) {
			buffer_put_text(out, "Processes with a thread ID of ");
			put_text_cell(out, key_cell(table->data, KEY_TID, values[KEY_TID]));
		} else if (key_list_has(&table->view.column_keys, KEY_PID)) {
			buffer_put_text(out, "Processes with a thread group ID of ");
			put_text_cell(out, key_cell(table->data, KEY_PID, values[KEY_PID]));
		} else {
			buffer_put_text(out, "Samples");
		}
		if (key_list_has(&table->view.column_keys, KEY_CPU)) {
			buffer_put_text(out, " on CPU ");
			put_text_cell(out, key_cell(table->data, KEY_CPU, values[KEY_CPU]));
		}
		if (table->data->profile.events.count > 2) {
			buffer_put_text(out, ", of ");
			put_text_cell(out, key_cell(table->data, KEY_EVENT, values[KEY_EVENT]));
		}
		buffer_put_u8(out, '\n');
	}
}

void put_class_title(struct buffer *out, const struct report_table *table,
		     const struct sample_class *class)
{
	static const char ellipsis[] = "...";
	event_id event = class->values[KEY_EVENT];
	AUTO_BUFFER struct buffer title = { 0 };
	if (table->view.column_keys.count) {
		put_column_keys(&title, table, class);
	} else {
		put_text_cell(&title, key_cell(table->data, KEY_EVENT, event));
		if (!event_is_wall(&table->data->profile, event))
			buffer_printf(&title, ":%" PRIu64, dataset_mean_period(table->data, event));
	}
	const char *text = buffer_text(&title);
	out->failed |= title.failed;

	if (strlen(text) <= CLASS_WIDTH) {
		buffer_printf(out, "%*s|", CLASS_WIDTH, text);
		return;
	}
	int length = CLASS_WIDTH - (int)strlen(ellipsis);
	while ((text[length] & 0xc0) == 0x80)
		length--;
	buffer_printf(out, "%.*s%s|", length, text, ellipsis);
}
