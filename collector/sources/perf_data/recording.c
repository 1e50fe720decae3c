// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/perf_data/recording.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "collector/sources/perf_data/event_names.h"
#include "libbase/text.h"
#include "libstack/arch/cpus.h"

#define KERNEL_PATH "[kernel.kallsyms]"

enum {
	MAX_EVENTS = 4096,
	LISTED_ID_BYTES = 20,
	MISC_BUILD_ID_HAS_SIZE = 1 << 15,
	EVENT_UPDATE_NAME = 2,
};

void recording_init(struct recording *recording, struct importer *importer)
{
	*recording = (struct recording){ .importer = importer };
}

void recording_deinit(struct recording *recording)
{
	FOR_EACH(event, &recording->events)
		vector_deinit(&event->ids);
	vector_deinit(&recording->events);
	table_deinit(&recording->build_ids);
}

/*
 * perf_event_attr grows with new kernels. Fields that the file lacks are zero, and those that we
 * lack are ignored.
 */
static struct error *add_event(struct recording *recording, struct cursor attr, struct cursor ids)
{
	if (attr.failed || attr.left < PERF_ATTR_SIZE_VER0)
		return error_new("an event's description is cut off");
	if (recording->events.count == MAX_EVENTS)
		return error_new("it has more events than the limit of %d", MAX_EVENTS);

	TRY(vector_push(&recording->events, (struct recorded_event){ 0 }));
	struct recorded_event *event = &recording->events.items[recording->events.count - 1];
	cursor_copy(&attr, &event->attr, MIN(attr.left, sizeof(event->attr)));
	while (ids.left >= sizeof(uint64_t))
		TRY(vector_push(&event->ids, cursor_u64(&ids)));
	return NULL;
}

/* The text is padded with NULs, but has none if it fills the whole field. */
static struct error *keep_text(struct recording *recording, struct cursor room, const char **text)
{
	AUTO_FREE char *copy = strndup(room.left ? (const char *)room.at : "", room.left);
	TRY_ALLOC(copy);
	const char *kept = copy;
	TRY(importer_keep(recording->importer, &kept));
	*text = kept;
	return NULL;
}

static struct error *read_text(struct recording *recording, struct cursor *in, const char **text)
{
	return keep_text(recording, cursor_slice(in, cursor_u32(in)), text);
}

/* The kernel's MMAP record appends a symbol to the path, as in "[kernel.kallsyms]_text". */
static text_key key_of_path(const char *path)
{
	return text_key_of(text_starts_with(path, KERNEL_PATH) ? KERNEL_PATH : path);
}

static struct error *read_build_id(struct recording *recording, uint16_t misc, struct cursor in)
{
	struct build_id id = { 0 };
	cursor_u32(&in); /* the pid of a guest's host process */
	cursor_copy(&in, id.bytes, LISTED_ID_BYTES);
	uint8_t size = (uint8_t)cursor_u32(&in);
	id.size = misc & MISC_BUILD_ID_HAS_SIZE ? MIN(size, LISTED_ID_BYTES) : LISTED_ID_BYTES;
	memset(id.bytes + id.size, 0, sizeof(id.bytes) - (size_t)id.size);

	const char *path = cursor_string(&in);
	uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (in.failed || mode > PERF_RECORD_MISC_USER)
		return NULL;

	/* With a vmlinux at hand, perf lists the kernel under that file's path. */
	if (mode == PERF_RECORD_MISC_KERNEL && text_starts_with(text_base_name(path), "vmlinux"))
		path = KERNEL_PATH;
	text_key key = key_of_path(path);
	struct recorded_build_id *entry = table_intern(&recording->build_ids, &key);
	TRY_ALLOC(entry);

	/* Where one path had two builds, only each mapping's inode can tell them apart. */
	entry->is_ambiguous |= entry->id.size && memcmp(&entry->id, &id, sizeof(id)) != 0;
	entry->id = entry->is_ambiguous ? (struct build_id){ 0 } : id;
	return NULL;
}

static struct error *read_build_ids(struct recording *recording, struct cursor in)
{
	while (in.left) {
		struct perf_event_header header;
		cursor_copy(&in, &header, sizeof(header));
		TRY(read_build_id(recording, header.misc,
				  cursor_slice(&in, (uint64_t)header.size - sizeof(header))));
	}
	return NULL;
}

void recording_fill_build_id(const struct recording *recording, struct mmap_event *map)
{
	text_key key = key_of_path(map->path);
	const struct recorded_build_id *entry = table_find(&recording->build_ids, &key);
	if (entry && !map->file.build_id.size)
		map->file.build_id = entry->id;
}

static struct error *read_command(struct recording *recording, struct cursor in)
{
	AUTO_BUFFER struct buffer line = { 0 };

	for (uint32_t left = cursor_u32(&in); left && in.left; left--) {
		const char *word;
		TRY(read_text(recording, &in, &word));
		buffer_put_text(&line, line.bytes.count ? " " : "");
		text_shell_quote(&line, word);
	}
	TRY(buffer_check(&line));
	return keep_text(recording, cursor_over(line.bytes.items, line.bytes.count),
			 &recording->importer->metadata.command);
}

