// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The Firefox Profiler's processed format: gzipped JSON, which src/types/profile.ts of that project
 * describes. This file writes what is said about the whole profile.
 */
#include "libbase/message.h"
#include "report/data/recording.h"
#include "report/data/wall_time.h"
#include "report/export/compress.h"
#include "report/export/exporter.h"
#include "report/export/firefox_threads.h"
#include "report/views/keys.h"

enum {
	/* The first in which threads share their stacks. The viewer upgrades earlier versions. */
	PROCESSED_VERSION = 60,
	GECKO_VERSION = 31,
};

static const struct category {
	const char *name;
	const char *color; /* one of the viewer's own; grey marks the default category */
} categories[CATEGORIES] = {
	[CATEGORY_OTHER] = { "Other", "grey" },
	[CATEGORY_USER] = { "User", "yellow" },
	[CATEGORY_KERNEL] = { "Kernel", "orange" },
	[CATEGORY_JIT] = { "JIT", "green" },
	[CATEGORY_INTERPRETED] = { "Interpreted", "magenta" },
	[CATEGORY_BLOCKED] = { "Blocked", "lightblue" },
	[CATEGORY_PREEMPTED] = { "Preempted", "red" },
};

static void put_categories(struct json *json)
{
	json_begin_array(json, "categories");
	for (size_t i = 0; i < CATEGORIES; i++) {
		json_begin_object(json, NULL);
		json_write_string(json, "name", categories[i].name);
		json_write_string(json, "color", categories[i].color);
		json_write_raw(json, "subcategories", "[\"Other\"]");
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_marker_schema(struct json *json)
{
	json_begin_array(json, "markerSchema");
	json_begin_object(json, NULL);
	json_write_string(json, "name", WAIT_MARKER);
	json_write_string(json, "description",
			  "The thread was off its CPU. The length is a number of sampling "
			  "intervals, and a long wait may have several markers.");
	json_write_raw(json, "display",
		       "[\"marker-chart\",\"marker-table\",\"timeline-overview\"]");
	json_write_raw(json, "fields", "[]");
	json_end_object(json);
	json_end_array(json);
}

/* The viewer draws a track's last sample this wide. Events other than time have no interval. */
static uint64_t sampling_interval(const struct dataset *data, const struct firefox_tracks *tracks)
{
	FOR_EACH(track, &tracks->all) {
		uint64_t period = wall_time_count_period(data, track->key.event);
		if (period && event_counts_time(&data->profile, track->key.event))
			return period;
	}
	return MILLISECOND;
}

/* When the axis starts, in nanoseconds since 1970; 0 if it is not known. */
static uint64_t start_time(const struct time_axis *axis)
{
	if (axis->linked_samples &&
	    axis->linked_samples == axis->traced_samples + axis->counted_samples)
		return axis->wall_span.first;
	return recording_summarize(axis->profile).started;
}

static void put_times(struct json *json, const struct dataset *data,
		      const struct firefox_tracks *tracks)
{
	put_milliseconds(json, "startTime", start_time(&tracks->axis));
	put_milliseconds(json, "interval", sampling_interval(data, tracks));

	/* Without samples, the viewer has nothing else to take the range of its timeline from. */
	if (!tracks->all.count) {
		json_write_u64(json, "profilingStartTime", 0);
		json_write_u64(json, "profilingEndTime", 1);
	}
	json_begin_object(json, "sampleUnits");
	json_write_string(json, "time", "ms");
	json_write_string(json, "eventDelay", "ms");
	json_write_string(json, "threadCPUDelta",
			  firefox_cpu_unit(tracks) == CPU_CYCLES ? "variable CPU cycles" : "ns");
	json_end_object(json);
}

/* The title is always in view, so it says if no time is exact. */
static struct error *put_title(struct json *json, const struct dataset *data,
			       const struct firefox_tracks *tracks)
{
	const char *command = profile_text(&data->profile, dataset_run(data)->command);
	AUTO_BUFFER struct buffer title = { 0 };

	buffer_put_text(&title, *command ? command : PACKAGE_NAME);
	for (enum time_precision each = TIME_SECOND; each < TIME_PRECISIONS; each++) {
		if (tracks->samples[each] && tracks->samples[each] == data->selected_samples)
			buffer_printf(&title, " (%s)", precision_name(each));
	}
	json_write_string(json, "product", buffer_text(&title));
	return buffer_check(&title);
}

static void put_machine(struct json *json, const struct dataset *data)
{
	const struct profile_run *run = dataset_run(data);

	if (run->host)
		json_write_string(json, "device", profile_text(&data->profile, run->host));
	if (run->architecture)
		json_write_string(json, "abi", profile_text(&data->profile, run->architecture));
	if (run->cpu_model)
		json_write_string(json, "CPUName", profile_text(&data->profile, run->cpu_model));
	if (run->cpu_count)
		json_write_u64(json, "logicalCPUs", run->cpu_count);
}

static void put_entry(struct json *json, const char *label, const char *text)
{
	json_begin_object(json, NULL);
	json_write_string(json, "label", label);
	json_write_string(json, "format", "string");
	json_write_string(json, "value", text);
	json_end_object(json);
}

/* The viewer shows these with the profile's other information. */
static void put_notes(struct json *json, const struct dataset *data,
		      const struct warnings *warnings)
{
	json_begin_array(json, "extra");
	json_begin_object(json, NULL);
	json_write_string(json, "label", "Recording");
	json_begin_array(json, "entries");
	for (event_id event = 1; event < data->profile.events.count; event++) {
		if (data->event_is_selected[event])
			put_entry(json, "Event", key_cell(data, KEY_EVENT, event).label);
	}
	FOR_EACH(line, &warnings->lines.strings)
		put_entry(json, "Note", line->text);
	json_end_array(json);
	json_end_object(json);
	json_end_array(json);
}

static struct error *add_note(struct warnings *warnings, bool applies, const char *text)
{
	if (!applies)
		return NULL;

	string_id id;
	message("%s", text);
	return string_pool_add(&warnings->lines, text, &id);
}

static struct error *gather_notes(struct warnings *notes, const struct export_job *job,
				  const struct firefox_tracks *tracks)
{
	TRY(frame_lines_warnings(notes, job->warnings, job->data));
	TRY(add_note(notes, tracks->samples[TIME_SECOND],
		     "samples that were counted by the second are spread over it in no true order; "
		     "record with --trace for exact times"));
	TRY(add_note(
		notes, tracks->has_groups && tracks->all.count > 1,
		"there are so many samples that they were grouped; select one thread at a time "
		"in the viewer, or export fewer samples"));
	return add_note(notes, tracks->samples[TIME_UNKNOWN],
			"samples that have no time are all at the start of the timeline");
}

static struct error *put_meta(struct json *json, const struct export_job *job,
			      const struct firefox_stacks *stacks,
			      const struct firefox_tracks *tracks)
{
	CLEANUP(warnings_deinit) struct warnings notes = { 0 };
	TRY(gather_notes(&notes, job, tracks));

	json_begin_object(json, "meta");
	json_write_u64(json, "version", GECKO_VERSION);
	json_write_u64(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_write_string(json, "importedFrom", PACKAGE_STRING);
	TRY(put_title(json, job->data, tracks));
	json_write_u64(json, "processType", 0);
	json_write_u64(json, "stackwalk", dataset_has_stacks(job->data));

	/* Otherwise the viewer would send addresses to a symbol server, and replace the names. */
	json_write_bool(json, "symbolicated", true);
	json_write_bool(json, "symbolicationNotSupported", true);
	json_write_bool(json, "sourceCodeIsNotOnSearchfox", true);
	json_write_bool(json, "usesOnlyOneStackType", !stacks->has_scripts);
	put_times(json, job->data, tracks);
	put_machine(json, job->data);
	put_categories(json);
	put_marker_schema(json);
	put_notes(json, job->data, &notes);
	json_end_object(json);
	return NULL;
}

static struct error *export_firefox(const struct export_job *job, struct output *output)
{
	CLEANUP(firefox_stacks_deinit) struct firefox_stacks stacks = { 0 };
	CLEANUP(firefox_tracks_deinit) struct firefox_tracks tracks = { 0 };
	TRY(firefox_stacks_init(&stacks, job->data));
	TRY(firefox_tracks_build(&tracks, &stacks));

	AUTO_BUFFER struct buffer text = { 0 };
	struct json json = json_writer(&text, JSON_COMPACT);
	json_begin_object(&json, NULL);
	TRY(put_meta(&json, job, &stacks, &tracks));
	TRY(firefox_threads_write(&tracks, &stacks, &json));
	firefox_stacks_write(&stacks, &json);
	json_end_object(&json);
	return gzip_put(&output->pending, &text);
}

const struct exporter firefox_exporter = {
	.write = export_firefox,
	.scope = SCOPE_STACK,
	.shows_times = true,
	.is_binary = true,
};
