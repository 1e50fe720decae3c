// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/stack_walk.h"

#include <linux/perf_event.h>

#include "collector/pipeline/link_register.h"
#include "libstack/arch/cpus.h"
#include "libstack/clone_row.h"
#include "libstack/fiber_row.h"
#include "libstack/runtimes/runtime.h"

/* One call of stack_walk(). */
struct walk {
	const struct stack_walker *walker;
	const struct record *record;
	const struct process *process;
	struct user_stack *stack;
	bool has_link_register;
};

/* A runtime cannot check a caller outside its own code, so the walk does, as for a derived row. */
static const struct cfi_row row_from_runtime = { .kind = ROW_CFI, .is_derived = true };

struct cursor callchain_part(struct cursor callchain, uint64_t context)
{
	while (callchain.left && cursor_u64(&callchain) != context)
		continue;
	for (struct cursor rest = callchain; rest.left && cursor_u64(&rest) == context;)
		callchain = rest;

	size_t size = 0;
	for (struct cursor rest = callchain;
	     rest.left && cursor_u64(&rest) < (uint64_t)PERF_CONTEXT_MAX;)
		size += sizeof(uint64_t);
	return cursor_over(callchain.at, size);
}

static inline struct error *find_code(const struct walk *walk, struct runtime_addr address,
				      uint32_t flags, struct code *code)
{
	TRY(code_cache_find(walk->walker->cache, walk->process, walk->record->time, address, flags,
			    code));
	if (!code->row && !walk->stack->awaited)
		walk->stack->awaited = code_awaited_image(code);
	return NULL;
}

/* Whether the kernel's callchain was cut off at kernel.perf_event_max_stack. */
static bool is_callchain_full(const struct walk *walk)
{
	struct cursor callchain = walk->record->sample.chain;
	size_t bytes = callchain_part(callchain, (uint64_t)PERF_CONTEXT_KERNEL).left +
		       callchain_part(callchain, (uint64_t)PERF_CONTEXT_USER).left;
	uint32_t limit = walk->walker->max_callchain;
	return limit && bytes / sizeof(uint64_t) >= limit;
}

static enum stack_end end_after_step(const struct walk *walk, enum unwind_step step)
{
	switch (step) {
	case UNWIND_WHOLE:
		return STACK_WHOLE;
	case UNWIND_COPY_ENDED:
		return is_callchain_full(walk) ? STACK_CHAIN_LIMIT : STACK_COPY_ENDED;
	case UNWIND_CHAIN_BROKE:
		return is_callchain_full(walk) ? STACK_CHAIN_LIMIT : STACK_CHAIN_BROKE;
	case UNWIND_NO_RULE:
		return STACK_NO_RULE;
	case UNWIND_JIT_CANNOT_UNWIND:
		return walk->stack->frames[walk->stack->count - 1].code.described.is_gone
			       ? STACK_CODE_GONE
			       : STACK_JIT_NO_FP;
	case UNWIND_CALLERS_IN_HEAP:
		return STACK_IN_HEAP;
	case UNWIND_RED_ZONE:
		return STACK_RED_ZONE;
	case UNWIND_OTHER_STACK:
		return STACK_OTHER_STACK;
	case UNWIND_NO_REGISTER:
		if (walk->stack->awaited)
			return STACK_DROPPED;
		return walk->stack->unwinder.passed_entry ? STACK_WHOLE : STACK_NO_REGISTER;
	default:
		return STACK_BAD_RULE;
	}
}

/* `last` is the row that led to the unmapped address, or NULL at the leaf. */
static enum stack_end end_at_unknown_code(const struct walk *walk, const struct cfi_row *last)
{
	const struct unwinder *unwinder = &walk->stack->unwinder;
	struct runtime_addr return_address = { unwinder->address.value + 1 };

	if (walk->stack->awaited)
		return STACK_DROPPED;
	if (unwinder->passed_entry || (last && fiber_is_poison(return_address)))
		return STACK_WHOLE;
	if (walk->process->follows_gap)
		return STACK_MAPPINGS_LOST;
	return last && (last->kind == ROW_FRAME_POINTER || last->is_derived) ? STACK_NO_RULE
									     : STACK_UNMAPPED;
}

static struct error *find_leaf_callers(const struct walk *walk)
{
	const struct thread_state *state = &walk->stack->unwinder.state;
	struct cursor top = state->stack.bytes;

