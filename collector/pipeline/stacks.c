// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/stacks.h"

#include <linux/perf_event.h>

#include "libbase/text.h"
#include "libstack/unwinder.h"

struct branch {
	struct profile_node node;
	node_id id;
};

struct stack_work {
	TABLE(struct profile_node, struct branch) branches;

	frame_id frames[STACK_MAX_FRAMES]; /* of this sample, innermost first */
	size_t count;

	/* The sample before, outermost first. It mostly has the same outer frames. */
	struct {
		frame_id frame;
		node_id node;
	} last[STACK_MAX_FRAMES];
	size_t last_count;
};

struct error *stacks_init(struct stacks *stacks, struct symbolizer *symbolizer,
			  const struct cpu *cpu)
{
	*stacks = (struct stacks){ .symbolizer = symbolizer,
				   .cpu = cpu,
				   .work = calloc(1, sizeof(*stacks->work)) };
	TRY_ALLOC(stacks->work);
	return NULL;
}

void stacks_deinit(struct stacks *stacks)
{
	if (stacks->work)
		table_deinit(&stacks->work->branches);
	free(TAKE(stacks->work));
}

void stacks_reset(struct stacks *stacks)
{
	stacks->work->last_count = 0;
	table_clear(&stacks->work->branches);
}

size_t stacks_bytes(const struct stacks *stacks)
{
	return table_bytes(&stacks->work->branches);
}

/* The part of the kernel's chain that follows the marker `context`. */
static struct cursor chain_part(struct cursor chain, uint64_t context)
{
	while (chain.left && cursor_u64(&chain) != context)
		continue;

	size_t size = 0;
	for (struct cursor rest = chain;
	     rest.left && cursor_u64(&rest) < (uint64_t)PERF_CONTEXT_MAX;)
		size += sizeof(uint64_t);
	return cursor_over(chain.at, size);
}

struct error *stacks_leaf(struct stacks *stacks, const struct record *record,
			  const struct process *process, frame_id *leaf)
{
	struct runtime_addr ip = record->sample.ip;

	if (record->sample.given) {
		*leaf = record->sample.given->frames[0];
		return NULL;
	}
	if (record->sample.mode == MODE_KERNEL)
		return symbolizer_kernel_frame(stacks->symbolizer, ip, record->time, 0, leaf);
	if (record->sample.mode == MODE_OTHER)
		return symbolizer_unmapped_frame(stacks->symbolizer, ip, 0, leaf);

	struct user_frame found;
	TRY(symbolizer_user_frame(stacks->symbolizer, process, ip, 0, &found));
	*leaf = found.frame;
	return NULL;
}

static struct error *add_kernel_callers(struct stacks *stacks, const struct record *record)
{
	struct stack_work *work = stacks->work;
	struct cursor chain = chain_part(record->sample.chain, (uint64_t)PERF_CONTEXT_KERNEL);

	cursor_u64(&chain); /* the leaf */
	while (chain.left && work->count < STACK_MAX_FRAMES) {
		struct runtime_addr call = { cursor_u64(&chain) - 1 };
		frame_id frame;
		TRY(symbolizer_kernel_frame(stacks->symbolizer, call, record->time, FRAME_CALLER,
					    &frame));

		/* Where the kernel hides its addresses, all its frames are one. */
		const struct profile_frame *found =
			&stacks->symbolizer->profile->frames.items[frame];
		if (found->address.value)
			work->frames[work->count++] = frame;
	}
	return NULL;
}

static enum stack_end end_of(enum unwind_step step)
{
	switch (step) {
	case UNWIND_WHOLE:
		return STACK_WHOLE;
	case UNWIND_COPY_ENDED:
		return STACK_COPY_ENDED;
	case UNWIND_NO_RULE:
		return STACK_NO_RULE;
	case UNWIND_CHAIN_BROKE:
		return STACK_CHAIN_BROKE;
	case UNWIND_JIT_CANNOT_UNWIND:
		return STACK_JIT_NO_FP;
	default:
		return STACK_BAD_RULE;
	}
}

/* Between an exec and the new program's start, the registers are still the old program's. */
static bool is_inside_exec(const struct sample *sample, struct process *process)
{
	if (sample->mode == MODE_USER || sample->stack.left || !sample->word_size)
		process->awaits_first_run = false;
	return process->awaits_first_run;
}

