// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/decode.h"

#include <sys/sysmacros.h>

#include "libsession/profile.h"

enum {
	RECORD_BUILD_ID_BYTES = 20
};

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
		.register_mask = attr->sample_regs_user,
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
static void read_when_and_where(struct cursor *in, uint64_t type, struct record *record)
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

static void read_registers(struct cursor *in, uint64_t mask, struct sample *sample)
{
	uint64_t abi = cursor_u64(in);
	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	sample->word_size = abi == PERF_SAMPLE_REGS_ABI_32 ? sizeof(uint32_t) : sizeof(uint64_t);
	sample->register_mask = mask;
	sample->registers = read_words(in, (uint64_t)__builtin_popcountll(mask));
}

static void read_stack(struct cursor *in, struct sample *sample)
{
	uint64_t size = cursor_u64(in);
	if (!size) {
		/* The kernel leaves the copy out only where there are no registers. See trim.h. */
		sample->stack_was_dropped = sample->word_size != 0;
		return;
	}

	struct cursor padded = cursor_slice(in, size);
	uint64_t used = cursor_u64(in);
	sample->stack = cursor_slice(&padded, MIN(used, size));
}

static void read_sample(struct cursor *in, const struct record_layout *layout, uint16_t misc,
			struct record *record)
{
	struct sample *sample = &record->sample;
	uint64_t type = layout->sample_type;

	record->type = RECORD_SAMPLE;
	*sample = (struct sample){ .event = layout->event,
				   .mode = mode_of(misc),
				   .source = layout->id };
	read_if(in, type, PERF_SAMPLE_IDENTIFIER);
	sample->ip.value = read_if(in, type, PERF_SAMPLE_IP);
	read_when_and_where(in, type, record);
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(in) : layout->period;

	sample->has_stack = type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = read_words(in, cursor_u64(in));
	if (type & PERF_SAMPLE_REGS_USER)
		read_registers(in, layout->register_mask, sample);
	if (type & PERF_SAMPLE_STACK_USER)
		read_stack(in, sample);
	sample->cgroup = read_if(in, type, PERF_SAMPLE_CGROUP);
}

static void read_trailer(struct cursor body, const struct record_layout *layout,
			 struct record *record)
{
	uint64_t type = layout->sample_type &
			(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);

	cursor_bytes(&body, body.left - sizeof(uint64_t) * (size_t)__builtin_popcountll(type));
	read_when_and_where(&body, type, record);
}

static void read_file_identity(struct cursor *in, uint16_t misc, struct file_identity *file)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = (uint8_t)cursor_u32(in);
		struct cursor id = cursor_slice(in, RECORD_BUILD_ID_BYTES);
		file->build_id.size = MIN(size, RECORD_BUILD_ID_BYTES);
		cursor_copy(&id, file->build_id.bytes, file->build_id.size);
		return;
	}

	uint32_t major = cursor_u32(in);
	uint32_t minor = cursor_u32(in);
	file->device = makedev(major, minor);
	file->inode = cursor_u64(in);
	file->generation = cursor_u64(in);
}

static void read_map(struct cursor *in, uint16_t misc, struct record *record)
{
	struct map_report *map = &record->map;

	record->type = RECORD_MAP;
	record->ids = read_ids(in);
	*map = (struct map_report){ .start.value = cursor_u64(in) };
	map->end.value = map->start.value + cursor_u64(in);
	map->offset.value = cursor_u64(in);
	read_file_identity(in, misc, &map->file);
	cursor_u64(in); /* protection and flags */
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

static void read_kernel_code(struct cursor *in, struct record *record)
{
	struct kernel_code_report *code = &record->code;

	record->type = RECORD_KERNEL_CODE;
	code->start.value = cursor_u64(in);
	code->size = cursor_u32(in);
	code->is_bpf = cursor_u16(in) == PERF_RECORD_KSYMBOL_TYPE_BPF;
	code->is_unload = cursor_u16(in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	code->name = cursor_string(in);
}

static void read_other(struct cursor *in, const struct record_layout *layout,
		       struct perf_event_header header, struct record *record)
{
	read_trailer(*in, layout, record);

	switch (header.type) {
	case PERF_RECORD_MMAP2:
		read_map(in, header.misc, record);
		break;
	case PERF_RECORD_FORK:
		read_task(in, RECORD_FORK, record);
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
		read_kernel_code(in, record);
		break;
	case PERF_RECORD_LOST:
		record->type =
			layout->event == SIDEBAND_EVENT ? RECORD_LOST_RECORDS : RECORD_LOST_SAMPLES;
		cursor_u64(in); /* the event's id */
		record->lost = cursor_u64(in);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->type = RECORD_LOST_SAMPLES;
		record->lost = cursor_u64(in);
		break;
	case PERF_RECORD_THROTTLE:
		record->type = RECORD_THROTTLE;
		break;
	default:
		break;
	}
}

/* The id is the first field of a sample, and the last of any other record. */
static const struct record_layout *layout_of(const struct decoder *decoder, uint32_t type,
					     struct cursor body)
{
	if (type != PERF_RECORD_SAMPLE)
		cursor_bytes(&body, body.left - sizeof(uint64_t));
	uint64_t id = cursor_u64(&body);
	return body.failed ? NULL : table_find(&decoder->layouts, &id);
}

bool decode_record(const struct decoder *decoder, struct cursor *in, struct record *record)
{
	struct perf_event_header header;
	cursor_copy(in, &header, sizeof(header));
	struct cursor body = cursor_slice(in, (uint64_t)header.size - sizeof(header));

	const struct record_layout *layout = layout_of(decoder, header.type, body);
	if (!layout)
		return false;

	*record = (struct record){ .type = RECORD_IGNORED };
	if (header.type == PERF_RECORD_SAMPLE)
		read_sample(&body, layout, header.misc, record);
	else
		read_other(&body, layout, header, record);
	return !body.failed;
}