	cursor_bytes(&top, state->bytes_below_sp);
	walk->stack->has_leaf_callers = true;
	for (size_t i = 0; i < LEAF_CALLER_CANDIDATES; i++) {
		struct code *caller = &walk->stack->leaf_callers[i];
		struct runtime_addr call = { state_word(state, &top) - 1 };
		if (walk->has_link_register)
			top.failed = i || !link_register_call_site(&walk->stack->unwinder, &call);
		TRY(find_code(walk, call, FRAME_CALLER, caller));
		if (top.failed || (caller->row && !caller->row->keeps_frame_pointer))
			caller->row = NULL;
	}
	return NULL;
}

/* `last` is the row that led to this frame, or NULL at the leaf. */
static bool join_cached_stack(const struct walk *walk, struct frame_position position,
			      const struct cfi_row *last, size_t max_frames)
{
	struct user_stack *stack = walk->stack;
	struct cached_stack *cached = stack->cached;
	if (!cached || !cached_stack_meets(cached, position) || last->is_derived ||
	    stack->count + cached->frames.count > max_frames)
		return false;

	stack->callers = cached->frames.items[cached->frames.count - 1].node;
	stack->end = STACK_WHOLE;
	stack_tops_learn(walk->walker->tops, walk->record->ids.tid, stack->unwinder.state.stack,
			 cached->frames.items[0].position.stack_pointer);
	return true;
}

static struct runtime_addr named_call(const struct code *code)
{
	return (struct runtime_addr){ code->address.value +
				      (uint64_t)(int64_t)code->row->traits.named_call };
}

/*
 * The last step skipped a frame: see TRAIT_SKIPS_CALLER. Adds it, if the frame before or after
 * names it. Otherwise the stack has to end.
 */
static struct error *add_skipped_caller(const struct walk *walk, bool *is_added)
{
	struct user_stack *stack = walk->stack;
	struct code *skipped = &stack->frames[stack->count].code;
	struct code witness = stack->frames[stack->count - MIN(stack->count, 2)].code;

	*is_added = false;
	stack->frames[stack->count].position = (struct frame_position){ 0 };
	if (!cfi_row_has(witness.row, TRAIT_NAMES_OUTER_CALL)) {
		TRY(find_code(walk, stack->unwinder.address, FRAME_CALLER, &witness));
		if (!witness.row || !cfi_row_has(witness.row, TRAIT_NAMES_INNER_CALL))
			return NULL;
	}
	TRY(find_code(walk, named_call(&witness), FRAME_CALLER, skipped));
	*is_added = skipped->row != NULL;
	stack->count += *is_added;
	return NULL;
}

/* A caller that is known to be missing gets a frame at address 0, which is in no image. */
static struct error *consult_link_register(const struct walk *walk, const struct code *code,
					   size_t max_frames, const struct cfi_row **row)
{
	struct user_stack *stack = walk->stack;
	const struct leaf_frame leaf = { walk->walker->cache, walk->process, walk->record->time,
					 &stack->unwinder, code };
	struct leaf_step step;

	TRY(link_register_choose_step(&leaf, &step));
	*row = step.row;
	if (step.skips_caller && stack->count < max_frames)
		stack->frames[stack->count++] = (struct user_frame){ .code = { .row = step.row } };
	return NULL;
}

/* Whether a step has led to an address that a call can have left on the stack. */
static struct error *check_return_address(const struct walk *walk, const struct unwinder *trial,
					  bool *is_valid)
{
	struct code caller;

	TRY(find_code(walk, trial->address, FRAME_CALLER, &caller));
	*is_valid = caller.row && (caller.row->follows_call || caller.row->is_fiber_exit);
	return NULL;
}

/*
 * A snapshot has no frame pointer, so this takes the step with the value that the function's code
 * implies. A function that aligns its stack has several possible values. The true one leads to a
 * return address, so if only one does, it is the true one. `*step` is unchanged on failure.
 */
