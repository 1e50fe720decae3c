// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/html/payload.h"

#include "libbase/json.h"
#include "report/data/wall_time.h"
#include "report/html/excerpts.h"
#include "report/views/calltree.h"
#include "report/views/thread_summary.h"

/* The trees of all threads and events become one, so a path that they share is stored once. */
struct path {
	uint32_t parent; /* 0 for the root, or else an index among the paths plus one */
	function_id function;
};

struct page_thread {
	uint32_t pid;
	uint32_t tid;
	string_id comm;
};

struct payload {
	struct json *json;
	const struct dataset *data;
	struct calltree tree;
	SET(struct path) paths;
	SET(struct page_thread) threads;
	SET(event_id) events;
	VECTOR(uint8_t) states; /* of each count that was written */
	struct thread_summary summary;
};

static void payload_deinit(struct payload *payload)
{
	thread_summary_deinit(&payload->summary);
	vector_deinit(&payload->states);
	table_deinit(&payload->events);
	table_deinit(&payload->threads);
	table_deinit(&payload->paths);
	calltree_deinit(&payload->tree);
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
	json_write_u64(json, "started", run->started);
	json_begin_object(json, "totals");
	for (size_t i = 0; i < ARRAY_COUNT(totals); i++)
		json_write_u64(json, totals[i].name, totals[i].count);
	json_end_object(json);
	json_begin_array(json, "caveats");
	FOR_EACH(line, &warnings->lines.strings)
		json_write_string(json, NULL, line->text);
	json_end_array(json);
}

/* Writes the counts of one tree, and gathers the paths, thread and event that they refer to. */
static struct error *put_counts_of(struct payload *payload, const struct call_root *root)
{
	const uint32_t *keys = root->group.values;
	struct page_thread identity = { keys[KEY_PID], keys[KEY_TID], keys[KEY_COMM] };
	const struct page_thread *thread = table_intern(&payload->threads, &identity);
	const event_id *event = table_intern(&payload->events, &keys[KEY_EVENT]);
	TRY_ALLOC(thread && event);

	uint32_t node = 0;
	for (struct call_walk walk = call_walk_start(&payload->tree, root);
	     call_walk_next(&walk);) {
		if (walk.is_leaving) {
			node = payload->paths.items[node - 1].parent;
			continue;
		}
		struct path step = { node, walk.call->function };
		const struct path *path = table_intern(&payload->paths, &step);
		TRY_ALLOC(path);
		node = table_index(&payload->paths, path) + 1;

		struct weight self = walk.call->self;
		if (!self.samples)
			continue;
		const uint64_t count[] = { node, table_index(&payload->events, event),
					   table_index(&payload->threads, thread), self.samples,
					   self.period };
		for (size_t i = 0; i < ARRAY_COUNT(count); i++)
			json_write_u64(payload->json, NULL, count[i]);
		TRY(vector_push(&payload->states, (uint8_t)keys[KEY_STATE]));
	}
	return NULL;
}

static struct error *put_tree(struct payload *payload)
{
	struct json *json = payload->json;

	json_begin_array(json, "counts");
	FOR_EACH(root, &payload->tree.roots)
		TRY(put_counts_of(payload, root));
	json_end_array(json);

	json_begin_array(json, "nodes");
	FOR_EACH(path, &payload->paths) {
		json_write_u64(json, NULL, table_index(&payload->paths, path) + 1 - path->parent);
		json_write_u64(json, NULL, path->function);
	}
	json_end_array(json);

	json_begin_array(json, "events");
	FOR_EACH(event, &payload->events)
		json_write_string(json, NULL, key_cell(payload->data, KEY_EVENT, *event).label);
	json_end_array(json);

	json_begin_array(json, "threads");
	FOR_EACH(thread, &payload->threads) {
		const char *name = key_cell(payload->data, KEY_COMM, thread->comm).text;
		json_begin_object(json, NULL);
		json_write_u64(json, "pid", thread->pid);
		json_write_u64(json, "tid", thread->tid);
		json_write_string(json, "name", name ? name : UNKNOWN_NAME);
		const struct thread_id id = { thread->pid, thread->tid };
		if (table_find(&payload->summary.idle_pool_threads, &id))
			json_write_bool(json, "idle", true);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

static void put_states(struct payload *payload)
{
	struct json *json = payload->json;

	json_begin_array(json, "wallEvents");
	FOR_EACH(event, &payload->events) {
		if (event_is_wall(&payload->data->profile, *event))
			json_write_u64(json, NULL, table_index(&payload->events, event));
	}
	json_end_array(json);

	json_begin_array(json, "states");
	FOR_EACH(state, &payload->states)
		json_write_u64(json, NULL, *state);
	json_end_array(json);
}

static const char *kind_of_code(const struct profile_image *image)
{
	switch (image->kind) {
	case IMAGE_UNKNOWN:
		return "unknown";
	case IMAGE_KERNEL:
	case IMAGE_MODULE:
		return "kernel";
	case IMAGE_JIT:
	case IMAGE_ANON:
		return "generated";
	case IMAGE_NO_STACK:
		return "stackless";
	case IMAGE_HIDDEN:
		return "hidden";
	default:
		return "user";
	}
}

static void put_function(struct payload *payload, const struct function *function)
{
	const struct dataset *data = payload->data;
	image_id image = function->key.image;
	bool has_code = function->key.kind != FUNCTION_TRUNCATED;

	json_begin_object(payload->json, NULL);
	json_write_string(payload->json, "name", function->label);
	json_write_string(payload->json, "image",
			  has_code ? key_cell(data, KEY_IMAGE, image).label : "");
	json_write_string(payload->json, "kind",
			  has_code ? kind_of_code(&data->profile.images.items[image])
				   : "truncated");
	if (function->key.kind == FUNCTION_INLINED)
		json_write_bool(payload->json, "inlined", true);
	json_end_object(payload->json);
}

struct error *html_put_payload(struct json *json, const char *key, const struct export_job *job)
{
	static const struct key_list by_thread = { { KEY_PID, KEY_TID, KEY_COMM, KEY_STATE }, 4 };
	CLEANUP(payload_deinit) struct payload payload = { .json = json, .data = job->data };
	TRY(calltree_build(&payload.tree, job->data, &by_thread));
	TRY(thread_summary_build(&payload.summary, job->data));

	json_begin_object(json, key);
	put_recording(&payload, job->warnings);
	TRY(put_tree(&payload));
	if (wall_time_is_recorded(job->data))
		put_states(&payload);
	if (!job->omits_source && !job->data->names.style.omits_inlines)
		TRY(html_put_excerpts(json, job->data, payload.events.items, payload.events.count));
	json_begin_array(json, "functions");
	FOR_EACH(function, &job->data->names.functions)
		put_function(&payload, function);
	json_end_array(json);
	json_end_object(json);
	return buffer_check(json->out);
}
