// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/*
 * Writes a sample of the current task to the ring: its registers, the kernel's callchains, the live
 * part of its user stack, and an interpreter's frames. Nothing is unwound here.
 */
#pragma once

#include "collector/sources/bpf/kernel/identity.h"
#include "collector/sources/bpf/kernel/python.h"
#include "collector/sources/bpf/kernel/stack_bounds.h"

/* From <linux/perf_event.h>. */
#define PERF_CONTEXT_KERNEL ((uint64_t)-128)
#define PERF_CONTEXT_USER ((uint64_t)-512)

/*
 * The verifier wants a constant bound for each write into the ring. So a stack that is large, or
 * has holes, is copied in aligned pieces of two sizes, none of which crosses a page.
 */
enum {
	SMALL_PIECE = 512,
	LARGE_PIECE = 4096,
	SMALL_STACK_BYTES = 8192,
};

/* The frames of a BPF program, its tracepoint and the scheduler are all within this many. */
enum {
	MAX_SCHEDULER_FRAMES = 16
};

struct stack_copier {
	uint32_t offset; /* of the dump in the record */
	uint64_t start;
	uint64_t next;
	uint64_t end;
	uint64_t stack_pointer;
	uint64_t copied_end; /* of the last piece that could be read */
	bool skips_holes;
	bool has_holes;
};

/* Each chain has room for a marker before it. */
struct workspace {
	struct capture_sample sample;
	struct cpu_registers user;
	struct stack_copier copier; /* on the stack, it would make the verifier follow its values */
	uint64_t kernel_chain[1 + CAPTURE_MAX_CALLCHAIN];
	uint64_t user_chain[1 + CAPTURE_MAX_CALLCHAIN];
	bool owes_wait; /* the task that this CPU is switching to needs its stack taken */

	/*
	 * The verifier does not follow values through a map. If this were a variable, that of Linux
	 * 6.1 would check the rest of the program once for each of its values.
	 */
	volatile uint32_t last_scheduler_frame;
};

/* Each CPU has one for each kind of sample, since an event can interrupt the sample of a wait. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, CAPTURE_WAIT + 1);
	__type(key, uint32_t);
	__type(value, struct workspace);
} workspaces SEC(".maps");

static __always_inline struct workspace *workspace_for(enum capture_kind kind)
{
	uint32_t key = kind;
	return bpf_map_lookup_elem(&workspaces, &key);
}

/* A part of one of a workspace's chains, with its marker. */
struct chain {
	const uint64_t *marker;
	uint32_t bytes; /* 0 if it has no frames */
};

static __always_inline struct chain read_chain(void *context, uint64_t *to, uint32_t max_frames,
					       bool is_user)
{
	uint64_t max_bytes = max_frames * sizeof(uint64_t);
	barrier_var(max_bytes);
	if (max_bytes > CAPTURE_MAX_CALLCHAIN * sizeof(uint64_t))
		return (struct chain){ to, 0 };

	long bytes =
		bpf_get_stack(context, to + 1, (uint32_t)max_bytes, is_user ? BPF_F_USER_STACK : 0);
	to[0] = is_user ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;
	return (struct chain){ to, bytes > 0 ? (uint32_t)bytes + (uint32_t)sizeof(uint64_t) : 0 };
}

static __always_inline bool is_in_scheduler(uint64_t address)
{
	return address - settings.scheduler_start <
	       settings.scheduler_end - settings.scheduler_start;
}

/*
 * Starts the chain at the function that called the scheduler, as /proc/TID/stack does. A new task
 * has not called it, and gets no kernel frames.
 */
static __always_inline struct chain without_scheduler(struct workspace *work, uint32_t bytes)
{
	uint64_t *chain = work->kernel_chain;

	work->last_scheduler_frame = 0;
	for (uint32_t at = 1; at < MAX_SCHEDULER_FRAMES; at++) {
		if (is_in_scheduler(chain[at]) && !is_in_scheduler(chain[at + 1])) {
			work->last_scheduler_frame = at;
			break;
		}
	}

	uint64_t last = work->last_scheduler_frame % MAX_SCHEDULER_FRAMES;
	uint32_t skipped = (uint32_t)(last * sizeof(uint64_t));
	chain[last] = PERF_CONTEXT_KERNEL;
	return (struct chain){ chain + last,
			       last && bytes > skipped + sizeof(uint64_t) ? bytes - skipped : 0 };
}

/* What bpf_loop() passes on. */
struct copy_target {
	struct bpf_dynptr *record;
	struct stack_copier *copier;
};

