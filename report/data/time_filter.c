// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/time_filter.h"

#include <inttypes.h>

#include "libbase/buffer.h"
#include "libsession/repeats.h"

#define SECONDS_FORMAT "%" PRIu64 ".%06" PRIu64
#define SECONDS_PARTS(time) (time) / SECOND, (time) % SECOND / MICROSECOND

/*
 * A second is selected if its middle is. That lies a little late, so that two ranges which meet at
 * a half second do not both take it.
 */
#define MIDDLE_OF_SECOND (SECOND / 2 + MICROSECOND)

struct time_filter {
	struct dataset *data;
	const struct selection *selection;
	struct profile *profile; /* the dataset's */
	struct time_axis axis;
	__typeof__(((struct profile *)0)->counts) counts; /* the new ones */
	uint64_t kept_samples;
	bool was_rounded; /* an end of the range lies inside a second */
};

static void time_filter_deinit(struct time_filter *filter)
{
	table_deinit(&filter->counts);
}

/* Negative if `time` is before the selected range, positive if it is after it, and else 0. */
static int compare_to_range(const struct time_filter *filter, clock_link_id link, uint64_t time)
{
	const struct selection *selection = filter->selection;
	uint64_t offset =
		time_axis_offset(&filter->axis, link, time) + filter->axis.span.first % MICROSECOND;
	int order = time_range_compare(&selection->time, time / MICROSECOND, offset / MICROSECOND);
	if (!wall_range_is_given(&selection->wall))
		return order;

	int wall_order = link ? wall_range_compare(&selection->wall,
						   link_to_wall(filter->profile, link, time))
			      : -1;
	return order < 0 || wall_order < 0 ? -1 : order || wall_order;
}