static struct error *recover_frame_pointer(const struct walk *walk, struct user_frame *frame,
					   const struct cfi_row *row, enum unwind_step *step)
{
	struct unwinder *unwinder = &walk->stack->unwinder;
	const struct cpu *cpu = unwinder->state.cpu;
	struct fp_distance distance;
	uint64_t sp;

	TRY(code_cache_find_fp_distance(walk->walker->cache, walk->process, &frame->code,
					&distance));
	if (!distance.is_known || (distance.slack && walk->process->follows_gap) ||
	    !registers_get(&unwinder->state.registers, cpu->stack_pointer, &sp))
		return NULL;

	struct unwinder found = *unwinder;
	size_t found_count = 0;
	for (uint32_t extra = 0; extra <= distance.slack; extra += cpu->word_size) {
		struct unwinder trial = *unwinder;
		enum unwind_step result =
			unwinder_retry_step(&trial, row, sp + distance.min + extra);
		bool is_valid = false;

		if (result == UNWIND_MORE) {
			TRY(check_return_address(walk, &trial, &is_valid));
		} else if (!distance.slack) {
			*unwinder = trial;
			*step = result;
		} else if (result == UNWIND_COPY_ENDED) {
			return NULL;
		}
		if (is_valid && !found_count++)
			found = trial;
	}
	if (found_count != 1 || walk->stack->awaited)
		return NULL;

	/* The stack cache would not notice that another of the values had become the true one. */
	if (distance.slack)
		frame->position.stack_pointer = 0;
	*unwinder = found;
	*step = UNWIND_MORE;
	return NULL;
}

/* Has the runtime that described the frame find its caller. Sets the row that the step is like. */
static struct error *step_by_runtime(const struct walk *walk, struct code *code,
				     const struct cfi_row **row, enum unwind_step *step)
{
	struct unwinder *unwinder = &walk->stack->unwinder;
	const struct code_query query = { code->address, unwinder->is_caller, walk->record->time };
	struct runtime_step result;

	TRY(code->runtime->runtime->step(code->runtime, query, &unwinder->state, &result));
	if (result.frame)
		code->described.frame = result.frame;
	switch (result.outcome) {
	case STEP_FOUND_CALLER:
		unwinder_enter_caller(unwinder, &result.caller);
		*row = &row_from_runtime;
		*step = UNWIND_MORE;
		break;
	case STEP_OUTSIDE_COPY:
		*step = code->row->keeps_frame_pointer ? unwinder_step(unwinder, code->row)
						       : UNWIND_COPY_ENDED;
		break;
	case STEP_NO_REGISTER:
		*step = unwinder->is_snapshot ? UNWIND_NO_REGISTER : UNWIND_NO_RULE;
		break;
	case STEP_CALLERS_IN_HEAP:
		*step = UNWIND_CALLERS_IN_HEAP;
		break;
	case STEP_FAILED:
		*step = UNWIND_NO_RULE;
		break;
	}
	return NULL;
}

static struct error *step_by_row(const struct walk *walk, struct user_frame *frame,
				 const struct cfi_row *row, enum unwind_step *step)
{
	struct unwinder *unwinder = &walk->stack->unwinder;

	*step = clone_row_is_new_thread(row, &unwinder->state) ? UNWIND_WHOLE
							       : unwinder_step(unwinder, row);
	return *step == UNWIND_NO_REGISTER ? recover_frame_pointer(walk, frame, row, step) : NULL;
}

static struct error *walk_frames(struct walk *walk, size_t max_frames)
{
	struct user_stack *stack = walk->stack;
	struct unwinder *unwinder = &stack->unwinder;