static __always_inline long copy_piece(const struct copy_target *target, const uint32_t size)
{
	struct stack_copier *copier = target->copier;
	uint64_t from = copier->next;
	void *to = bpf_dynptr_data(target->record,
				   copier->offset + (uint32_t)(from - copier->start), size);
	if (!to)
		return 1;

	/* A page that was never touched cannot be read from here. The helper then writes zeroes. */
	copier->next += size;
	if (bpf_probe_read_user(to, size, (const void *)from))
		return !copier->skips_holes && copier->next > copier->stack_pointer;
	copier->has_holes |= copier->copied_end != from && from > copier->stack_pointer;
	copier->copied_end = copier->next;
	return 0;
}

/* For bpf_loop(): returns 1 to stop. */
static long copy_next_piece(uint32_t index, const struct copy_target *target)
{
	const struct stack_copier *copier = target->copier;

	(void)index;
	if (copier->next >= copier->end)
		return 1;
	if (copier->next % LARGE_PIECE || copier->end - copier->next < LARGE_PIECE)
		return copy_piece(target, SMALL_PIECE);
	return copy_piece(target, LARGE_PIECE);
}

/* `room` is a constant. */
static __always_inline bool copy_within(const struct copy_target *target, const uint32_t room)
{
	struct stack_copier *copier = target->copier;
	uint64_t size = copier->end - copier->start;
	void *to = bpf_dynptr_data(target->record, copier->offset, room);

	barrier_var(size);
	if (!to || size > room ||
	    bpf_probe_read_user(to, (uint32_t)size, (const void *)copier->start))
		return false;
	copier->copied_end = copier->end;
	return true;
}

/* Most stacks are small and have no holes, and one read costs half as much as several. */
static __always_inline bool copy_at_once(const struct copy_target *target, uint32_t room)
{
	switch (room) {
	case 1024:
		return copy_within(target, 1024);
	case 2048:
		return copy_within(target, 2048);
	case 4096:
		return copy_within(target, 4096);
	case SMALL_STACK_BYTES:
		return copy_within(target, SMALL_STACK_BYTES);
	default:
		return false;
	}
}

static __always_inline uint32_t room_for(uint32_t bytes)
{
	if (!bytes || bytes > SMALL_STACK_BYTES)
		return (bytes + SMALL_PIECE - 1) & -(uint32_t)SMALL_PIECE;
	return bytes > 4096 ? SMALL_STACK_BYTES : bytes > 2048 ? 4096 : bytes > 1024 ? 2048 : 1024;
}

static __always_inline void plan_copy(struct task_struct *task, const struct stack_hints *hints,
				      struct capture_sample *sample, struct stack_copier *copier)
{
	uint64_t sp = hints->stack_pointer;
	uint64_t top = find_stack_top(task, hints);
	uint64_t wanted = top ? top - sp : settings.unbounded_stack_bytes;
	uint64_t bottom = sp - hints->red_zone_bytes;

	if (wanted > settings.max_stack_bytes)
		wanted = settings.max_stack_bytes;

	/* One thread's large stacks must not take the room of all the others. */
	sample->stack_was_cut = wanted > SMALL_STACK_BYTES && is_ring_nearly_full();
	copier->stack_pointer = sp;
	copier->start = bottom & -(uint64_t)SMALL_PIECE;
	copier->next = copier->copied_end = copier->start;
	copier->end = sp + (sample->stack_was_cut ? SMALL_STACK_BYTES : wanted);

	/*
	 * Past the end of an unbounded stack, every page may be a hole. Only the user can ask for
	 * that.
	 */
	copier->skips_holes = top || settings.unbounded_stack_bytes == settings.max_stack_bytes;
	sample->stack_skip = (uint16_t)(bottom - copier->start);
	sample->bytes_below_sp = (uint16_t)hints->red_zone_bytes;
}

/* Returns the user's program counter, or 0 if the task has no user state. */
static __noinline uint64_t read_user_state(struct workspace *work, struct stack_hints *hints)
{
	struct task_struct *task = bpf_get_current_task_btf();

	work->sample.word_size = 0;
	if (!task->mm || task->flags & (PF_KTHREAD | PF_IO_WORKER) ||
	    bpf_probe_read_kernel(&work->user, sizeof(work->user),
				  (const void *)bpf_task_pt_regs(task)))
		return 0;
	return cpu_describe_user(task, &work->user, &work->sample, hints);
}

