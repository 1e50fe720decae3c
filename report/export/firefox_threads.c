// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/export/firefox_threads.h"

#include "libbase/clock_event.h"
#include "report/views/keys.h"

#define PHASE_INTERVAL 1

struct thread_writer {
	const struct dataset *data;
	struct json *json;
	enum cpu_unit cpu_unit;
	string_id wait_names[CATEGORIES];

	/* What the tracks differ in, and their names must therefore tell. */
	bool names_events;
	bool names_precisions;

	/* Of the current process. */
	uint32_t earlier_programs; /* that had its pid */
	bool has_main_thread;
};

enum cpu_unit firefox_cpu_unit(const struct firefox_tracks *tracks)
{
	FOR_EACH(track, &tracks->all) {
		if (event_counts_time(tracks->axis.profile, track->key.event))
			return CPU_NANOSECONDS;
	}
	return CPU_CYCLES;
}

static bool measures_cpu(const struct thread_writer *writer, const struct firefox_track *track)
{
	const struct profile *profile = &writer->data->profile;
	const struct profile_event_key *event = &profile->events.items[track->key.event].key;

	if (track->key.precision == TIME_UNKNOWN || !track->total.period)
		return false;
	return writer->cpu_unit == CPU_CYCLES ? is_cycles_event(event->type, event->config)
					      : event_counts_time(profile, track->key.event);
}

/*
 * The format has no unit for events other than time. Their samples are weighted by period, as in
 * reports, and scaled so that the event's weights add up to its number of samples.
 */
static void put_scaled_weight(struct json *json, const char *key, struct weight weight,
			      struct weight total)
{
	double samples =
		total.period ? (double)weight.period * (double)total.samples / (double)total.period
			     : (double)weight.samples;
	json_write_raw(json, key, "%.12g", samples);
}

static void put_samples(const struct thread_writer *writer, const struct firefox_track *track)
{
	struct json *json = writer->json;
	__auto_type samples = &track->samples;
	struct weight total = writer->data->event_totals[track->key.event];

	begin_table(json, "samples", samples->count);
	PUT_COLUMN(json, "stack", samples, put_optional, row->stack, NO_ROW);
	PUT_COLUMN(json, "time", samples, put_milliseconds, row->time);
	if (total.period && event_counts_time(&writer->data->profile, track->key.event)) {
		json_write_string(json, "weightType", "tracing-ms");
		PUT_COLUMN(json, "weight", samples, put_milliseconds, row->weight.period);
	} else {
		json_write_string(json, "weightType", "samples");
		PUT_COLUMN(json, "weight", samples, put_scaled_weight, row->weight, total);
	}
	if (measures_cpu(writer, track))
		PUT_COLUMN(json, "threadCPUDelta", samples, json_write_u64, row->work);
	json_end_object(json);
}

static void put_wait_data(struct json *json, const char *key, const struct firefox_wait *wait)
{
	json_begin_object(json, key);
	json_write_string(json, "type", WAIT_MARKER);
	json_begin_object(json, "cause");
	json_write_u64(json, "stack", wait->stack);
	json_end_object(json);
	json_end_object(json);
}

static void put_markers(const struct thread_writer *writer, const struct firefox_track *track)
{
	struct json *json = writer->json;
	__auto_type waits = &track->waits;

	begin_table(json, "markers", waits->count);
	PUT_COLUMN(json, "name", waits, json_write_u64, writer->wait_names[row->category]);
	PUT_COLUMN(json, "startTime", waits, put_milliseconds, row->start);
	PUT_COLUMN(json, "endTime", waits, put_milliseconds, row->end);
	PUT_COLUMN(json, "phase", waits, json_write_u64, PHASE_INTERVAL);
	PUT_COLUMN(json, "category", waits, json_write_u64, row->category);
	PUT_COLUMN(json, "data", waits, put_wait_data, row);
	json_end_object(json);
	if (waits->count)
		json_write_bool(json, "showMarkersInTimeline", true);
}