static struct recorded_event *event_with_id(const struct recording *recording, uint64_t wanted)
{
	FOR_EACH(event, &recording->events) {
		FOR_EACH(id, &event->ids) {
			if (*id == wanted)
				return event;
		}
	}
	return NULL;
}

static struct error *read_event_names(struct recording *recording, struct cursor in)
{
	uint32_t count = cursor_u32(&in);
	uint32_t attr_size = cursor_u32(&in);

	for (uint32_t index = 0; index < MIN(count, recording->events.count); index++) {
		cursor_bytes(&in, attr_size);
		uint32_t id_count = cursor_u32(&in);
		const char *name;
		TRY(read_text(recording, &in, &name));
		cursor_bytes(&in, (uint64_t)id_count * sizeof(uint64_t));
		if (!in.failed && *name)
			recording->events.items[index].name = name;
	}
	return NULL;
}

/* perf writes this if it was told which clock to use, with -k. */
static void read_clock_data(struct run_metadata *metadata, struct cursor in)
{
	uint32_t version = cursor_u32(&in);
	cursor_u32(&in); /* which clock */
	uint64_t wall_time = cursor_u64(&in);
	uint64_t origin = cursor_u64(&in);

	if (version == 1 && !in.failed)
		metadata->clock_link = (struct clock_link){ origin, wall_time };
}

static struct error *read_feature(struct recording *recording, uint64_t feature, struct cursor in)
{
	struct run_metadata *metadata = &recording->importer->metadata;

	switch (feature) {
	case PERF_FEATURE_BUILD_IDS:
		return read_build_ids(recording, in);
	case PERF_FEATURE_HOST:
		return read_text(recording, &in, &metadata->host);
	case PERF_FEATURE_KERNEL_RELEASE:
		return read_text(recording, &in, &metadata->kernel_release);
	case PERF_FEATURE_ARCHITECTURE:
		return read_text(recording, &in, &metadata->architecture);
	case PERF_FEATURE_CPU_MODEL:
		return read_text(recording, &in, &metadata->cpu_model);
	case PERF_FEATURE_CPU_COUNT:
		metadata->run.cpu_count = cursor_u32(&in);
		return NULL;
	case PERF_FEATURE_COMMAND:
		return read_command(recording, in);
	case PERF_FEATURE_EVENTS:
		return read_event_names(recording, in);
	case PERF_FEATURE_SAMPLE_TIMES:
		cursor_u64(&in); /* the first */
		recording->importer->binaries->last_sample = cursor_u64(&in);
		return NULL;
	case PERF_FEATURE_CLOCK_DATA:
		read_clock_data(metadata, in);
		return NULL;
	default:
		return NULL;
	}
}

static struct cursor cursor_of(const struct buffer *buffer)
{
	return cursor_over(buffer->bytes.items, buffer->bytes.count);
}

static struct error *read_features(struct recording *recording, const struct input *input,
				   const struct perf_file_header *header)
{
	AUTO_BUFFER struct buffer bytes = { 0 };
	uint64_t entry = header->data.offset + header->data.size;

	for (uint64_t feature = 0; feature <= PERF_FEATURE_CLOCK_DATA; feature++) {
		if (!(header->features[0] >> feature & 1))
			continue;

		struct perf_section section;
		TRY(input_read_at(input, entry, sizeof(section), &bytes));
		memcpy(&section, bytes.bytes.items, sizeof(section));
		entry += sizeof(section);
		if (feature < PERF_FEATURE_BUILD_IDS ||
		    (feature > PERF_FEATURE_EVENTS && feature != PERF_FEATURE_SAMPLE_TIMES &&
		     feature != PERF_FEATURE_CLOCK_DATA))
			continue;
		TRY(input_read_at(input, section.offset, section.size, &bytes));
		TRY(read_feature(recording, feature, cursor_of(&bytes)));
	}
	return NULL;
}

static struct error *read_attrs(struct recording *recording, const struct input *input,
				const struct perf_file_header *header)
{
	AUTO_BUFFER struct buffer attrs = { 0 };
	AUTO_BUFFER struct buffer ids = { 0 };
	uint64_t id_bytes = 0;

	TRY(input_read_at(input, header->attrs.offset, header->attrs.size, &attrs));
	for (struct cursor in = cursor_of(&attrs); in.left;) {
		struct perf_section section;
		struct cursor attr = cursor_slice(&in, header->attr_size - sizeof(section));
		cursor_copy(&in, &section, sizeof(section));
		TRY(input_read_at(input, section.offset, section.size, &ids));
		id_bytes += section.size;
		if (id_bytes > input->size)
			return error_new("its events have more ids than it has bytes");
		TRY(add_event(recording, attr, cursor_of(&ids)));
	}
	return NULL;
}

struct error *recording_open(struct recording *recording, struct input *input)
{
	struct perf_file_header header;
	struct cursor in;