static __always_inline void write_chain(struct bpf_dynptr *record, uint32_t offset,
					struct chain chain)
{
	uint64_t bytes = chain.bytes;
	barrier_var(bytes);
	if (bytes <= (1 + CAPTURE_MAX_CALLCHAIN) * sizeof(uint64_t))
		bpf_dynptr_write(record, offset, (void *)chain.marker, (uint32_t)bytes, 0);
}

static __always_inline uint32_t interpreted_bytes_of(const struct python_walk *walk)
{
	return walk ? (uint32_t)(sizeof(walk->stack) + walk->stack.count * sizeof(*walk->frames))
		    : 0;
}

static __always_inline void write_interpreted(struct bpf_dynptr *record, uint32_t offset,
					      const struct python_walk *walk)
{
	uint64_t bytes = interpreted_bytes_of(walk);
	barrier_var(bytes);
	if (walk && bytes <= sizeof(walk->stack) + sizeof(walk->frames))
		bpf_dynptr_write(record, offset, (void *)&walk->stack, (uint32_t)bytes, 0);
}

/*
 * This and read_user_state() are not inlined, because their frames and those of the walk in
 * python.h would together exceed a program's 512 bytes of stack.
 */
static __noinline bool write_record(void *context, struct workspace *work, enum capture_kind kind,
				    const struct stack_hints *hints, const struct python_walk *walk)
{
	struct capture_sample *sample = &work->sample;
	struct chain kernel = { work->kernel_chain, 0 };
	struct chain user = { work->user_chain, 0 };
	struct bpf_dynptr record;
	struct stack_copier *copier = &work->copier;
	struct copy_target target = { &record, copier };

	*copier = (struct stack_copier){ 0 };
	if (kind == CAPTURE_WAIT || sample->event.is_in_kernel)
		kernel = read_chain(context, work->kernel_chain, settings.max_callchain, false);
	if (kind == CAPTURE_WAIT)
		kernel = without_scheduler(work, kernel.bytes);

	/* As in perf's samples, the limit is for both chains together. */
	uint32_t kernel_frames = kernel.bytes ? kernel.bytes / (uint32_t)sizeof(uint64_t) - 1 : 0;
	if (work->sample.word_size)
		plan_copy(bpf_get_current_task_btf(), hints, sample, copier);

	/*
	 * Code without frame pointers often keeps a small number there, and the walk would only
	 * fault.
	 */
	if (hints->frame_pointer >= MIN_MAPPED_ADDRESS)
		user = read_chain(context, work->user_chain, settings.max_callchain - kernel_frames,
				  true);

	uint32_t wanted = (uint32_t)(copier->end - copier->start);
	uint32_t room = room_for(wanted);
	sample->header.kind = kind;
	sample->header.cpu = bpf_get_smp_processor_id();
	sample->chain_bytes = kernel.bytes + user.bytes;
	sample->interpreted_bytes = interpreted_bytes_of(walk);
	copier->offset =
		(uint32_t)sizeof(*sample) + sample->chain_bytes + sample->interpreted_bytes;

	uint64_t flags = wake_flags(copier->offset + room);
	if (bpf_ringbuf_reserve_dynptr(&records, copier->offset + room, 0, &record)) {
		bpf_ringbuf_discard_dynptr(&record, BPF_RB_NO_WAKEUP);
		return false;
	}
	if (!copy_at_once(&target, room))
		bpf_loop(room / SMALL_PIECE, copy_next_piece, &target, 0);

	uint32_t copied = (uint32_t)(copier->copied_end - copier->start);
	sample->stack_bytes = copied < wanted ? copied : wanted;
	sample->stack_has_holes = copier->has_holes;
	bpf_dynptr_write(&record, 0, sample, sizeof(*sample), 0);
	write_chain(&record, sizeof(*sample), kernel);
	write_chain(&record, (uint32_t)sizeof(*sample) + kernel.bytes, user);
	write_interpreted(&record, (uint32_t)sizeof(*sample) + sample->chain_bytes, walk);
	bpf_ringbuf_submit_dynptr(&record, flags);
	return true;
}

/*
 * The caller has filled in the header, and the event or the wait. Returns false if there is no
 * room.
 */
static __always_inline bool write_sample(void *context, struct workspace *work,
					 enum capture_kind kind)
{
	struct stack_hints hints = { 0 };
	uint64_t user_pc = read_user_state(work, &hints);

	if (kind == CAPTURE_WAIT)
		work->sample.ip = user_pc;
	return write_record(context, work, kind, &hints,
			    capture_python(bpf_get_current_task_btf(), hints.thread_pointer, kind));
}