/* The number of an item's samples for which compare_to_range() is below `limit`. */
static uint64_t count_below(const struct time_filter *filter, const struct profile_sample *item,
			    int limit)
{
	uint64_t low = 0;
	uint64_t high = item->repeats + 1;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		if (compare_to_range(filter, item->site.link, repeats_time(item, middle)) < limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Adds to the new count of `key`. `time` is by the clock of `link`. */
static struct error *keep(struct time_filter *filter, struct sample_key key, clock_link_id link,
			  uint64_t time, struct weight weight)
{
	if (filter->data->interval_length)
		TRY(intervals_find(&filter->data->intervals, &filter->axis,
				   filter->data->interval_length, link, time, &key.second));

	struct profile_count *count = table_intern(&filter->counts, &key);
	TRY_ALLOC(count);
	weight_add(&count->weight, weight);
	filter->kept_samples += weight.samples;
	return NULL;
}

/* Every key stays, if only with no samples, so that a specification can still be checked by it. */
static struct error *filter_count(struct time_filter *filter, const struct profile_count *count)
{
	const struct sample_key *site = &count->site;
	const struct sample_key untimed = without_time(*site);

	TRY_ALLOC(table_intern(&filter->counts, &untimed));
	if (!site->link || filter->selection->wants_trace)
		return NULL;

	uint64_t start = second_start(filter->profile, site);
	filter->was_rounded |= compare_to_range(filter, site->link, start + MILLISECOND) !=
			       compare_to_range(filter, site->link, start + SECOND - MILLISECOND);
	if (compare_to_range(filter, site->link, start + MIDDLE_OF_SECOND))
		return NULL;
	return keep(filter, filter->selection->keeps_times ? *site : untimed, site->link,
		    start + MIDDLE_OF_SECOND, count->weight);
}

/* A long wait may reach into several intervals. */
static struct error *keep_item(struct time_filter *filter, const struct profile_sample *item)
{
	uint64_t length = filter->data->interval_length;

	for (uint64_t first = 0, end; first <= item->repeats; first = end) {
		uint64_t time = repeats_time(item, first);
		end = item->repeats + 1;
		if (length && item->repeats) {
			uint64_t offset = time_axis_offset(&filter->axis, item->site.link, time);
			end = MAX(repeats_before(item, time + length - offset % length), first + 1);
		}
		const struct profile_sample part = repeats_slice(item, first, end);
		TRY(keep(filter, without_time(item->site), item->site.link, time,
			 profile_sample_weight(&part)));
	}
	return NULL;
}

static struct error *filter_trace(struct time_filter *filter)
{
	__auto_type trace = &filter->profile->trace;
	bool needs_times = selection_uses_times(filter->selection);
	size_t kept = 0;

	FOR_EACH(sample, trace) {
		uint64_t first = count_below(filter, sample, 0);
		uint64_t end = count_below(filter, sample, 1);
		if (first >= end || (needs_times && !sample->time))
			continue;
		struct profile_sample item = repeats_slice(sample, first, end);
		TRY(keep_item(filter, &item));
		if (!filter->selection->keeps_times)
			item.site = without_time(item.site);
		trace->items[kept++] = item;
	}
	trace->count = kept;
	return NULL;
}

static struct error *check_times(const struct time_filter *filter)
{
	const struct selection *selection = filter->selection;
	const struct time_axis *axis = &filter->axis;
	bool has_trace = filter->profile->trace.count;

	if (selection->wants_trace && !has_trace)
		return error_hint(error_new("the session does not have its samples' times"),
				  "record with 'hotbin record --trace'");
	if (!selection_uses_times(selection))
		return NULL;
	if (!axis->traced_samples && !axis->counted_samples && has_trace)
		return error_hint(error_new("the samples were imported without their times"),
				  "import the perf.data file, or text with the field 'time'");
	if (!axis->traced_samples && !axis->counted_samples)
		return error_hint(error_new("the session does not have its samples' times"),
				  "it was made by an earlier release: record it again");
	if (axis->counted_samples && selection->interval % SECOND)
		return error_hint(error_new("the session has counts only by the whole second"),
				  "for other intervals, record with --trace");
	if (axis->linked_samples ||
	    !(wall_range_is_given(&selection->wall) || selection->shows_clock))
		return NULL;
	return error_hint(
		error_new("the samples' clock is not linked to the wall clock"),
		"use --time or --by time, which need no link. %s",
		dataset_has_run_flag(filter->data, RUN_IMPORTED)
			? "A perf.data has one if 'perf record' was given -k CLOCK_MONOTONIC"
			: "Sessions of this release have one");
}

static struct error *explain_empty_range(const struct time_filter *filter)
{
	const struct selection *selection = filter->selection;
	const struct time_axis *axis = &filter->axis;
	const char *rounding = filter->was_rounded ? "; they are counted by the second, so the "
						     "range must hold the middle of one"
						   : "";

	if (wall_range_is_given(&selection->wall))
		return error_hint(error_new("no sample lies in the selected time"),
				  "the samples span %s to %s%s",
				  wall_text_local(axis->wall_span.first).text,
				  wall_text_local(axis->wall_span.last).text, rounding);
	return error_hint(error_new("no sample lies in --time %s", selection->time.text),
			  "the samples span " SECONDS_FORMAT "-" SECONDS_FORMAT
			  ", which is +0-+" SECONDS_FORMAT " counted from the first%s",
			  SECONDS_PARTS(axis->own_span.first), SECONDS_PARTS(axis->own_span.last),
			  SECONDS_PARTS(axis->span.last / MICROSECOND * MICROSECOND -
					axis->span.first / MICROSECOND * MICROSECOND),
			  rounding);
}

PRINTF_LIKE(2, 3) static struct error *add_note(struct dataset *data, const char *format, ...)
{
	AUTO_BUFFER struct buffer note = { 0 };
	va_list args;
	va_start(args, format);
	buffer_vprintf(&note, format, args);
	va_end(args);
	TRY(buffer_check(&note));

	struct profile *profile;
	TRY(dataset_edit(data, PART_STRINGS | PART_NOTES, &profile));
	return profile_add_note(profile, buffer_text(&note));
}

static struct error *note_untimed(const struct time_filter *filter)
{
	const struct selection *selection = filter->selection;
	const char *reason = "they are from an earlier release, or were imported without one";
	uint64_t samples = filter->data->totals.samples;
	uint64_t timed = filter->axis.traced_samples + filter->axis.counted_samples;

	if (selection->wants_trace) {
		timed = trace_samples(filter->profile);
		reason = "record every run with --trace";
	} else if (wall_range_is_given(&selection->wall)) {
		timed = filter->axis.linked_samples;
	}
	if (timed >= samples)
		return NULL;
	return add_note(filter->data,
			"left out for lack of a time: %" PRIu64 " of the %" PRIu64 " samples; %s",
			samples - timed, samples, reason);
}

static struct error *note_rounding(const struct time_filter *filter)
{
	if (!filter->was_rounded || !filter->selection->time.text)
		return NULL;
	return add_note(
		filter->data,
		"--time %s was rounded to whole seconds of the recording; record with --trace "
		"for exact times",
		filter->selection->time.text);
}

/* Splitting by time drops samples with no timestamp. If only a timeline needs it, it is skipped. */
static bool timeline_would_drop_samples(const struct time_filter *filter)
{
	return !filter->selection->wants_trace && !selection_uses_times(filter->selection) &&
	       filter->axis.traced_samples + filter->axis.counted_samples <
		       filter->data->totals.samples;
}

struct error *time_filter_apply(struct dataset *data)
{
	if (!data->totals.samples)
		return NULL;

	CLEANUP(time_filter_deinit)
	struct time_filter filter = { .data = data, .selection = data->selection };
	TRY(dataset_edit(data, PART_COUNTS | PART_TRACE, &filter.profile));
	filter.axis = time_axis_of(filter.profile);
	TRY(check_times(&filter));
	if (timeline_would_drop_samples(&filter))
		return NULL;
	TRY(note_untimed(&filter));

	data->interval_length = data->selection->wants_timeline
					? intervals_choose_length(&filter.axis)
					: data->selection->interval;

	FOR_EACH(count, &filter.profile->counts)
		TRY(filter_count(&filter, count));
	TRY(filter_trace(&filter));
	if (!filter.kept_samples)
		return explain_empty_range(&filter);

	const struct table replaced = filter.profile->counts.raw;
	filter.profile->counts.raw = filter.counts.raw;
	filter.counts.raw = replaced;
	return note_rounding(&filter);
}

static bool is_all_selected(const struct dataset *data)
{
	uint64_t samples = 0;

	FOR_EACH(count, &data->profile.counts)
		samples += count->weight.samples;
	return data->selected_samples == samples;
}

struct error *time_filter_keep_selected(struct dataset *data)
{
	if (!data->profile.trace.count || is_all_selected(data))
		return NULL;

	struct profile *profile;
	TRY(dataset_edit(data, PART_TRACE, &profile));
	AUTO_TABLE SET(struct sample_key) selected = { 0 };
	FOR_EACH(count, &data->counts)
		TRY_ALLOC(table_intern(&selected, &(*count)->site));

	size_t kept = 0;
	FOR_EACH(sample, &profile->trace) {
		const struct sample_key key = without_time(sample->site);
		if (table_find(&selected, &key))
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