	TRY(input_peek(input, sizeof(header), &in));
	memset(&header, 0, sizeof(header));
	size_t size = MIN(in.left, sizeof(header));
	cursor_copy(&in, &header, size);
	if (header.size == PERF_PIPE_HEADER_SIZE)
		return input_skip(input, PERF_PIPE_HEADER_SIZE);
	if (size < sizeof(header))
		return error_new("it ends inside its header");
	if (header.size < sizeof(header) || header.data.offset < sizeof(header))
		return error_new("its header is damaged");
	if (header.features[0] >> PERF_FEATURE_DIRECTORY & 1)
		return error_hint(error_new("it is part of a recording of 'perf record --threads'"),
				  "import the output of 'perf script --show-mmap-events'");

	TRY(input_make_file(input));
	TRY(read_attrs(recording, input, &header));
	recording->data = header.data;
	recording->is_unfinished = !header.data.size;
	if (!recording->is_unfinished) {
		struct error *err = read_features(recording, input, &header);
		recording->lacks_features = err;
		TRY(error_ignore_unless_oom(err));
	}
	return input_skip(input, header.data.offset);
}

static struct error *take_attr(struct recording *recording, struct cursor body)
{
	struct cursor fields = body;
	cursor_u32(&fields); /* the type */
	uint32_t size = cursor_u32(&fields);

	struct cursor attr = cursor_slice(&body, size ? size : PERF_ATTR_SIZE_VER0);
	return add_event(recording, attr, body);
}

static struct error *take_event_type(struct recording *recording, struct cursor body)
{
	uint64_t config = cursor_u64(&body);

	FOR_EACH(event, &recording->events) {
		if (!event->name && event->attr.config == config)
			return keep_text(recording, body, &event->name);
	}
	return NULL;
}

struct error *recording_take(struct recording *recording, struct perf_event_header header,
			     struct cursor body)
{
	switch (header.type) {
	case PERF_TOOL_ATTR:
		return take_attr(recording, body);
	case PERF_TOOL_EVENT_TYPE:
		return take_event_type(recording, body);
	case PERF_TOOL_BUILD_ID:
		return read_build_id(recording, header.misc, body);
	case PERF_TOOL_FEATURE: {
		uint64_t feature = cursor_u64(&body);
		return read_feature(recording, feature, body);
	}
	case PERF_TOOL_EVENT_UPDATE: {
		uint64_t kind = cursor_u64(&body);
		struct recorded_event *event = event_with_id(recording, cursor_u64(&body));
		return kind == EVENT_UPDATE_NAME && event ? keep_text(recording, body, &event->name)
							  : NULL;
	}
	default:
		return NULL;
	}
}

static struct error *add_event_metadata(struct recording *recording, struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct importer *importer = recording->importer;

	if (!event->name || !*event->name) {
		AUTO_BUFFER struct buffer name = { 0 };
		TRY(event_names_guess(attr, &name));
		TRY(keep_text(recording, cursor_of(&name), &event->name));
	}
	if (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
		importer->metadata.run.flags |= RUN_STACKS;
	return vector_push(
		&importer->metadata.events,
		(struct event_metadata){ .event = event_of_attr(attr), .name = event->name });
}

static void identify_machine(struct importer *importer, const struct perf_event_attr *attr)
{
	const struct run_metadata *metadata = &importer->metadata;
	const char *machine = metadata->architecture;
	struct utsname here = { 0 };

	uname(&here);
	importer->kernel.may_be_this_boot =
		metadata->host && strcmp(metadata->host, here.nodename) == 0 &&
		metadata->kernel_release && strcmp(metadata->kernel_release, here.release) == 0;

	if (importer->kernel.may_be_this_boot)
		record_clock_init(&importer->binaries->clock,
				  attr->use_clockid ? RECORD_CLOCK_POSIX : RECORD_CLOCK_PERF,
				  attr->clockid);

	/* Like perf, assume this machine's architecture if the recording does not state one. */
	importer->cpu = machine ? cpu_of_uname(machine) : cpu_native();
}

struct error *recording_finalize_header(struct recording *recording, struct decoder *decoder)
{
	const struct run_metadata *metadata = &recording->importer->metadata;

	FOR_EACH(event, &recording->events) {
		bool is_dummy = recorded_event_is_dummy(event);
		uint32_t index = is_dummy ? SIDEBAND_EVENT : (uint32_t)metadata->events.count;
		if (!is_dummy)
			TRY(add_event_metadata(recording, event));

		/* perf gives synthesized records the id 0, and the first event's layout. */
		if (event == recording->events.items)
			TRY(decoder_add(decoder, 0, &event->attr, index));
		FOR_EACH(id, &event->ids)
			TRY(decoder_add(decoder, *id, &event->attr, index));
	}
	if (!metadata->events.count)
		return error_new("it describes no event that takes samples");
	decoder->has_one_event = recording->events.count == 1;
	identify_machine(recording->importer, &recording->events.items->attr);
	decoder->link_register_mask = cpu_perf_link_register_mask(recording->importer->cpu);
	return NULL;
}
