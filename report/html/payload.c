// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/html/payload.h"

#include "report/compare/gaps.h"
#include "report/data/interpreted.h"
#include "report/data/recording.h"
#include "report/data/wall_time.h"
#include "report/html/excerpts.h"
#include "report/html/functions.h"
#include "report/views/thread_summary.h"

struct page_thread {
	uint32_t pid;
	uint32_t tid;
	string_id comm;
};

/* The samples that the page cannot tell apart. */
struct page_count {
	struct page_key {
		call_id call;
		uint32_t event;	 /* an index among the payload's */
		uint32_t thread; /* likewise */
		uint32_t state;
		uint32_t interval; /* counted from the earliest */
		frame_id frame;	   /* that leads to a line of an excerpt, or 0 */
	} key;
	struct weight weight;
};

struct payload {
	struct json *json;
	struct dataset *data;
	const struct html_stacks *stacks;
	uint32_t *nodes;     /* by call id: the page's node */
	bool *is_in_excerpt; /* by frame id */
	SET(struct page_thread) threads;
	SET(event_id) events;
	TABLE(struct page_key, struct page_count) counts;
	struct thread_summary summary;
	const struct interval *earliest; /* NULL if there is no timeline */
};

static void payload_deinit(struct payload *payload)
{
	thread_summary_deinit(&payload->summary);
	table_deinit(&payload->counts);
	table_deinit(&payload->events);
	table_deinit(&payload->threads);
	free(payload->is_in_excerpt);
	free(payload->nodes);
}

struct error *html_stacks_build(struct html_stacks *stacks, struct dataset *data)
{
	TRY_ALLOC(stacks->ends = calloc(data->counts.count + 1, sizeof(call_id)));
	return calltree_build_unsorted(&stacks->tree, data, &(struct key_list){ 0 }, stacks->ends);
}

void html_stacks_deinit(struct html_stacks *stacks)
{
	free(stacks->ends);
	calltree_deinit(&stacks->tree);
}

static void put_recording(struct payload *payload, const struct warnings *warnings)
{
	const struct dataset *data = payload->data;
	const struct profile *profile = &data->profile;
	const struct profile_run *run = dataset_run(data);
	const struct {
		const char *name;
		uint64_t count;
	} totals[] = {
		{ "samples", data->totals.samples },
		{ "selected", data->selected_samples },
		{ "lost", profile->stats[STAT_LOST] },
		{ "unmapped", data->totals.unmapped },
		{ "unnamed", data->totals.unnamed },
		{ "stacks", data->totals.stacks },
		{ "truncated", data->totals.truncated_stacks },
		{ "stackless", data->totals.no_stack },
		{ "nanoseconds", profile->stats[STAT_DURATION] },
	};

	struct json *json = payload->json;
	json_write_string(json, "command", profile_text(profile, run->command));
	json_write_string(json, "cpu", profile_text(profile, run->cpu_model));
	if (dataset_capture(data))
		json_write_string(json, "capture", dataset_capture(data));
	json_begin_array(json, "sessions");
	FOR_EACH(name, &data->sessions)
		json_write_string(json, NULL, *name);
	json_end_array(json);

	struct recording_summary summary = recording_summarize(profile);
	json_write_u64(json, "started", summary.started);
	if (summary.busy_percent >= 0)
		json_write_raw(json, "busyPercent", "%.1f", summary.busy_percent);
	json_begin_object(json, "totals");
	for (size_t i = 0; i < ARRAY_COUNT(totals); i++)
		json_write_u64(json, totals[i].name, totals[i].count);
	json_end_object(json);
	json_begin_array(json, "caveats");
	FOR_EACH(line, &warnings->lines.strings)
		json_write_string(json, NULL, line->text);
	json_end_array(json);
}

/* The trees of all events become one, so a path that they share is stored once. */
static struct error *put_nodes(struct payload *payload)
{
	struct path {
		uint32_t parent;
		function_id function;
	};
	AUTO_TABLE SET(struct path) paths = { 0 };
	const struct calltree *tree = &payload->stacks->tree;
	TRY_ALLOC(payload->nodes = calloc(tree->calls.count, sizeof(uint32_t)));

	for (call_id id = 1; id < tree->calls.count; id++) {
		const struct call *call = &tree->calls.items[id];
		if (!call->parent)
			continue;
		struct path step = { payload->nodes[call->parent], call->function };
		const struct path *path = table_intern(&paths, &step);
		TRY_ALLOC(path);
		payload->nodes[id] = table_index(&paths, path) + 1;
	}

	json_begin_array(payload->json, "nodes");
	FOR_EACH(path, &paths) {
		json_write_u64(payload->json, NULL, table_index(&paths, path) + 1 - path->parent);
		json_write_u64(payload->json, NULL, path->function);
	}
	json_end_array(payload->json);
	return NULL;
}

static struct error *add_count(struct payload *payload, size_t index)
{
	static const struct key_list by_thread = { { KEY_PID, KEY_TID, KEY_COMM }, 3 };
	struct dataset *data = payload->data;
	const struct profile_count *count = data->counts.items[index];
	uint32_t values[KEY_KINDS];
	TRY(key_values(data, &by_thread, &count->site, values));

