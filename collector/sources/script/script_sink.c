// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/script/script_sink.h"

#include "collector/sources/script/script_map.h"
#include "libbase/text.h"
#include "libstack/runtimes/runtimes.h"

enum {
	MAX_EVENTS = 256
};

void script_sink_init(struct script_sink *sink, struct importer *importer, bool text_has_symbols)
{
	*sink = (struct script_sink){ 0 };
	script_frames_init(&sink->frames, importer, text_has_symbols);
}

void script_sink_deinit(struct script_sink *sink)
{
	script_frames_deinit(&sink->frames);
	table_deinit(&sink->owners);
	vector_deinit(&sink->stack);
	vector_deinit(&sink->location.inlined);
}

static struct pipeline *pipeline_of(const struct script_sink *sink)
{
	return sink->frames.importer->source.pipeline;
}

/* Process each record at once: the text is already in time order, and its line buffer is reused. */
static struct error *feed(struct script_sink *sink, const struct record *record)
{
	TRY(pipeline_add(pipeline_of(sink), record));
	return pipeline_advance(pipeline_of(sink), UINT64_MAX);
}

static struct error *find_event(struct script_sink *sink, const char *name, uint32_t *index)
{
	struct importer *importer = sink->frames.importer;
	__auto_type events = &importer->metadata.events;

	for (*index = 0; *index < events->count; ++*index) {
		if (strcmp(events->items[*index].name, name) == 0)
			return NULL;
	}
	if (events->count == MAX_EVENTS)
		return error_new("it names more events than the limit of %d", MAX_EVENTS);

	struct event_metadata event = {
		.event = { .key.type = UINT32_MAX, .flags = EVENT_USER | EVENT_KERNEL },
		.name = name,
	};
	TRY(importer_keep(importer, &event.name));
	TRY(vector_push(events, event));
	return pipeline_reread_metadata(importer->source.pipeline);
}

static struct error *note_owner(struct script_sink *sink, struct task_ids ids)
{
	struct thread_owner *owner = table_intern(&sink->owners, &ids.tid);
	TRY_ALLOC(owner);
	owner->pid = ids.pid;
	return NULL;
}

struct error *script_sink_begin(struct script_sink *sink, const struct script_sample *sample)
{
	TRY(script_sink_end(sink));

	const struct thread_owner *owner =
		sample->has_pid ? NULL : table_find(&sink->owners, &sample->tid);
	struct record *record = &sink->sample;
	const struct thread *thread;
	bool has_tid = sample->fields & FIELD_IDS;

	*record = (struct record){
		.type = RECORD_SAMPLE,
		.cpu = sample->cpu,
		.ids = { owner ? owner->pid : sample->pid, sample->tid },
		.time = sample->time,
		.sample.period = sample->period,
	};
	TRY(find_event(sink, sample->event ? sample->event : "unknown", &record->sample.event));
	const char *comm = sample->comm || has_tid ? sample->comm : "[unknown]";
	TRY(pipeline_get_thread(pipeline_of(sink), record->ids, comm, &thread));

	sink->location = (struct script_location){
		.process = thread->process,
		.knows_process = has_tid && (sample->has_pid || owner) && thread->process->space,
		.inlined = sink->location.inlined, /* empty, and kept for its memory */
	};
	sink->is_open = true;
	sink->stack.count = 0;
	if (sample->has_frame) {
		frame_id id;
		TRY(script_frames_define(&sink->frames, &sample->frame, &sink->location, &id));
		TRY(vector_push(&sink->stack, id));
	}
	return NULL;
}

static struct error *add_function(struct script_sink *sink, const struct script_frame *frame)
{
	struct script_location *location = &sink->location;
	bool is_kernel = script_frame_is_kernel(frame);
	location->flags =
		location->is_in_chain && is_kernel == sink->last_was_kernel ? FRAME_CALLER : 0;
	if (!location->is_in_chain)
		sink->stack.count = 0;
	location->is_in_chain = true;
	sink->last_was_kernel = is_kernel;

	/* One frame past the limit marks the stack as too deep. */
	frame_id id = 0;
	if (sink->stack.count < STACK_MAX_FRAMES)
		TRY(script_frames_define(&sink->frames, frame, location, &id));
	location->inlined.count = 0;
	return sink->stack.count <= STACK_MAX_FRAMES ? vector_push(&sink->stack, id) : NULL;
}

/*
 * perf also marks a real function as inlined if its DWARF name differs from its symbol. So if no
 * other frame follows at the same address, the last inlined one is the function.
 */
static struct error *end_inlined(struct script_sink *sink)
{
	__auto_type inlined = &sink->location.inlined;
	if (!inlined->count)
		return NULL;

	struct script_frame frame = sink->last_inlined;
	const char *name = inlined->items[--inlined->count];
	frame.symbol = *name ? name : NULL;
	return add_function(sink, &frame);
}

/* perf lists inlined calls before their function, at its address. */
struct error *script_sink_add_frame(struct script_sink *sink, const struct script_frame *frame)
{
	if (frame->address != sink->last_inlined.address)
		TRY(end_inlined(sink));
	if (!frame->is_inlined)
		return add_function(sink, frame);

