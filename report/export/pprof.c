// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * pprof's format: one gzipped message, whose parts refer to each other by ids that count from 1.
 * Addresses are link addresses, so all processes share an image's mappings and locations.
 */
#include <elf.h>

#include "libbase/clock_event.h"
#include "libbase/text.h"
#include "report/data/wall_time.h"
#include "report/export/compress.h"
#include "report/export/exporter.h"
#include "report/export/frame_lines.h"
#include "report/export/pprof_wire.h"
#include "report/export/stack_limit.h"
#include "report/views/keys.h"

struct pprof_mapping {
	struct pprof_mapping_key {
		image_id image;
		uint32_t segment; /* 0 for code outside every segment, whose range grows to fit */
	} key;
	struct elf_vaddr start;
	struct elf_vaddr limit;
	struct file_offset offset;
};

/* A function's inlined copies are the same function here. */
struct pprof_function {
	struct pprof_function_key {
		string_id name;
		string_id raw_name;
		string_id file;
	} key;
	uint32_t line;
};

struct pprof_writer {
	struct dataset *data;
	struct string_pool strings; /* an id is an index in the format's table */
	VECTOR(event_id) events;
	TABLE(struct pprof_mapping_key, struct pprof_mapping) mappings;
	TABLE(struct pprof_function_key, struct pprof_function) functions;
	uint32_t *locations; /* by frame id; frame 0 is "[truncated]" */
	uint32_t location_count;
	uint32_t *first_segments; /* by image id: the start of a list of segment ids */
	uint32_t *next_segments;  /* by segment id */
	frame_lines lines;
	struct key_list labels;

	/* The profile, its current submessage, and that submessage's current submessage. */
	struct buffer out, part, subpart;
	struct buffer stack;
};

static void writer_deinit(struct pprof_writer *writer)
{
	buffer_deinit(&writer->stack);
	buffer_deinit(&writer->subpart);
	buffer_deinit(&writer->part);
	buffer_deinit(&writer->out);
	vector_deinit(&writer->lines);
	free(writer->next_segments);
	free(writer->first_segments);
	free(writer->locations);
	table_deinit(&writer->functions);
	table_deinit(&writer->mappings);
	vector_deinit(&writer->events);
	string_pool_deinit(&writer->strings);
}

static struct error *put_string(struct pprof_writer *writer, struct buffer *out,
				enum pprof_field field, const char *text)
{
	string_id id;
	TRY(string_pool_add(&writer->strings, text, &id));
	wire_put_number(out, field, id);
	return NULL;
}

static bool is_clock(const struct profile_event *event)
{
	return is_clock_event(event->key.type, event->key.config);
}

enum measure {
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
};

/* A single clock event gets pprof's usual name for its time, which profile stores recognise. */
static struct error *name_type(struct pprof_writer *writer, event_id event, enum measure measure,
			       string_id *id)
{
	const char *name = key_cell(writer->data, KEY_EVENT, event).label;
	AUTO_BUFFER struct buffer text = { 0 };

	if (writer->events.count > 1)
		buffer_printf(&text, "%s%s", name, measure == MEASURE_SAMPLES ? "_samples" : "");
	else if (measure == MEASURE_SAMPLES)
		buffer_put_text(&text, "samples");
	else if (event_is_wall(&writer->data->profile, event))
		buffer_put_text(&text, "wall");
	else
		buffer_put_text(&text, is_clock(&writer->data->profile.events.items[event]) ? "cpu"
											    : name);
	TRY(string_pool_add(&writer->strings, buffer_text(&text), id));
	return buffer_check(&text);
}

static struct error *put_type(struct pprof_writer *writer, enum pprof_field field, event_id event,
			      enum measure measure)
{
	bool is_time =
		measure == MEASURE_PERIOD && is_clock(&writer->data->profile.events.items[event]);
	string_id name;

	TRY(name_type(writer, event, measure, &name));
	wire_put_number(&writer->part, PPROF_TYPE_NAME, name);
	TRY(put_string(writer, &writer->part, PPROF_TYPE_UNIT, is_time ? "nanoseconds" : "count"));
	wire_put_part(&writer->out, field, &writer->part);
	return NULL;
}

static struct error *put_events(struct pprof_writer *writer)
{
	const struct dataset *data = writer->data;