static struct error *put_name(const struct thread_writer *writer,
			      const struct firefox_track_key *key)
{
	const char *comm = key_cell(writer->data, KEY_COMM, key->comm).label;
	AUTO_BUFFER struct buffer name = { 0 };

	buffer_put_text(&name, comm ? comm : UNKNOWN_NAME);
	if (writer->names_events)
		buffer_printf(&name, " (%s)", key_cell(writer->data, KEY_EVENT, key->event).label);
	if (writer->names_precisions && key->precision != TIME_EXACT)
		buffer_printf(&name, " (%s)", precision_name(key->precision));
	json_write_string(writer->json, "name", buffer_text(&name));
	return buffer_check(&name);
}

/* The viewer groups threads by their pid, which is text. After an exec, it gets a suffix. */
static void put_process(const struct thread_writer *writer, const struct firefox_track_key *key)
{
	struct json *json = writer->json;

	if (writer->earlier_programs)
		json_write_raw(json, "pid", "\"%" PRId32 ".%" PRIu32 "\"", (int32_t)key->pid,
			       writer->earlier_programs);
	else
		json_write_raw(json, "pid", "\"%" PRId32 "\"", (int32_t)key->pid);
	json_write_string(json, "processName",
			  key_cell(writer->data, KEY_APPLICATION, key->application).label);
	json_write_string(json, "processType", "default");
	json_write_u64(json, "processStartupTime", 0);
	json_write_null(json, "processShutdownTime");
}

static struct error *put_thread(struct thread_writer *writer, const struct firefox_track *track)
{
	struct json *json = writer->json;

	/* The viewer would show only one of several main threads. */
	bool is_main = track->key.tid == track->key.pid && !writer->has_main_thread;
	writer->has_main_thread |= is_main;

	json_begin_object(json, NULL);
	TRY(put_name(writer, &track->key));
	json_write_raw(json, "tid", "%" PRId32, (int32_t)track->key.tid);
	json_write_bool(json, "isMainThread", is_main);
	put_process(writer, &track->key);
	json_write_u64(json, "registerTime", 0);
	json_write_null(json, "unregisterTime");
	json_write_raw(json, "pausedRanges", "[]");
	put_samples(writer, track);
	put_markers(writer, track);
	json_end_object(json);
	return NULL;
}

static void follow_process(struct thread_writer *writer, const struct firefox_track_key *previous,
			   const struct firefox_track_key *key)
{
	if (key->pid == previous->pid && key->application == previous->application)
		return;
	writer->earlier_programs = key->pid == previous->pid ? writer->earlier_programs + 1 : 0;
	writer->has_main_thread = false;
}

struct error *firefox_threads_write(const struct firefox_tracks *tracks,
				    struct firefox_stacks *stacks, struct json *json)
{
	const struct firefox_track *first = tracks->all.items;
	struct thread_writer writer = { stacks->data, json, .cpu_unit = firefox_cpu_unit(tracks) };

	TRY(string_pool_add(&stacks->strings, "Blocked", &writer.wait_names[CATEGORY_BLOCKED]));
	TRY(string_pool_add(&stacks->strings, "Preempted", &writer.wait_names[CATEGORY_PREEMPTED]));
	FOR_EACH(track, &tracks->all) {
		writer.names_events |= track->key.event != first->key.event;
		writer.names_precisions |= track->key.precision != first->key.precision;
	}

	json_begin_array(json, "threads");
	FOR_EACH(track, &tracks->all) {
		if (track != first)
			follow_process(&writer, &track[-1].key, &track->key);
		TRY(put_thread(&writer, track));
	}
	/* The viewer refuses a profile that has no thread. */
	if (!tracks->all.count)
		TRY(put_thread(&writer, &(struct firefox_track){ 0 }));
	json_end_array(json);
	return NULL;
}
