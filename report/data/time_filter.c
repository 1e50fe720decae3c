// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/time_filter.h"

#include <inttypes.h>

#include "libbase/buffer.h"
#include "report/data/repeats.h"

#define SECONDS_FORMAT "%" PRIu64 ".%06" PRIu64
#define SECONDS_PARTS(time) (time) / MICROSECONDS_PER_SECOND, (time) % MICROSECONDS_PER_SECOND

/*
 * Returns the first and last sample times in microseconds. A time of 0 means unknown, as in some
 * imported text.
 */
static struct number_range find_span(const struct profile *profile)
{
	struct number_range span = { UINT64_MAX, 0 };
	FOR_EACH(sample, &profile->trace) {
		if (!sample->time)
			continue;
		span.first = MIN(span.first, repeats_time(sample, 0) / MICROSECOND);
		span.last = MAX(span.last, sample->time / MICROSECOND);
	}
	return span;
}

/* The number of an item's samples for which time_range_compare() is below `limit`. */
static uint64_t count_below(const struct profile_sample *item, const struct time_range *range,
			    uint64_t origin, int limit)
{
	uint64_t low = 0;
	uint64_t high = item->repeats + 1;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		if (time_range_compare(range, origin, repeats_time(item, middle) / MICROSECOND) <
		    limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct error *keep_range(struct profile *profile, const struct time_range *range)
{
	struct number_range span = find_span(profile);
	if (span.first > span.last)
		return error_hint(error_new("the samples were imported without their times"),
				  "import the perf.data file, or text with the field 'time'");

	size_t kept = 0;
	FOR_EACH(sample, &profile->trace) {
		uint64_t first = count_below(sample, range, span.first, 0);
		uint64_t end = count_below(sample, range, span.first, 1);
		if (sample->time && first < end)
			profile->trace.items[kept++] = repeats_slice(sample, first, end);
	}
	profile->trace.count = kept;
	if (kept)
		return NULL;
	return error_hint(error_new("no sample lies in --time %s", range->text),
			  "the samples span " SECONDS_FORMAT "-" SECONDS_FORMAT
			  ", which is +0-+" SECONDS_FORMAT " counted from the first",
			  SECONDS_PARTS(span.first), SECONDS_PARTS(span.last),
			  SECONDS_PARTS(span.last - span.first));
}

static struct error *note_untimed(struct dataset *data)
{
	struct profile *profile;
	TRY(dataset_edit(data, PART_STRINGS | PART_NOTES, &profile));

	uint64_t samples = data->totals.samples;
	AUTO_BUFFER struct buffer note = { 0 };
	buffer_printf(&note,
		      "left out for lack of a time: %" PRIu64 " of the %" PRIu64
		      " samples; record every run with --trace",
		      samples - trace_samples(profile), samples);
	const char *text = buffer_text(&note);
	TRY(buffer_check(&note));
	return profile_add_note(profile, text);
}

struct error *time_filter_apply(struct dataset *data)
{
	if (!data->totals.samples)
		return NULL;
	if (!data->profile.trace.count)
		return error_hint(error_new("the session does not have its samples' times"),
				  "record with 'hotbin record --trace'");

	struct profile *profile;
	TRY(dataset_edit(data, PART_COUNTS | PART_TRACE, &profile));
	if (trace_samples(profile) < data->totals.samples)
		TRY(note_untimed(data));
	if (data->selection->time.text)
		TRY(keep_range(profile, &data->selection->time));

	FOR_EACH(count, &profile->counts)
		count->weight = (struct weight){ 0 };
	FOR_EACH(sample, &profile->trace)
		TRY(profile_add_count(profile, &sample->site, profile_sample_weight(sample)));
	return NULL;
}

struct error *time_filter_keep_selected(struct dataset *data)
{
	if (data->selected_samples >= trace_samples(&data->profile))
		return NULL;

	struct profile *profile;
	TRY(dataset_edit(data, PART_TRACE, &profile));
	AUTO_TABLE SET(struct sample_key) selected = { 0 };
	FOR_EACH(count, &data->counts)
		TRY_ALLOC(table_intern(&selected, &(*count)->site));

	size_t kept = 0;
	FOR_EACH(sample, &profile->trace) {
		if (table_find(&selected, &sample->site))
			profile->trace.items[kept++] = *sample;
	}
	profile->trace.count = kept;
	return NULL;
}

static int compare_times(const void *left, const void *right)
{
	const struct profile_sample *a = left;
	const struct profile_sample *b = right;
	return COMPARE(repeats_time(a, 0), repeats_time(b, 0));
}

struct error *time_filter_sort_trace(struct dataset *data)
{
	struct profile *profile;
	TRY(time_filter_keep_selected(data));
	TRY(dataset_edit(data, PART_TRACE, &profile));
	__auto_type trace = &profile->trace;

	/* Most traces are in order already, and sorting takes both time and memory. */
	size_t ordered = 1;
	while (ordered < trace->count &&
	       compare_times(&trace->items[ordered - 1], &trace->items[ordered]) <= 0)
		ordered++;
	if (ordered < trace->count)
		vector_sort(trace, compare_times);
	return NULL;
}