/* A user thread has no mappings either, late in its exit. Its outermost kernel frame tells. */
static bool is_kernel_thread(const struct stacks *stacks, const struct process *process)
{
	const struct profile *profile = stacks->symbolizer->profile;
	frame_id outermost = stacks->work->frames[stacks->work->count - 1];
	string_id name = profile->symbols.items[profile->frames.items[outermost].symbol].name;

	return !process->space && !process->just_started &&
	       (!name || !process->pid ||
		text_starts_with(profile_text(profile, name), "ret_from_"));
}

/* A signal's trampoline made no call: the byte before its return address is another function's. */
static struct error *name_trampoline(struct stacks *stacks, const struct process *process,
				     struct runtime_addr before, frame_id *frame)
{
	struct user_frame found;
	TRY(symbolizer_user_frame(stacks->symbolizer, process,
				  (struct runtime_addr){ before.value + 1 }, 0, &found));
	*frame = found.frame;
	return NULL;
}

static struct error *note_loose_leaf(struct stacks *stacks, const struct process *process,
				     const struct thread_state *state)
{
	struct leaf_caller_candidates *leaf = &stacks->leaf_caller_candidates;
	struct cursor top = state->stack.bytes;

	leaf->depth = (uint32_t)stacks->work->count - 1;
	for (size_t i = 0; i < ARRAY_COUNT(leaf->callers); i++) {
		struct runtime_addr call = { state_word(state, &top) - 1 };
		struct user_frame found;
		if (top.failed || !address_space_find(process->space, call))
			continue;
		TRY(symbolizer_user_frame(stacks->symbolizer, process, call, FRAME_CALLER, &found));
		if (found.row->keeps_frame_pointer)
			leaf->callers[i] = found.frame;
	}
	return NULL;
}

static struct error *add_user_frames(struct stacks *stacks, const struct record *record,
				     struct process *process, uint32_t *end)
{
	const struct sample *sample = &record->sample;
	struct stack_work *work = stacks->work;
	const struct unwind_input input = {
		.cpu = cpu_of_process(stacks->cpu, sample->word_size),
		.register_mask = sample->register_mask,
		.registers = sample->registers,
		.stack = sample->stack,
		.trusts_chain = stacks->trusts_chains && !sample->stack.at,
		.chain = chain_part(sample->chain, (uint64_t)PERF_CONTEXT_USER),
	};
	struct unwinder unwinder;
	if (is_inside_exec(sample, process) || !unwinder_init(&unwinder, &input)) {
		*end = is_kernel_thread(stacks, process) ? STACK_WHOLE : STACK_NO_USER_STATE;
		return NULL;
	}

	/* A user-mode sample has its leaf already, at an address that may be more precise. */
	bool is_leaf = sample->mode == MODE_USER;
	for (const struct cfi_row *last = NULL;; is_leaf = false) {
		struct user_frame found;
		TRY(symbolizer_user_frame(stacks->symbolizer, process, unwinder.address,
					  unwinder.is_caller ? FRAME_CALLER : 0, &found));
		if (!found.row) {
			bool was_guess = last && last->kind == ROW_FRAME_POINTER;
			*end = unwinder.passed_entry  ? STACK_WHOLE
			       : process->follows_gap ? STACK_MAPPINGS_LOST
			       : was_guess	      ? STACK_NO_RULE
						      : STACK_UNMAPPED;
			return NULL;
		}
		if (found.row->is_signal_frame && unwinder.is_caller)
			TRY(name_trampoline(stacks, process, unwinder.address, &found.frame));
		if (work->count == STACK_MAX_FRAMES) {
			*end = STACK_TOO_DEEP;
			return NULL;
		}
		if (!is_leaf)
			work->frames[work->count++] = found.frame;
		if (!last && found.is_provisional && found.row->keeps_frame_pointer &&
		    !unwinder.is_on_chain)
			TRY(note_loose_leaf(stacks, process, &unwinder.state));

		last = found.row;
		enum unwind_step step = unwinder_step(&unwinder, found.row);
		if (step != UNWIND_MORE) {
			if (found.row->kind == ROW_OUTERMOST && !unwinder.is_on_chain)
				stack_tops_learn(&stacks->tops, record->ids.tid, &unwinder.state);
			*end = end_of(step);
			return NULL;
		}
	}
}

/*
 * A new stack's nodes are numbered in a row, so most nodes directly follow their caller, and are
 * found there. Only the others are hashed: about one for each distinct stack.
 */
static struct error *intern_node(struct stacks *stacks, struct profile_node node, node_id *id)
{
	__auto_type nodes = &stacks->symbolizer->profile->nodes;