	for (event_id event = 1; event < data->profile.events.count; event++) {
		if (data->event_is_selected[event])
			TRY(vector_push(&writer->events, event));
	}
	if (!writer->events.count)
		return NULL;
	FOR_EACH(event, &writer->events) {
		TRY(put_type(writer, PPROF_SAMPLE_TYPE, *event, MEASURE_SAMPLES));
		TRY(put_type(writer, PPROF_SAMPLE_TYPE, *event, MEASURE_PERIOD));
	}

	event_id first = writer->events.items[0];
	string_id shown;
	TRY(name_type(writer, first,
		      data->event_totals[first].period ? MEASURE_PERIOD : MEASURE_SAMPLES, &shown));
	wire_put_number(&writer->out, PPROF_DEFAULT_SAMPLE_TYPE, shown);
	wire_put_number(&writer->out, PPROF_PERIOD, dataset_mean_period(data, first));
	return put_type(writer, PPROF_PERIOD_TYPE, first, MEASURE_PERIOD);
}

static struct error *list_segments(struct pprof_writer *writer)
{
	const struct profile *profile = &writer->data->profile;

	writer->first_segments = calloc(profile->images.count, sizeof(uint32_t));
	writer->next_segments = calloc(profile->segments.count, sizeof(uint32_t));
	TRY_ALLOC(writer->first_segments && writer->next_segments);
	for (uint32_t id = profile->segments.count - 1; id; id--) {
		uint32_t *first = &writer->first_segments[profile->segments.items[id].image];
		writer->next_segments[id] = *first;
		*first = id;
	}
	return NULL;
}

static uint32_t find_segment(const struct pprof_writer *writer, image_id image,
			     struct elf_vaddr address)
{
	const struct profile_segment *segments = writer->data->profile.segments.items;
	uint32_t id = writer->first_segments[image];

	while (id && address.value - segments[id].address.value >= segments[id].size)
		id = writer->next_segments[id];
	return id;
}

static struct error *find_mapping(struct pprof_writer *writer, image_id image,
				  struct elf_vaddr address, uint32_t *id)
{
	const struct profile *profile = &writer->data->profile;
	struct pprof_mapping_key key = { image, find_segment(writer, image, address) };
	struct pprof_mapping *mapping = table_intern(&writer->mappings, &key);
	TRY_ALLOC(mapping);
	*id = table_index(&writer->mappings, mapping) + 1;

	if (key.segment) {
		const struct profile_segment *segment = &profile->segments.items[key.segment];
		mapping->start = segment->address;
		mapping->limit.value = segment->address.value + segment->size;
		mapping->offset = segment->offset;
		return NULL;
	}
	if (!mapping->limit.value || address.value < mapping->start.value)
		mapping->start = address;
	mapping->limit.value = MAX(mapping->limit.value, address.value + 1);
	if (profile->images.items[image].kind == IMAGE_FILE)
		mapping->offset.value = mapping->start.value;
	return NULL;
}

/*
 * Readers assume that the first mapping is the main program. If there are several programs, the one
 * with the hottest stack is used.
 */
static struct error *map_program(struct pprof_writer *writer)
{
	const struct profile *profile = &writer->data->profile;
	struct profile_count hottest = { 0 };

	FOR_EACH(count, &writer->data->counts) {
		if (weight_compare((*count)->weight, hottest.weight) > 0)
			hottest = **count;
	}
	string_id path = profile->tasks.items[hottest.site.task].application;
	FOR_EACH_DEFINED(segment, &profile->segments) {
		uint32_t id;
		if (profile->images.items[segment->image].path == path && (segment->flags & PF_X))
			return find_mapping(writer, segment->image, segment->address, &id);
	}
	return NULL;
}

static struct error *find_function(struct pprof_writer *writer, const struct frame_line *line,
				   uint32_t *id)
{
	const struct function *named = names_function(&writer->data->names, line->function);
	struct pprof_function_key key;

	TRY(string_pool_add(&writer->strings, named->label, &key.name));
	TRY(string_pool_add(&writer->strings, named->raw_name, &key.raw_name));
	TRY(string_pool_add(&writer->strings, line->file, &key.file));
	/* Where the two are equal, pprof rewrites the name, and cuts out what is in brackets. */
	if (key.raw_name == key.name)
		key.raw_name = 0;

	struct pprof_function *function = table_intern(&writer->functions, &key);
	TRY_ALLOC(function);
	if (!function->line)
		function->line = line->function_line;
	*id = table_index(&writer->functions, function) + 1;
	return NULL;
}

static struct error *put_location(struct pprof_writer *writer, frame_id id)
{
	const struct profile_frame *frame = &writer->data->profile.frames.items[id];
	uint32_t mapping = 0;

