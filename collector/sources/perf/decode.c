// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/perf/decode.h"

#include <sys/sysmacros.h>

#include "libsession/profile.h"

/* PERF_SAMPLE_BRANCH_COUNTERS, which headers before Linux 6.8 lack. */
#define BRANCH_COUNTERS (1U << 19)

#define TIME_FORMATS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

void decoder_deinit(struct decoder *decoder)
{
	table_deinit(&decoder->layouts);
}

struct error *decoder_add(struct decoder *decoder, uint64_t id, const struct perf_event_attr *attr,
			  uint32_t event)
{
	struct record_layout *layout = table_intern(&decoder->layouts, &id);
	TRY_ALLOC(layout);
	*layout = (struct record_layout){
		.id = id,
		.sample_type = attr->sample_type,
		.read_format = attr->read_format,
		.branch_type = attr->branch_sample_type,
		.register_mask = attr->sample_regs_user,
		.interrupt_register_mask = attr->sample_regs_intr,
		.has_trailer = attr->sample_id_all,
		.period = attr->freq ? 1 : attr->sample_period,
		.event = event,
	};
	return NULL;
}

static struct task_ids read_ids(struct cursor *in)
{
	uint32_t pid = cursor_u32(in);
	return (struct task_ids){ pid, cursor_u32(in) };
}

static uint64_t read_if(struct cursor *in, uint64_t sample_type, uint64_t field)
{
	return sample_type & field ? cursor_u64(in) : 0;
}

/* The fields that samples and the trailers of all other records have in common. */
static void read_sample_id(struct cursor *in, uint64_t type, struct record *record)
{
	if (type & PERF_SAMPLE_TID)
		record->ids = read_ids(in);
	record->time = read_if(in, type, PERF_SAMPLE_TIME);
	read_if(in, type, PERF_SAMPLE_ADDR);
	read_if(in, type, PERF_SAMPLE_ID);
	read_if(in, type, PERF_SAMPLE_STREAM_ID);
	record->cpu = type & PERF_SAMPLE_CPU ? (uint32_t)cursor_u64(in) : CPU_UNKNOWN;
}

static enum cpu_mode mode_of(uint16_t misc)
{
	switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_USER:
		return MODE_USER;
	case PERF_RECORD_MISC_KERNEL:
		return MODE_KERNEL;
	default:
		return MODE_OTHER;
	}
}

static struct cursor read_words(struct cursor *in, uint64_t count)
{
	return cursor_slice(in, MIN(count, UINT32_MAX) * sizeof(uint64_t));
}

/* Steps over one word for each bit. */
static struct cursor read_fields(struct cursor *in, uint64_t bits)
{
	return read_words(in, (uint64_t)__builtin_popcountll(bits));
}