	*id = node.caller + 1;
	if (*id < nodes->count) {
		if (nodes->items[*id].caller == node.caller &&
		    nodes->items[*id].frame == node.frame)
			return NULL;

		struct branch *branch = table_intern(&stacks->work->branches, &node);
		TRY_ALLOC(branch);
		*id = branch->id = branch->id ? branch->id : nodes->count;
	}
	if (*id == nodes->count)
		TRY_ALLOC(table_append(nodes, &node));
	return NULL;
}

static struct error *intern_frames(struct stacks *stacks, node_id *id)
{
	struct stack_work *work = stacks->work;
	const frame_id *outermost = &work->frames[work->count - 1];
	size_t shared = 0;

	while (shared < MIN(work->count, work->last_count) &&
	       work->last[shared].frame == *(outermost - shared))
		shared++;

	*id = shared ? work->last[shared - 1].node : 0;
	for (work->last_count = shared; work->last_count < work->count; work->last_count++) {
		const struct profile_node node = { *id, *(outermost - work->last_count) };
		TRY(intern_node(stacks, node, id));
		work->last[work->last_count].frame = node.frame;
		work->last[work->last_count].node = *id;
	}
	return NULL;
}

/* Frame pointers led the kernel as far as it was allowed to go. */
static bool is_callchain_full(const struct stacks *stacks, const struct sample *sample)
{
	size_t bytes = chain_part(sample->chain, (uint64_t)PERF_CONTEXT_KERNEL).left +
		       chain_part(sample->chain, (uint64_t)PERF_CONTEXT_USER).left;
	return stacks->max_callchain && bytes / sizeof(uint64_t) >= stacks->max_callchain;
}

struct error *stacks_intern(struct stacks *stacks, const struct record *record,
			    struct process *process, frame_id leaf, struct sample_key *site)
{
	const struct sample *sample = &record->sample;

	stacks->work->frames[0] = leaf;
	stacks->work->count = 1;
	stacks->leaf_caller_candidates = (struct leaf_caller_candidates){ 0 };
	site->stack_end = sample->given ? sample->given->end : STACK_ABSENT;
	if (sample->given) {
		stacks->work->count = sample->given->count;
		memcpy(stacks->work->frames, sample->given->frames,
		       sample->given->count * sizeof(frame_id));
	}
	if (sample->has_stack && sample->mode == MODE_KERNEL)
		TRY(add_kernel_callers(stacks, record));
	if (sample->has_stack)
		TRY(add_user_frames(stacks, record, process, &site->stack_end));
	if ((site->stack_end == STACK_COPY_ENDED || site->stack_end == STACK_CHAIN_BROKE) &&
	    is_callchain_full(stacks, sample))
		site->stack_end = STACK_CHAIN_LIMIT;
	if (sample->stack_was_dropped && site->stack_end != STACK_WHOLE)
		site->stack_end = STACK_DROPPED;
	return intern_frames(stacks, &site->node);
}

/* The caller that a walk by frame pointers skipped, if the leaf's rule is this; or 0. */
static frame_id skipped_caller(const struct cpu *cpu, const struct leaf_caller_candidates *leaf,
			       const struct cfi_row *row)
{
	if (!cpu || row->kind != ROW_CFI || row->cfa.kind != RULE_REGISTER ||
	    row->cfa.source != cpu->stack_pointer)
		return 0;

	size_t words = (size_t)(row->cfa.offset / cpu->word_size) - 1;
	return words < ARRAY_COUNT(leaf->callers) ? leaf->callers[words] : 0;
}

struct error *stacks_rename(struct stacks *stacks, struct sample_key *site,
			    struct leaf_caller_candidates *leaf,
			    struct error *(*rename)(void *context, struct user_frame *frame),
			    void *context)
{
	const struct profile_node *nodes = stacks->symbolizer->profile->nodes.items;
	struct stack_work *work = stacks->work;
	frame_id skipped = 0;

	work->count = 0;
	for (node_id at = site->node; skipped || at;) {
		if (work->count == STACK_MAX_FRAMES) {
			site->stack_end = STACK_TOO_DEEP;
			break;
		}

		struct user_frame found = { .frame = skipped ? skipped : nodes[at].frame };
		at = skipped ? at : nodes[at].caller;
		skipped = 0;
		TRY(rename(context, &found));
		work->frames[work->count++] = found.frame;
		if (!found.row || found.row->keeps_frame_pointer || site->stack_end == STACK_ABSENT)
			continue;

		if (work->count - 1 == leaf->depth)
			skipped = skipped_caller(stacks->cpu, leaf, found.row);
		*leaf = (struct leaf_caller_candidates){ 0 };
		if (!skipped) {
			site->stack_end = STACK_JIT_NO_FP;
			break;
		}
	}
	return intern_frames(stacks, &site->node);
}
