// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/bpf/decode.h"

struct record capture_times_record(const struct decoder *decoder,
				   const struct capture_thread *thread, uint64_t time)
{
	struct record record = {
		.type = RECORD_THREAD_TIMES,
		.ids = { thread->pid, thread->tid },
		.time = time,
		.thread = { thread->times, thread->cgroup },
	};

	record.thread.times.since += decoder->time_offset;
	return record;
}

static bool read_stack(const struct capture_sample *captured, struct cursor rest,
		       struct sample *sample)
{
	sample->has_stack = true;
	sample->chain = cursor_slice(&rest, captured->chain_bytes);
	sample->interpreted = cursor_slice(&rest, captured->interpreted_bytes);
	if (!captured->word_size)
		return !rest.failed;

	size_t register_count = (size_t)__builtin_popcountll(captured->register_mask);
	sample->word_size = captured->word_size;
	sample->stack_was_dropped = captured->stack_was_cut;
	sample->register_mask = captured->register_mask;
	sample->registers = cursor_over(captured->registers, register_count * sizeof(uint64_t));
	sample->stack = cursor_slice(&rest, captured->stack_bytes);
	if (sample->stack.left <= (size_t)captured->stack_skip + captured->bytes_below_sp) {
		sample->stack.left = 0;
	} else {
		cursor_bytes(&sample->stack, captured->stack_skip);
		sample->bytes_below_sp = captured->bytes_below_sp;
		sample->stack_has_holes = captured->stack_has_holes;
	}
	return !rest.failed && register_count <= CAPTURE_MAX_REGISTERS;
}

static bool read_event(const struct decoder *decoder, const struct capture_sample *captured,
		       struct sample *sample)
{
	const struct record_layout *layout = table_find(&decoder->layouts, &captured->event.id);
	if (!layout)
		return false;

	sample->event = layout->event;
	sample->source = layout->id;
	sample->period =
		layout->sample_type & PERF_SAMPLE_PERIOD ? captured->event.period : layout->period;
	sample->mode = captured->event.is_in_kernel ? MODE_KERNEL : MODE_USER;
	sample->ip.value = captured->ip;
	sample->link_register = captured->event.link_register;
	return true;
}

/* A thread that was woken may then have waited for a CPU, with the same stack. */
static void add_waits(const struct capture_sample *captured, struct record wait,
		      struct decoded_records *records)
{
	wait.cpu = CPU_UNKNOWN;
	sample_locate_wait(&wait.sample, (struct runtime_addr){ captured->ip });
	wait.sample.has_stack = wait.sample.mode != MODE_NO_STACK;
	for (enum run_state state = STATE_BLOCKED; state >= STATE_PREEMPTED; state--) {
		wait.sample.state = state;
		wait.sample.period = captured->waited[state];
		if (wait.sample.period)
			records->items[records->count++] = wait;
	}
}

bool capture_decode(const struct decoder *decoder, struct cursor bytes,
		    struct decoded_records *records)
{
	const struct capture_header *header = (const void *)bytes.at;
	if (bytes.left < sizeof(*header) || header->thread.times.state >= RUN_STATES)
		return false;

	uint64_t time = header->time + decoder->time_offset;
	records->count = 0;
	if (header->thread.times.since)
		records->items[records->count++] =
			capture_times_record(decoder, &header->thread, time);
	if (header->kind == CAPTURE_END)
		return true;

	const struct capture_sample *captured = cursor_bytes(&bytes, sizeof(*captured));
	struct record *record = &records->items[records->count];
	*record = (struct record){
		.type = RECORD_SAMPLE,
		.cpu = header->cpu,
		.ids = { header->thread.pid, header->thread.tid },
		.time = time,
		.sample.cgroup = header->thread.cgroup,
	};
	if (!captured || !read_stack(captured, bytes, &record->sample))
		return false;
	if (header->kind == CAPTURE_WAIT) {
		add_waits(captured, *record, records);
		return true;
	}
	records->count++;
	return read_event(decoder, captured, &record->sample);
}
