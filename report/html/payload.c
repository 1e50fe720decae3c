// SPDX-License-Identifier: GPL-3.0-or-later
/* The JSON is written directly, since a tree of its millions of numbers would dwarf the profile. */
#include "report/html/payload.h"

#include <inttypes.h>

#include "report/formats/json_value.h"
#include "report/html/excerpts.h"
#include "report/views/calltree.h"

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
	struct buffer *out;
	const struct dataset *data;
	struct calltree tree;
	SET(struct path) paths;
	SET(struct page_thread) threads;
	SET(event_id) events;
};

static void payload_deinit(struct payload *payload)
{
	table_deinit(&payload->events);
	table_deinit(&payload->threads);
	table_deinit(&payload->paths);
	calltree_deinit(&payload->tree);
}

/* Every value is followed by a comma. This takes back the last one of an array or an object. */
static void put_end(struct buffer *out, const char *end)
{
	if (out->bytes.count && out->bytes.items[out->bytes.count - 1] == ',')
		out->bytes.count--;
	buffer_put_text(out, end);
}

/* `prefix` is JSON. */
static void put_string(struct payload *payload, const char *prefix, const char *text)
{
	buffer_put_text(payload->out, prefix);
	json_put_text(payload->out, text);
	buffer_put_u8(payload->out, ',');
}

static void put_recording(struct payload *payload, const struct caveats *caveats)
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
		{ "nanoseconds", profile->stats[STAT_DURATION] },
	};

	put_string(payload, "\"command\":", profile_text(profile, run->command));
	put_string(payload, "\"cpu\":", profile_text(profile, run->cpu_model));
	buffer_printf(payload->out, "\"started\":%" PRIu64 ",\"totals\":{", run->started);
	for (size_t i = 0; i < ARRAY_COUNT(totals); i++)
		buffer_printf(payload->out, "\"%s\":%" PRIu64 ",", totals[i].name, totals[i].count);
	put_end(payload->out, "},\"caveats\":[");
	FOR_EACH(line, &caveats->lines.strings)
		put_string(payload, "", line->text);
	put_end(payload->out, "],");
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
		if (self.samples)
			buffer_printf(
				payload->out,
				"%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",",
				node, table_index(&payload->events, event),
				table_index(&payload->threads, thread), self.samples, self.period);
	}
	return NULL;
}

static struct error *put_tree(struct payload *payload)
{
	buffer_put_text(payload->out, "\"counts\":[");
	FOR_EACH(root, &payload->tree.roots)
		TRY(put_counts_of(payload, root));

	put_end(payload->out, "],\"nodes\":[");
	FOR_EACH(path, &payload->paths)
		buffer_printf(payload->out, "%" PRIu32 ",%" PRIu32 ",",
			      table_index(&payload->paths, path) + 1 - path->parent,
			      path->function);

	put_end(payload->out, "],\"events\":[");
	FOR_EACH(event, &payload->events)
		put_string(payload, "", key_cell(payload->data, KEY_EVENT, *event).label);

	put_end(payload->out, "],\"threads\":[");
	FOR_EACH(thread, &payload->threads) {
		const char *name = key_cell(payload->data, KEY_COMM, thread->comm).text;
		buffer_printf(payload->out, "{\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",",
			      thread->pid, thread->tid);
		put_string(payload, "\"name\":", name ? name : UNKNOWN_NAME);
		put_end(payload->out, "},");
	}
	put_end(payload->out, "],");
	return NULL;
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
	default:
		return "user";
	}
}

static void put_function(struct payload *payload, const struct function *function)
{
	const struct dataset *data = payload->data;
	image_id image = function->key.image;
	bool has_code = function->key.kind != FUNCTION_TRUNCATED;

	put_string(payload, "{\"name\":", function->label);
	put_string(payload, "\"image\":", has_code ? key_cell(data, KEY_IMAGE, image).label : "");
	put_string(payload, "\"kind\":",
		   has_code ? kind_of_code(&data->profile.images.items[image]) : "truncated");
	if (function->key.kind == FUNCTION_INLINED)
		buffer_put_text(payload->out, "\"inlined\":true");
	put_end(payload->out, "},");
}

struct error *html_put_payload(struct buffer *out, const struct export_job *job)
{
	static const struct key_list by_thread = { { KEY_PID, KEY_TID, KEY_COMM }, 3 };
	CLEANUP(payload_deinit) struct payload payload = { .out = out, .data = job->data };
	TRY(calltree_build(&payload.tree, job->data, &by_thread));

	buffer_put_u8(out, '{');
	put_recording(&payload, job->caveats);
	TRY(put_tree(&payload));
	if (!job->omits_source && !job->data->names.style.omits_inlines) {
		buffer_put_text(out, "\"excerpts\":");
		TRY(html_put_excerpts(out, job->data, payload.events.items, payload.events.count));
		buffer_put_u8(out, ',');
	}
	buffer_put_text(out, "\"functions\":[");
	FOR_EACH(function, &job->data->names.functions)
		put_function(&payload, function);
	put_end(out, "]}");
	return buffer_check(out);
}