	for (const struct cfi_row *row = NULL;;) {
		struct user_frame beyond;
		struct user_frame *frame =
			stack->count < max_frames ? &stack->frames[stack->count] : &beyond;
		struct code *code = &frame->code;

		frame->position = frame_position_of(unwinder);
		if (row && join_cached_stack(walk, frame->position, row, max_frames))
			return NULL;
		TRY(find_code(walk, unwinder->address, unwinder->is_caller ? FRAME_CALLER : 0,
			      code));
		if (!code->row || frame == &beyond) {
			stack->end = code->row ? STACK_TOO_DEEP : end_at_unknown_code(walk, row);
			return NULL;
		}
		if (code->row->is_fiber_exit) {
			stack->end = STACK_WHOLE;
			return NULL;
		}
		if (row && row->is_derived && !code->row->follows_call) {
			stack->end = STACK_NO_RULE;
			return NULL;
		}
		if (walk->has_link_register && unwinder->is_caller)
			TRY(link_register_check_caller(walk->walker->cache, unwinder->state.cpu,
						       code));
		row = code->row;
		if (!stack->count++ && code->is_provisional && row->keeps_frame_pointer &&
		    !unwinder->is_on_chain)
			TRY(find_leaf_callers(walk));
		if (!unwinder->is_caller && walk->has_link_register)
			TRY(consult_link_register(walk, code, max_frames, &row));

		/*
		 * A signal trampoline is entered by a return and made no call, so undo the usual
		 * subtraction of 1, which leads into another function.
		 */
		if (row->is_signal_frame && unwinder->is_caller)
			TRY(find_code(walk, (struct runtime_addr){ code->address.value + 1 }, 0,
				      code));

		enum unwind_step step = UNWIND_NO_RULE;
		if (code->described.frame && !unwinder->is_on_chain)
			TRY(step_by_runtime(walk, code, &row, &step));
		else
			TRY(step_by_row(walk, frame, row, &step));
		if (step == UNWIND_MORE && cfi_row_has(row, TRAIT_SKIPS_CALLER) &&
		    stack->count < max_frames) {
			bool is_added;
			TRY(add_skipped_caller(walk, &is_added));
			step = is_added ? UNWIND_MORE : UNWIND_OTHER_STACK;
		}
		if (step == UNWIND_MORE)
			continue;
		if (row->kind == ROW_OUTERMOST && !unwinder->is_on_chain)
			stack_tops_learn(walk->walker->tops, walk->record->ids.tid,
					 unwinder->state.stack, frame->position.stack_pointer);
		stack->end = end_after_step(walk, step);
		return NULL;
	}
}

static uint64_t outermost_sp(const struct user_stack *stack)
{
	const struct thread_state *state = &stack->unwinder.state;
	return stack->callers ? stack->cached->frames.items[0].position.stack_pointer
			      : state->registers.values[state->cpu->stack_pointer];
}

struct error *stack_walk(const struct stack_walker *walker, const struct record *record,
			 const struct process *process, size_t max_frames, struct user_stack *stack)
{
	const struct sample *sample = &record->sample;
	const struct cpu *cpu =
		sample->word_size ? cpu_of_process(walker->cpu, sample->word_size) : walker->cpu;
	bool has_link_register = cpu && cpu->link_register != NO_REGISTER;
	const struct unwind_input input = {
		.cpu = cpu,
		.register_mask = sample->register_mask,
		.registers = sample->registers,
		.stack = sample->stack,
		.bytes_below_sp = sample->bytes_below_sp,
		.stack_has_holes = sample->stack_has_holes,
		.trusts_chain =
			walker->trusts_callchains && !sample->stack.at && !has_link_register,
		.signature_mask = link_register_signature_mask(cpu, process),
		.chain = callchain_part(sample->chain, (uint64_t)PERF_CONTEXT_USER),
	};
	struct walk walk = { walker, record, process, stack, has_link_register };

	stack->count = 0;
	stack->end = STACK_NO_USER_STATE;
	stack->awaited = NULL;
	stack->used_bytes = sample->stack.left;
	stack->callers = 0;
	stack->cached = NULL;
	stack->has_leaf_callers = false;

	/*
	 * Between an exec and the new program's start, the registers are still the old program's.
	 */
	if (process->awaits_first_run || !unwinder_init(&stack->unwinder, &input))
		return NULL;
	bool uses_dump = !stack->unwinder.is_on_chain;
	if (uses_dump && walker->stacks) {
		stack->cached = stack_cache_get(walker->stacks, record->ids.tid);
		cached_stack_validate(stack->cached, address_space_version(process->space),
				      &stack->unwinder.state);
	}
	TRY(walk_frames(&walk, max_frames));
	if (stack->end == STACK_WHOLE && uses_dump)
		stack->used_bytes =
			unwinder_used_bytes(&stack->unwinder, &input, outermost_sp(stack));
	return NULL;
}

void stack_walk_remember(struct user_stack *stack, const node_id *nodes)
{
	if (!stack->cached || stack->end != STACK_WHOLE)
		return;
	if (!stack->callers)
		stack->cached->frames.count = 0;
	for (size_t i = stack->count; i--;) {
		const struct user_frame *frame = &stack->frames[i];
		const struct walked_frame walked = { frame->position, frame->code.row, *nodes++ };
		if (!code_is_stable(&frame->code) ||
		    !cached_stack_push(stack->cached, &stack->unwinder.state, &walked))
			return;
	}
}