	const char *name = frame->symbol;
	sink->last_inlined =
		(struct script_frame){ .address = frame->address, .offset = frame->offset };
	TRY(importer_keep(sink->frames.importer, &name));
	return vector_push(&sink->location.inlined, name);
}

/*
 * Drops the unmapped addresses that a frame-pointer walk finds beyond the entry function, and
 * returns how the stack ends.
 */
static enum stack_end trim_stack(struct script_sink *sink)
{
	const struct pipeline *pipeline = pipeline_of(sink);
	__auto_type stack = &sink->stack;

	if (stack->count > STACK_MAX_FRAMES) {
		stack->count = STACK_MAX_FRAMES;
		return STACK_TOO_DEEP;
	}
	for (size_t at = stack->count; at--;) {
		if (!runtimes_name_ends_stack(
			    pipeline_describe_frame(pipeline, stack->items[at]).function))
			continue;
		while (pipeline_describe_frame(pipeline, stack->items[stack->count - 1])
			       .image_kind == IMAGE_UNKNOWN)
			stack->count--;
		return STACK_WHOLE;
	}
	return STACK_CHAIN_BROKE;
}

struct error *script_sink_end(struct script_sink *sink)
{
	if (!sink->is_open)
		return NULL;
	sink->is_open = false;
	TRY(end_inlined(sink));

	if (!sink->stack.count) {
		const struct named_frame unknown = { IMAGE_UNKNOWN, .path = "[unknown]" };
		frame_id nowhere;
		TRY(pipeline_define_frame(pipeline_of(sink), &unknown, &nowhere));
		TRY(vector_push(&sink->stack, nowhere));
	}

	struct given_stack stack = { .end = sink->location.is_in_chain ? trim_stack(sink)
								       : STACK_ABSENT };
	stack.frames = sink->stack.items;
	stack.count = sink->stack.count;
	sink->sample.sample.given = &stack;
	struct error *err = feed(sink, &sink->sample);
	sink->sample.sample.given = NULL;
	return err;
}

static struct error *take_map(struct script_sink *sink, const char *text, uint64_t time,
			      bool *is_understood)
{
	struct record record = { .type = RECORD_MAP };

	*is_understood = script_parse_map(text, &record.ids.pid, &record.ids.tid, &record.map);
	if (!*is_understood || record.ids.pid == UINT32_MAX)
		return NULL;
	TRY(note_owner(sink, record.ids));
	TRY(binaries_note_mapping(sink->frames.importer->binaries, &record.map, time));
	TRY(script_frames_map(&sink->frames, &record.map));
	return feed(sink, &record);
}

/* Reads two numbers with one character between them, and steps over the character before. */
static bool scan_ids(const char **at, struct task_ids *ids)
{
	uint64_t pid;
	uint64_t tid;

	if (!*(*at)++ || !text_scan_u64(at, 10, &pid) || !*(*at)++ || !text_scan_u64(at, 10, &tid))
		return false;
	*ids = (struct task_ids){ (uint32_t)pid, (uint32_t)tid };
	return true;
}

/* "(PID:TID):(PID:TID)" */
static bool parse_fork(const char *at, struct record *record)
{
	record->type = RECORD_FORK;
	if (!scan_ids(&at, &record->ids) || !text_starts_with(at, "):"))
		return false;
	at += strlen("):");
	return scan_ids(&at, &record->parent);
}

/* ": NAME:PID/TID", or the same after " exec" */
static bool parse_comm(char *text, struct record *record)
{
	char *name = strstr(text, ": ");
	char *ids = strrchr(text, ':');
	const char *at = ids;

	if (!name || ids <= name || !scan_ids(&at, &record->ids))
		return false;
	record->type = text_starts_with(text, " exec") ? RECORD_EXEC : RECORD_RENAME;
	record->comm = name + strlen(": ");
	*ids = '\0';
	return true;
}

struct error *script_sink_record(struct script_sink *sink, char *text, uint64_t time,
				 bool *is_understood)
{
	struct record record = { .type = RECORD_IGNORED };

	TRY(script_sink_end(sink));
	*is_understood = true;
	if (text_starts_with(text, "MMAP"))
		return take_map(sink, text + strlen("MMAP") + (text[strlen("MMAP")] == '2'), time,
				is_understood);
	if (text_starts_with(text, "LOST lost ")) {
		record = (struct record){ .type = RECORD_LOST_SAMPLES, .loss.event = ANY_EVENT };
		*is_understood = text_to_u64(text + strlen("LOST lost "), 10, &record.loss.count);
	} else if (text_starts_with(text, "FORK")) {
		*is_understood = parse_fork(text + strlen("FORK"), &record);
	} else if (text_starts_with(text, "COMM")) {
		*is_understood = parse_comm(text + strlen("COMM"), &record);
	}
	if (!*is_understood || record.type == RECORD_IGNORED)
		return NULL;
	if (record.ids.tid)
		TRY(note_owner(sink, record.ids));
	return feed(sink, &record);
}