	struct page_thread identity = { values[KEY_PID], values[KEY_TID], values[KEY_COMM] };
	const struct page_thread *thread = table_intern(&payload->threads, &identity);
	const event_id *event = table_intern(&payload->events, &count->site.event);
	TRY_ALLOC(thread && event);

	struct page_key key = { .call = payload->stacks->ends[index],
				.event = table_index(&payload->events, event),
				.thread = table_index(&payload->threads, thread),
				.state = count->site.state };
	if (payload->earliest) {
		uint64_t start = data->intervals.items[count->site.second].start;
		key.interval =
			(uint32_t)((start - payload->earliest->start) / data->interval_length);
	}
	if (payload->is_in_excerpt) {
		frame_id frame;
		TRY(interpreted_line_frame(data, count->site.node, &frame));
		key.frame = payload->is_in_excerpt[frame] ? frame : 0;
	}

	struct page_count *sum = table_intern(&payload->counts, &key);
	TRY_ALLOC(sum);
	weight_add(&sum->weight, count->weight);
	return NULL;
}

static struct error *put_counts(struct payload *payload)
{
	/* The page opens with its first event, which should be the session's first. */
	for (event_id event = 1; event < payload->data->profile.events.count; event++) {
		if (payload->stacks->tree.event_totals[event].samples)
			TRY_ALLOC(table_intern(&payload->events, &event));
	}
	for (size_t i = 0; i < payload->data->counts.count; i++)
		TRY(add_count(payload, i));

	json_begin_array(payload->json, "counts");
	FOR_EACH(count, &payload->counts) {
		const struct page_key *key = &count->key;
		const uint64_t members[] = {
			payload->nodes[key->call],
			key->event,
			key->thread,
			key->state,
			key->interval,
			key->frame,
			count->weight.samples,
			count->weight.period,
		};
		for (size_t i = 0; i < ARRAY_COUNT(members); i++)
			json_write_u64(payload->json, NULL, members[i]);
	}
	json_end_array(payload->json);
	return NULL;
}

static void put_events(struct payload *payload)
{
	const struct profile *profile = &payload->data->profile;
	struct json *json = payload->json;

	json_begin_array(json, "events");
	FOR_EACH(event, &payload->events) {
		const char *name = profile_text(profile, profile->events.items[*event].key.name);
		json_begin_object(json, NULL);
		json_write_string(json, "name", key_cell(payload->data, KEY_EVENT, *event).label);
		json_write_bool(json, "isWall", event_is_wall(profile, *event));

		/* Text that was imported without periods has a period of 1 even for a clock. */
		json_write_bool(json, "isTime",
				event_is_clock(name) &&
					dataset_mean_period(payload->data, *event) > 1);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_threads(struct payload *payload)
{
	struct json *json = payload->json;

	json_begin_array(json, "threads");
	FOR_EACH(thread, &payload->threads) {
		const char *name = key_cell(payload->data, KEY_COMM, thread->comm).text;
		const struct thread_id id = { thread->pid, thread->tid };
		json_begin_object(json, NULL);
		json_write_u64(json, "pid", thread->pid);
		json_write_u64(json, "tid", thread->tid);
		json_write_string(json, "name", name ? name : UNKNOWN_NAME);
		if (table_find(&payload->summary.idle_pool_threads, &id))
			json_write_bool(json, "idle", true);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_timeline(struct payload *payload)
{
	struct json *json = payload->json;

	FOR_EACH(interval, &payload->data->intervals) {
		if (!payload->earliest || interval->start < payload->earliest->start)
			payload->earliest = interval;
	}
	if (!payload->earliest)
		return;

	json_begin_object(json, "timeline");
	json_write_u64(json, "interval", payload->data->interval_length);
	json_write_u64(json, "start", payload->earliest->start);
	if (payload->earliest->wall_time)
		json_write_u64(json, "wallStart", payload->earliest->wall_time);
	json_end_object(json);
}

struct error *html_put_payload(struct json *json, const char *key, const struct export_job *job,
			       const struct html_stacks *stacks)
{
	struct dataset *data = job->data;
	CLEANUP(payload_deinit)
	struct payload payload = { .json = json, .data = data, .stacks = stacks };
	TRY(thread_summary_build(&payload.summary, data, THREAD_SUMMARY_DETAILED));

	json_begin_object(json, key);
	put_recording(&payload, job->warnings);
	json_write_bool(json, "inverted", job->is_inverted);
	if (!job->omits_source && !data->names.style.omits_inlines) {
		TRY_ALLOC(payload.is_in_excerpt = calloc(data->profile.frames.count, sizeof(bool)));
		TRY(html_put_excerpts(json, data, payload.is_in_excerpt));
	}
	put_timeline(&payload);
	TRY(put_nodes(&payload));
	TRY(put_counts(&payload));
	put_events(&payload);
	put_threads(&payload);
	html_put_functions(json, data);
	json_end_object(json);
	return buffer_check(json->out);
}