	if (frame->image)
		TRY(find_mapping(writer, frame->image, frame->address, &mapping));
	writer->locations[id] = ++writer->location_count;
	wire_put_number(&writer->part, PPROF_LOCATION_ID, writer->locations[id]);
	wire_put_number(&writer->part, PPROF_LOCATION_MAPPING, mapping);
	wire_put_number(&writer->part, PPROF_LOCATION_ADDRESS, frame->address.value);

	TRY(frame_lines_find(&writer->lines, &writer->data->names, id));
	FOR_EACH(line, &writer->lines) {
		uint32_t function;
		TRY(find_function(writer, line, &function));
		wire_put_number(&writer->subpart, PPROF_LINE_FUNCTION, function);
		wire_put_number(&writer->subpart, PPROF_LINE_NUMBER, line->line);
		wire_put_part(&writer->part, PPROF_LOCATION_LINE, &writer->subpart);
	}
	wire_put_part(&writer->out, PPROF_LOCATION, &writer->part);
	return NULL;
}

static struct error *push_frame(struct pprof_writer *writer, frame_id frame)
{
	if (!writer->locations[frame])
		TRY(put_location(writer, frame));
	buffer_put_uleb(&writer->stack, writer->locations[frame]);
	return NULL;
}

static struct error *put_labels(struct pprof_writer *writer, const struct sample_key *site)
{
	uint32_t values[KEY_KINDS];

	TRY(key_values(writer->data, &writer->labels, site, values));
	FOR_EACH(key, &writer->labels) {
		struct cell cell = key_cell(writer->data, *key, values[*key]);
		if (cell.kind == CELL_ABSENT)
			continue;
		TRY(put_string(writer, &writer->subpart, PPROF_LABEL_KEY, key_word(*key)));
		TRY(put_string(writer, &writer->subpart, PPROF_LABEL_TEXT, cell.text));
		wire_put_number(&writer->subpart, PPROF_LABEL_NUMBER, cell.number);
		/* Readers drop a 0 that has no unit. The key is the unit that they would assume. */
		if (cell.kind == CELL_NUMBER && !cell.number)
			TRY(put_string(writer, &writer->subpart, PPROF_LABEL_UNIT, key_word(*key)));
		wire_put_part(&writer->part, PPROF_SAMPLE_LABEL, &writer->subpart);
	}
	return NULL;
}

static struct error *put_sample(struct pprof_writer *writer, const struct profile_count *count)
{
	const struct profile_node *nodes = writer->data->profile.nodes.items;

	for (node_id node = count->site.node; node; node = nodes[node].caller)
		TRY(push_frame(writer, nodes[node].frame));
	/* Readers drop a sample that has no frame. */
	if (!count->site.node || dataset_is_truncated(writer->data, &count->site))
		TRY(push_frame(writer, 0));
	wire_put_part(&writer->part, PPROF_SAMPLE_LOCATIONS, &writer->stack);

	FOR_EACH(event, &writer->events) {
		struct weight weight =
			*event == count->site.event ? count->weight : (struct weight){ 0 };
		buffer_put_uleb(&writer->subpart, weight.samples);
		buffer_put_uleb(&writer->subpart, weight.period);
	}
	wire_put_part(&writer->part, PPROF_SAMPLE_VALUES, &writer->subpart);
	TRY(put_labels(writer, &count->site));
	wire_put_part(&writer->out, PPROF_SAMPLE, &writer->part);
	return NULL;
}

static struct error *put_samples(struct pprof_writer *writer, uint64_t max_stacks)
{
	static const struct key_list all_labels = {
		{ KEY_PID, KEY_TID, KEY_COMM, KEY_CGROUP, KEY_CPU, KEY_STATE }, 6
	};
	static const struct key_list merged_labels = { { KEY_COMM, KEY_CGROUP, KEY_STATE }, 3 };
	const struct dataset *data = writer->data;

	if (!max_stacks || data->counts.count <= max_stacks) {
		writer->labels = all_labels;
		FOR_EACH(count, &data->counts)
			TRY(put_sample(writer, *count));
		return NULL;
	}

	AUTO_VECTOR count_list merged = { 0 };
	TRY(stack_limit_apply(data, max_stacks, &merged));
	writer->labels = merged_labels;
	FOR_EACH(count, &merged)
		TRY(put_sample(writer, count));