static struct cursor read_readings(struct cursor *in, uint64_t format)
{
	uint64_t words_each =
		1 + (uint64_t)__builtin_popcountll(format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
	if (!(format & PERF_FORMAT_GROUP))
		return read_words(
			in, words_each + (uint64_t)__builtin_popcountll(format & TIME_FORMATS));

	uint64_t count = cursor_u64(in);
	read_fields(in, format & TIME_FORMATS);
	return read_words(in, MIN(count, UINT16_MAX) * words_each);
}

struct readings decode_readings(const struct decoder *decoder, const struct sample *sample)
{
	const struct record_layout *layout = table_find(&decoder->layouts, &sample->source);
	return (struct readings){ sample->readings, layout ? layout->read_format : 0 };
}

bool readings_next(struct readings *readings, struct reading *reading)
{
	struct cursor *in = &readings->values;

	reading->value = cursor_u64(in);
	if (!(readings->format & PERF_FORMAT_GROUP))
		read_fields(in, readings->format & TIME_FORMATS);
	reading->id = read_if(in, readings->format, PERF_FORMAT_ID);
	read_if(in, readings->format, READ_FORMAT_LOST);
	return !in->failed;
}

static void skip_branches(struct cursor *in, uint64_t branch_type)
{
	uint64_t count = cursor_u64(in);
	read_if(in, branch_type, PERF_SAMPLE_BRANCH_HW_INDEX);
	read_words(in, MIN(count, UINT16_MAX) * (branch_type & BRANCH_COUNTERS ? 4 : 3));
}

/* The fields that follow the user stack dump. */
static void read_tail(struct cursor *in, const struct record_layout *layout,
		      uint64_t link_register_mask, struct sample *sample)
{
	uint64_t type = layout->sample_type;
	uint64_t mask = layout->interrupt_register_mask;

	read_fields(in, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT |
				PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
	if (read_if(in, type, PERF_SAMPLE_REGS_INTR)) {
		struct cursor registers = read_fields(in, mask);
		read_fields(&registers, mask & (link_register_mask - 1));
		sample->link_register = read_if(&registers, mask, link_register_mask);
	}
	read_if(in, type, PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = read_if(in, type, PERF_SAMPLE_CGROUP);
}

static void read_registers(struct cursor *in, uint64_t mask, struct sample *sample)
{
	uint64_t abi = cursor_u64(in);
	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	sample->word_size = abi == PERF_SAMPLE_REGS_ABI_32 ? sizeof(uint32_t) : sizeof(uint64_t);
	sample->register_mask = mask;
	sample->registers = read_fields(in, mask);
}

static void read_stack(struct cursor *in, struct sample *sample)
{
	uint64_t size = cursor_u64(in);
	if (!size) {
		/*
		 * The kernel omits the dump only if there are no registers. Otherwise trim.c
		 * dropped it.
		 */
		sample->stack_was_dropped = sample->word_size != 0;
		return;
	}

	struct cursor padded = cursor_slice(in, size);
	uint64_t used = cursor_u64(in);
	sample->stack = cursor_slice(&padded, MIN(used, size));
}

static void read_sample(struct cursor *in, const struct decoder *decoder,
			const struct record_layout *layout, uint16_t misc, struct record *record)
{
	struct sample *sample = &record->sample;
	uint64_t type = layout->sample_type;

	record->type = RECORD_SAMPLE;
	*sample = (struct sample){ .event = layout->event,
				   .mode = mode_of(misc),
				   .source = layout->id };
	read_if(in, type, PERF_SAMPLE_IDENTIFIER);
	sample->ip.value = read_if(in, type, PERF_SAMPLE_IP);
	read_sample_id(in, type, record);
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(in) : layout->period;

	if (type & PERF_SAMPLE_READ)
		sample->readings = read_readings(in, layout->read_format);
	sample->has_stack = type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = read_words(in, cursor_u64(in));
	if (type & PERF_SAMPLE_RAW)
		cursor_bytes(in, cursor_u32(in));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(in, layout->branch_type);
	if (type & PERF_SAMPLE_REGS_USER)
		read_registers(in, layout->register_mask, sample);
	if (type & PERF_SAMPLE_STACK_USER)
		read_stack(in, sample);
	if (type & (PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_CGROUP))
		read_tail(in, layout, decoder->link_register_mask, sample);
}

size_t decode_payload_size(struct cursor record)
{
	struct cursor in = record;
	struct perf_event_header header;
	cursor_copy(&in, &header, sizeof(header));

	switch (header.type) {
	case PERF_RECORD_KSYMBOL:
		read_words(&in, 2); /* the address, length, type and flags */
		cursor_string(&in);
		break;
	case PERF_RECORD_BPF_EVENT:
		read_words(&in, 2); /* the type, flags, id and tag */
		break;
	case PERF_RECORD_TEXT_POKE: {
		cursor_u64(&in); /* the address */
		uint64_t old_bytes = cursor_u16(&in);
		cursor_bytes(&in, old_bytes + cursor_u16(&in));
		break;
	}
	default:
		return 0;
	}

	size_t size = roundup(record.left - in.left, sizeof(uint64_t));
	return in.failed || size > record.left ? 0 : size;
}

static void read_trailer(struct cursor whole, const struct record_layout *layout,
			 struct record *record)
{
	uint64_t type = layout->sample_type &
			(RECORD_TRAILER_FIELDS | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
	size_t payload = decode_payload_size(whole);

	if (!payload)
		payload = whole.left - sizeof(uint64_t) * (size_t)__builtin_popcountll(type);
	cursor_bytes(&whole, payload);
	read_sample_id(&whole, type, record);
}

/*
 * MMAP_BUILD_ID can leak from another event's record (see rings/repair.h), so check the size too.
 * Without a build id, that field is the device's major number, which is seldom a valid size.
 */
static bool has_build_id(struct cursor in, uint16_t misc)
{
	uint32_t size = cursor_u32(&in);
	return misc & PERF_RECORD_MISC_MMAP_BUILD_ID && size && size <= RECORD_BUILD_ID_BYTES;
}

static void read_file_identity(struct cursor *in, uint16_t misc, struct file_identity *file)
{
	if (has_build_id(*in, misc)) {
		file->build_id.size = cursor_u32(in);
		struct cursor id = cursor_slice(in, RECORD_BUILD_ID_BYTES);
		cursor_copy(&id, file->build_id.bytes, file->build_id.size);
		return;
	}

	uint32_t major = cursor_u32(in);
	uint32_t minor = cursor_u32(in);
	file->device = makedev(major, minor);
	file->inode = cursor_u64(in);
	file->generation = cursor_u64(in);
}

static void read_map(struct cursor *in, struct perf_event_header header, struct record *record)
{
	struct mmap_event *map = &record->map;
	enum cpu_mode mode = mode_of(header.misc);
	bool is_code = !(header.misc & PERF_RECORD_MISC_MMAP_DATA);

	record->type = mode == MODE_USER && is_code ? RECORD_MAP
		       : mode == MODE_KERNEL	    ? RECORD_KERNEL_MAP
						    : RECORD_IGNORED;
	record->ids = read_ids(in);
	*map = (struct mmap_event){ .start.value = cursor_u64(in) };
	if (__builtin_add_overflow(map->start.value, cursor_u64(in), &map->end.value))
		map->end.value = UINT64_MAX;
	map->offset.value = cursor_u64(in);
	if (header.type == PERF_RECORD_MMAP2) {
		read_file_identity(in, header.misc, &map->file);
		cursor_u64(in); /* protection and flags */
	}
	map->path = cursor_string(in);
}

static void read_task(struct cursor *in, enum record_type type, struct record *record)
{
	record->type = type;
	record->ids.pid = cursor_u32(in);
	record->parent.pid = cursor_u32(in);
	record->ids.tid = cursor_u32(in);
	record->parent.tid = cursor_u32(in);
}

static void read_ksymbol(struct cursor *in, struct record *record)
{
	struct ksymbol_event *code = &record->code;

	record->type = RECORD_KSYMBOL;
	code->start.value = cursor_u64(in);
	code->size = cursor_u32(in);
	code->is_bpf = cursor_u16(in) == PERF_RECORD_KSYMBOL_TYPE_BPF;
	code->is_unload = cursor_u16(in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	code->name = cursor_string(in);
}

static enum run_state state_after_switch(uint16_t misc)
{
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
		return STATE_RUNNING;
	return misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? STATE_PREEMPTED : STATE_BLOCKED;
}

static void read_other(struct cursor *in, const struct record_layout *layout,
		       struct perf_event_header header, struct record *record)
{
	switch (header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		read_map(in, header, record);
		break;
	case PERF_RECORD_FORK:
		/*
		 * perf sets FORK_EXEC on synthesized forks. They must not copy the parent's
		 * mappings, because the child's own COMM and MMAP records follow.
		 */
		read_task(in,
			  header.misc & PERF_RECORD_MISC_FORK_EXEC ? RECORD_IGNORED : RECORD_FORK,
			  record);
		break;
	case PERF_RECORD_EXIT:
		read_task(in, RECORD_EXIT, record);
		break;
	case PERF_RECORD_COMM:
		record->type =
			header.misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_RENAME;
		record->ids = read_ids(in);
		record->comm = cursor_string(in);
		break;
	case PERF_RECORD_CGROUP:
		record->type = RECORD_CGROUP;
		record->cgroup.id = cursor_u64(in);
		record->cgroup.path = cursor_string(in);
		break;
	case PERF_RECORD_KSYMBOL:
		read_ksymbol(in, record);
		break;
	case PERF_RECORD_LOST:
		/* The id is that of the next event to write, so it identifies only the ring. */
		record->type =
			layout->event == SIDEBAND_EVENT ? RECORD_GAP_END : RECORD_LOST_SAMPLES;
		cursor_u64(in);
		record->loss = (struct loss){ .count = cursor_u64(in), .event = ANY_EVENT };
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->type =
			layout->event == SIDEBAND_EVENT ? RECORD_GAP_BEGIN : RECORD_LOST_SAMPLES;
		record->loss = (struct loss){ .count = cursor_u64(in), .event = layout->event };
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->type = RECORD_SWITCH;
		record->state = state_after_switch(header.misc);
		break;
	case PERF_RECORD_THROTTLE:
		record->type = RECORD_THROTTLE;
		break;
	default:
		break;
	}
}

static uint64_t id_of(const struct record_layout *any, uint32_t record_type, struct cursor body)
{
	uint64_t type = any->sample_type;

	if (record_type != PERF_RECORD_SAMPLE) {
		uint64_t after = type & PERF_SAMPLE_IDENTIFIER
					 ? 0
					 : type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
		cursor_bytes(&body, body.left - sizeof(uint64_t) *
							(size_t)(1 + __builtin_popcountll(after)));
	} else if (!(type & PERF_SAMPLE_IDENTIFIER)) {
		read_fields(&body, type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					   PERF_SAMPLE_ADDR));
	}
	return cursor_u64(&body);
}

static const struct record_layout *layout_of(const struct decoder *decoder, uint32_t type,
					     struct cursor body)
{
	const struct record_layout *first = decoder->layouts.items;
	if (!first || decoder->has_one_event ||
	    !(first->sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
	    (type != PERF_RECORD_SAMPLE && !first->has_trailer))
		return first;

	uint64_t id = id_of(first, type, body);
	const struct record_layout *layout = table_find(&decoder->layouts, &id);
	return layout || type == PERF_RECORD_SAMPLE ? layout : first;
}

bool decode_record(const struct decoder *decoder, struct cursor *in, struct record *record)
{
	struct cursor whole = *in;
	struct perf_event_header header;
	cursor_copy(in, &header, sizeof(header));
	struct cursor body = cursor_slice(in, (uint64_t)header.size - sizeof(header));

	const struct record_layout *layout = layout_of(decoder, header.type, body);
	if (!layout || body.failed)
		return false;

	*record = (struct record){ .type = RECORD_IGNORED };
	if (header.type == PERF_RECORD_SAMPLE) {
		read_sample(&body, decoder, layout, header.misc, record);
	} else {
		if (layout->has_trailer)
			read_trailer(cursor_slice(&whole, header.size), layout, record);
		read_other(&body, layout, header, record);
	}
	record->time += record->time ? decoder->time_offset : 0;
	return !body.failed;
}