	AUTO_BUFFER struct buffer note = { 0 };
	buffer_printf(&note,
		      "--max-stacks merged %zu stacks into %zu: the lightest may end in a caller",
		      data->counts.count, merged.count);
	TRY(put_string(writer, &writer->out, PPROF_COMMENT, buffer_text(&note)));
	return buffer_check(&note);
}

/*
 * Every mapping is marked as fully symbolized, so that a reader does not take names from a
 * different file at the same path.
 */
static struct error *put_mappings(struct pprof_writer *writer)
{
	const struct profile *profile = &writer->data->profile;
	struct buffer *part = &writer->part;

	FOR_EACH(mapping, &writer->mappings) {
		const struct profile_image *image = &profile->images.items[mapping->key.image];
		wire_put_number(part, PPROF_MAPPING_ID,
				table_index(&writer->mappings, mapping) + 1);
		wire_put_number(part, PPROF_MAPPING_START, mapping->start.value);
		wire_put_number(part, PPROF_MAPPING_LIMIT, mapping->limit.value);
		wire_put_number(part, PPROF_MAPPING_OFFSET, mapping->offset.value);
		TRY(put_string(writer, part, PPROF_MAPPING_FILE,
			       names_path(&writer->data->names, image->path)));
		TRY(put_string(writer, part, PPROF_MAPPING_BUILD_ID,
			       profile_text(profile, image->build_id)));
		wire_put_number(part, PPROF_MAPPING_HAS_FUNCTIONS, true);
		wire_put_number(part, PPROF_MAPPING_HAS_FILES, true);
		wire_put_number(part, PPROF_MAPPING_HAS_LINES, true);
		wire_put_number(part, PPROF_MAPPING_HAS_INLINES, true);
		wire_put_part(&writer->out, PPROF_MAPPING, part);
	}
	return NULL;
}

static void put_functions(struct pprof_writer *writer)
{
	struct buffer *part = &writer->part;

	FOR_EACH(function, &writer->functions) {
		wire_put_number(part, PPROF_FUNCTION_ID,
				table_index(&writer->functions, function) + 1);
		wire_put_number(part, PPROF_FUNCTION_NAME, function->key.name);
		wire_put_number(part, PPROF_FUNCTION_RAW_NAME, function->key.raw_name);
		wire_put_number(part, PPROF_FUNCTION_FILE, function->key.file);
		wire_put_number(part, PPROF_FUNCTION_LINE, function->line);
		wire_put_part(&writer->out, PPROF_FUNCTION, part);
	}
}

static struct error *put_metadata(struct pprof_writer *writer, const struct warnings *reported)
{
	const struct profile *profile = &writer->data->profile;
	uint64_t started = 0;

	FOR_EACH_DEFINED(run, &profile->runs) {
		if (run->started && (!started || run->started < started))
			started = run->started;
	}
	wire_put_number(&writer->out, PPROF_TIME, started);
	wire_put_number(&writer->out, PPROF_DURATION, profile->stats[STAT_DURATION]);

	CLEANUP(warnings_deinit) struct warnings warnings = { 0 };
	TRY(frame_lines_warnings(&warnings, reported, writer->data));
	FOR_EACH(line, &warnings.lines.strings)
		TRY(put_string(writer, &writer->out, PPROF_COMMENT, line->text));
	return NULL;
}

/* Strings must be UTF-8, and pprof prints them as they are. */
static void put_strings(struct pprof_writer *writer)
{
	for (string_id id = 0; id < string_pool_count(&writer->strings); id++) {
		text_escape(&writer->part, string_pool_text(&writer->strings, id));
		wire_put_part(&writer->out, PPROF_STRING, &writer->part);
	}
}

static struct error *export_pprof(const struct export_job *job, struct output *output)
{
	CLEANUP(writer_deinit)
	struct pprof_writer writer = {
		.data = job->data,
		.locations = calloc(job->data->profile.frames.count, sizeof(uint32_t)),
	};
	TRY_ALLOC(writer.locations);

	TRY(list_segments(&writer));
	TRY(put_events(&writer));
	TRY(map_program(&writer));
	TRY(put_samples(&writer, job->max_stacks));
	TRY(put_mappings(&writer));
	put_functions(&writer);
	TRY(put_metadata(&writer, job->warnings));
	put_strings(&writer);
	return gzip_put(&output->pending, &writer.out);
}

const struct exporter pprof_exporter = {
	.write = export_pprof,
	.scope = SCOPE_STACK,
	.limits_stacks = true,
	.is_binary = true,
};
