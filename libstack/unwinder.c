// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/unwinder.h"

#include "libstack/expression.h"

#define PREFETCHED_BYTES KIB

/* A signal frame holds the vector registers, which take up to 11 KiB with AMX and 8 with SVE. */
#define MAX_SIGNAL_FRAME_BYTES (32 * KIB)

enum {
	MAX_STARTUP_FRAMES = 2, /* unrecognised frames allowed above main() or start_thread() */
	MAX_HIDDEN_RECORD_WORDS = 3, /* how far below the stack pointer Go puts a frame record */
};

static bool load_state(struct thread_state *state, const struct unwind_input *input)
{
	const struct cpu *cpu = input->cpu;
	struct cursor values = input->registers;

	state->cpu = cpu;
	state->registers.known = 0;
	for (uint64_t mask = input->register_mask; mask; mask &= mask - 1) {
		size_t number = (size_t)__builtin_ctzll(mask);
		uint64_t value = state_wrap(state, cursor_u64(&values));
		if (number < cpu->perf_count && cpu->from_perf[number] != NO_REGISTER)
			registers_set(&state->registers, cpu->from_perf[number], value);
	}
	state->stack.bytes = input->stack;

	/*
	 * The dump was written by another CPU, so it is not in our cache. Prefetch it, because each
	 * read depends on the previous one and the misses would not overlap.
	 */
	for (size_t at = 0; at < MIN(input->stack.left, PREFETCHED_BYTES); at += CACHE_LINE)
		__builtin_prefetch(input->stack.at + at);

	if (cpu->preserves_red_zone)
		state->bytes_below_sp = input->bytes_below_sp;
	else
		cursor_bytes(&state->stack.bytes, input->bytes_below_sp);

	uint64_t sp;
	if (values.failed || !registers_get(&state->registers, cpu->stack_pointer, &sp))
		return false;
	state->stack.start.value = sp - state->bytes_below_sp;
	return true;
}

bool unwinder_init(struct unwinder *unwinder, const struct unwind_input *input)
{
	const struct cpu *cpu = input->cpu;
	const struct registers *registers = &unwinder->state.registers;

	*unwinder = (struct unwinder){ .signature_mask = input->signature_mask,
				       .chain = input->chain,
				       .trusts_chain = input->trusts_chain,
				       .stack_has_holes = input->stack_has_holes };
	unwinder->address.value = cursor_u64(&unwinder->chain);
	unwinder->is_on_chain =
		!cpu || input->trusts_chain || !load_state(&unwinder->state, input) ||
		!registers_get(registers, cpu->program_counter, &unwinder->address.value);
	if (unwinder->is_on_chain)
		return !unwinder->chain.failed;

	unwinder->is_snapshot =
		!registers_get(registers, cpu->frame_pointer, &unwinder->first_frame_pointer);
	unwinder->is_beside_chain =
		state_sampled_sp(&unwinder->state) - unwinder->first_frame_pointer - 1 <
		MAX_HIDDEN_RECORD_WORDS * (uint64_t)cpu->word_size;
	return true;
}

/*
 * Looks up a caller at its return address minus 1, because the instruction after a call may belong
 * to another function, or have another row.
 */
static enum unwind_step enter_frame(struct unwinder *unwinder, uint64_t address, bool is_caller)
{
	unwinder->address.value = (address & ~unwinder->signature_mask) - is_caller;
	unwinder->is_caller = is_caller;
	return UNWIND_MORE;
}

static enum unwind_step step_along_callchain(struct unwinder *unwinder, const struct cfi_row *row)
{
	if (cfi_row_has(row, TRAIT_HAS_TWO_RECORDS))
		cursor_u64(&unwinder->chain);

	uint64_t address = cursor_u64(&unwinder->chain);
	if (address && (row->keeps_frame_pointer || unwinder->trusts_chain))
		return enter_frame(unwinder, address, !cfi_row_has(row, TRAIT_INTERRUPTS_CALLER));
	if (unwinder->passed_entry)
		return UNWIND_WHOLE;
	return unwinder->is_on_other_stack ? UNWIND_OTHER_STACK : UNWIND_CHAIN_BROKE;
}

/*
 * Go saves the frame pointer below the stack pointer: always on aarch64, and around calls of Duff's
 * device on x86-64. The dump may lack that record, so the kernel's walk cannot be retraced from its
 * start. Instead, each return address is checked against the callchain, until a frame pointer is
 * restored that points into the dump. Call this after a step by `row`.
 */
static void follow_hidden_record(struct unwinder *unwinder, const struct cfi_row *row)
{
	const struct thread_state *state = &unwinder->state;
	uint64_t fp;

	if (!cfi_row_has(row, TRAIT_FROM_RUNTIME) || row->is_signal_frame) {
		unwinder->is_beside_chain = false;
	} else if (!row->keeps_frame_pointer) {
		return;
	} else if (cursor_u64(&unwinder->chain) !=
		   state->registers.values[state->cpu->program_counter]) {
		cursor_fail(&unwinder->chain);
		unwinder->is_beside_chain = false;
	} else if (registers_get(&state->registers, state->cpu->frame_pointer, &fp) &&
		   fp >= state_sampled_sp(state)) {
		unwinder->first_frame_pointer = fp;
		unwinder->is_beside_chain = false;
	}
}

/* Whether the frame pointer's value can be the address of the current frame's record. */
static bool may_be_frame_record(const struct thread_state *state, const struct cfi_row *row,
				uint64_t fp)
{
	uint64_t sp = state->registers.values[state->cpu->stack_pointer];
	if (!cfi_row_has(row, TRAIT_FROM_RUNTIME))
		return fp >= sp;
	if (cfi_row_has(row, TRAIT_SWITCHES_STACK))
		return true;

	/* Go's assembly code may use the register for something else, but its frame's size is
	 * known. */
	int64_t record = (int64_t)row->cfa.offset - state->cpu->word_size +
			 cfi_row_rule(row, state->cpu->program_counter).offset;
	return fp == sp + (uint64_t)record;
}

/* Retraces the kernel's frame-pointer walk in the dump, to find this frame in its callchain. */
static bool join_callchain(struct unwinder *unwinder, const struct cfi_row *row)
{
	const struct thread_state *state = &unwinder->state;
	uint64_t wanted = unwinder->first_frame_pointer;
	bool is_found = unwinder->is_beside_chain && unwinder->is_caller &&
			cfi_row_has(row, TRAIT_FROM_RUNTIME);
	if (!is_found && (!registers_get(&state->registers, state->cpu->frame_pointer, &wanted) ||
			  !may_be_frame_record(state, row, wanted)))
		return false;

	for (uint64_t fp = unwinder->first_frame_pointer; fp != wanted;) {
		if (!cursor_u64(&unwinder->chain) || !state_read(state, fp, &fp))
			return false;
	}
	unwinder->is_on_chain = unwinder->chain.left > 0;
	return unwinder->is_on_chain;
}

static enum unwind_step step_beyond_dump(struct unwinder *unwinder, const struct cfi_row *row)
{
	unwinder->is_on_other_stack |= cfi_row_has(row, TRAIT_SWITCHES_STACK);
	if (row->keeps_frame_pointer && join_callchain(unwinder, row))
		return step_along_callchain(unwinder, row);
	if (unwinder->passed_entry)
		return UNWIND_WHOLE;
	if (unwinder->is_on_other_stack)
		return UNWIND_OTHER_STACK;
	return row->kind == ROW_CFI ? UNWIND_COPY_ENDED : UNWIND_NO_RULE;
}

/* The return address is 0, which may only stand for a word that could not be read. */
static enum unwind_step end_at_hole(const struct unwinder *unwinder)
{
	return unwinder->passed_entry ? UNWIND_WHOLE : UNWIND_COPY_ENDED;
}

static enum unwind_step step_by_frame_pointer(struct unwinder *unwinder, const struct cfi_row *row)
{
	struct thread_state *state = &unwinder->state;
	const struct cpu *cpu = state->cpu;
	uint64_t frame;
	if (!registers_get(&state->registers, cpu->frame_pointer, &frame))
		return unwinder->is_snapshot ? UNWIND_NO_REGISTER : UNWIND_NO_RULE;
	if (frame < state->registers.values[cpu->stack_pointer] || frame % cpu->word_size)
		return UNWIND_NO_RULE;

	uint64_t next_frame;
	uint64_t address;
	if (!state_read(state, frame, &next_frame) ||
	    !state_read(state, frame + cpu->word_size, &address))
		return step_beyond_dump(unwinder, row);

	unwinder->is_beside_chain = false;
	state->registers.known = 0;
	registers_set(&state->registers, cpu->frame_pointer, next_frame);
	registers_set(&state->registers, cpu->stack_pointer, frame + 2 * (uint64_t)cpu->word_size);
	registers_set(&state->registers, cpu->program_counter, address);
	if (cpu->has_movable_frame_record) /* then the value is only a lower bound */
		state->registers.known &= ~REGISTER_BIT(cpu->stack_pointer);
	if (address)
		return enter_frame(unwinder, address, true);
	return unwinder->stack_has_holes ? end_at_hole(unwinder) : UNWIND_NO_RULE;
}

/* This consumes nothing of the callchain. The stack pointer becomes a lower bound. */
static enum unwind_step step_by_link_register(struct unwinder *unwinder)
{
	struct thread_state *state = &unwinder->state;
	uint64_t address;
	if (!registers_get(&state->registers, state->cpu->link_register, &address))
		return UNWIND_NO_RULE;

	state->registers.known &= REGISTER_BIT(state->cpu->frame_pointer);
	return enter_frame(unwinder, address, true);
}

/*
 * If only a lower bound of the stack pointer is known, and the row needs its value, derives it from
 * where the frame pointer lies in this frame.
 */
static bool recover_stack_pointer(struct thread_state *state, const struct cfi_row *row)
{
	const struct cpu *cpu = state->cpu;
	if (state->registers.known & REGISTER_BIT(cpu->stack_pointer) ||
	    row->cfa.kind != RULE_REGISTER || row->cfa.source != cpu->stack_pointer)
		return true;

	struct register_rule saved_fp = cfi_row_rule(row, cpu->frame_pointer);
	uint64_t fp;
	if (!row->keeps_frame_pointer || saved_fp.kind != RULE_OFFSET ||
	    !registers_get(&state->registers, cpu->frame_pointer, &fp))
		return false;

	uint64_t sp = fp - (uint64_t)((int64_t)row->cfa.offset + saved_fp.offset);
	if (sp < state->registers.values[cpu->stack_pointer])
		return false;
	registers_set(&state->registers, cpu->stack_pointer, sp);
	return true;
}

static enum outcome read_saved(const struct thread_state *state, uint8_t target, uint64_t address,
			       uint64_t *value)
{
	if (state_read(state, address, value))
		return OUTCOME_KNOWN;

	/*
	 * In an epilogue, compilers do not update the rule of a register that was popped. Its slot
	 * is then below the stack pointer, and the register already holds the caller's value.
	 */
	enum outcome outcome = state_explain_miss(state, address);
	if (outcome == OUTCOME_IN_RED_ZONE && target != state->cpu->program_counter &&
	    registers_get(&state->registers, target, value))
		return OUTCOME_KNOWN;
	return outcome;
}

static inline enum outcome apply_rule(const struct thread_state *state, const struct cfi_row *row,
				      struct register_rule rule, uint64_t cfa, uint64_t *value)
{
	uint64_t offset = (uint64_t)(int64_t)rule.offset;

	switch (rule.kind) {
	case RULE_OFFSET:
		return read_saved(state, rule.target, state_wrap(state, cfa + offset), value);
	case RULE_VAL_OFFSET:
		*value = state_wrap(state, cfa + offset);
		return OUTCOME_KNOWN;
	case RULE_REGISTER:
		if (!registers_get(&state->registers, rule.source, value))
			return OUTCOME_NO_REGISTER;
		*value = state_wrap(state, *value + offset);
		return OUTCOME_KNOWN;
	case RULE_EXPRESSION:
	case RULE_VAL_EXPRESSION: {
		struct expression expression = { row->operations + offset, rule.length };
		enum outcome outcome = expression_evaluate(expression, state, cfa, value);
		if (outcome != OUTCOME_KNOWN || rule.kind == RULE_VAL_EXPRESSION)
			return outcome;
		return read_saved(state, rule.target, *value, value);
	}
	default:
		return OUTCOME_INVALID;
	}
}

/* Leaves the registers as they were unless the caller's program counter can be found. */
static enum outcome restore_registers(struct thread_state *state, const struct cfi_row *row)
{
	const struct cpu *cpu = state->cpu;
	uint64_t cfa;
	enum outcome outcome = apply_rule(state, row, row->cfa, 0, &cfa);
	if (outcome != OUTCOME_KNOWN)
		return outcome;

	uint64_t values[REGISTER_COUNT];
	uint64_t found = 0;
	for (size_t i = 0; i < row->rule_count; i++) {
		struct register_rule rule = row->rules[i];
		outcome = apply_rule(state, row, rule, cfa, &values[rule.target]);
		if (outcome == OUTCOME_KNOWN)
			found |= REGISTER_BIT(rule.target);
		else if (rule.target == cpu->program_counter)
			return outcome;
	}
	if (!(found >> cpu->program_counter & 1))
		return OUTCOME_INVALID;

	state->registers.known &= row->same_value_mask;
	registers_set(&state->registers, cpu->stack_pointer, cfa);
	for (; found; found &= found - 1) {
		uint8_t number = (uint8_t)__builtin_ctzll(found);
		registers_set(&state->registers, number, values[number]);
	}
	return OUTCOME_KNOWN;
}

/* With a constant `word_size`, this is a load and a store for each register. */
static inline void load_saved(struct registers *registers, const struct cfi_row *row,
			      const uint8_t *top, size_t word_size)
{
	const struct register_rule *end = row->rules + row->rule_count;

	for (const struct register_rule *rule = row->rules; rule < end; rule++) {
		struct cursor word = cursor_over(top + rule->offset, word_size);
		registers->values[rule->target] =
			word_size == sizeof(uint32_t) ? cursor_u32(&word) : cursor_u64(&word);
	}
}

/* The fast path: one bounds check serves all of a frame's saved registers. */
static bool restore_fast(struct thread_state *state, const struct cfi_row *row)
{
	struct registers *registers = &state->registers;
	uint64_t cfa;
	if (!row->fast_path_bytes || !registers_get(registers, row->cfa.source, &cfa))
		return false;

	cfa += (uint64_t)(int64_t)row->cfa.offset;
	uint64_t depth = cfa - state->stack.start.value;
	if (depth > state->stack.bytes.left || depth < row->fast_path_bytes)
		return false;

	const uint8_t *top = state->stack.bytes.at + depth;
	if (state->cpu->word_size == sizeof(uint32_t))
		load_saved(registers, row, top, sizeof(uint32_t));
	else
		load_saved(registers, row, top, sizeof(uint64_t));
	registers->known = (registers->known & row->same_value_mask) | row->saved_mask;
	registers_set(registers, state->cpu->stack_pointer, cfa);
	return true;
}

/*
 * Coroutine libraries end a stack with a return address of 0. But a stack is full of zeroes, and a
 * wrong rule finds one easily: hand-written code such as LuaJIT's lj_vm_mod pushes words that its
 * CFI does not count. So a zero ends the stack only past an entry function, or in a caller's frame
 * (where CFI is rarely wrong) whose CFA is aligned as the ABI requires for a call.
 */
static bool zero_marks_end(const struct unwinder *unwinder, const struct cfi_row *row, uint64_t cfa)
{
	bool is_aligned = cfa % unwinder->state.cpu->call_alignment == 0;
	return !row->is_signal_frame &&
	       (unwinder->passed_entry || (unwinder->is_caller && is_aligned));
}

static enum unwind_step step_by_cfi(struct unwinder *unwinder, const struct cfi_row *row)
{
	const struct cpu *cpu = unwinder->state.cpu;
	const uint64_t *values = unwinder->state.registers.values;
	uint64_t old_sp = values[cpu->stack_pointer];

	enum outcome outcome = OUTCOME_KNOWN;
	if (!restore_fast(&unwinder->state, row)) {
		if (!recover_stack_pointer(&unwinder->state, row))
			return unwinder->passed_entry ? UNWIND_WHOLE : UNWIND_NO_RULE;
		outcome = restore_registers(&unwinder->state, row);
	}
	if (outcome == OUTCOME_OUTSIDE_COPY)
		return step_beyond_dump(unwinder, row);
	if (outcome == OUTCOME_NO_REGISTER && unwinder->is_snapshot)
		return UNWIND_NO_REGISTER;
	if (outcome != OUTCOME_KNOWN)
		return outcome == OUTCOME_IN_RED_ZONE ? UNWIND_RED_ZONE : UNWIND_BAD_RULE;

	/*
	 * The stack pointer must rise, with two exceptions: the caller may be on another stack, and
	 * a leaf such as vfork() may keep its return address in a register.
	 */
	uint64_t top = values[cpu->stack_pointer];
	if (top < old_sp || (top == old_sp && unwinder->is_caller)) {
		if (!row->is_signal_frame && !cfi_row_has(row, TRAIT_SWITCHES_STACK))
			return UNWIND_BAD_RULE;
		unwinder->has_descended = true;
	}
	if (row->is_signal_frame)
		unwinder->is_on_other_stack |= top - old_sp > MAX_SIGNAL_FRAME_BYTES;

	if (!(values[cpu->program_counter] & ~unwinder->signature_mask)) {
		if (unwinder->stack_has_holes)
			return end_at_hole(unwinder);
		return zero_marks_end(unwinder, row, top) ? UNWIND_WHOLE : UNWIND_BAD_RULE;
	}
	if (unwinder->is_beside_chain)
		follow_hidden_record(unwinder, row);
	return enter_frame(unwinder, values[cpu->program_counter],
			   !row->is_signal_frame && !cfi_row_has(row, TRAIT_INTERRUPTS_CALLER));
}

/* If many frames lie above an entry function, it was an ordinary function of the same name. */
static void track_entry(struct unwinder *unwinder, const struct cfi_row *row)
{
	if (row->is_entry_function) {
		unwinder->passed_entry = true;
		unwinder->frames_past_entry = 0;
	} else if (unwinder->passed_entry) {
		unwinder->passed_entry = ++unwinder->frames_past_entry <= MAX_STARTUP_FRAMES;
	}
}

enum unwind_step unwinder_step(struct unwinder *unwinder, const struct cfi_row *row)
{
	track_entry(unwinder, row);
	if (row->kind == ROW_OUTERMOST || row->is_fiber_entry)
		return UNWIND_WHOLE;
	if (row->kind == ROW_JIT_CANNOT_UNWIND)
		return UNWIND_JIT_CANNOT_UNWIND;
	if (cfi_row_has(row, TRAIT_LOSES_CALLER))
		return unwinder->passed_entry ? UNWIND_WHOLE : UNWIND_OTHER_STACK;
	if (row->kind == ROW_LINK_REGISTER)
		return step_by_link_register(unwinder);
	if (unwinder->is_on_chain)
		return step_along_callchain(unwinder, row);
	if (row->kind == ROW_CFI)
		return step_by_cfi(unwinder, row);
	return row->kind == ROW_NONE ? UNWIND_NO_RULE : step_by_frame_pointer(unwinder, row);
}

void unwinder_enter_caller(struct unwinder *unwinder, const struct registers *caller)
{
	unwinder->state.registers = *caller;
	unwinder->is_beside_chain = false;
	unwinder->passed_entry = false;
	enter_frame(unwinder, caller->values[unwinder->state.cpu->program_counter], true);
}

enum unwind_step unwinder_retry_step(struct unwinder *unwinder, const struct cfi_row *row,
				     uint64_t frame_pointer)
{
	registers_set(&unwinder->state.registers, unwinder->state.cpu->frame_pointer,
		      frame_pointer);

	/* The first attempt has counted this frame already. */
	if (unwinder->passed_entry && !row->is_entry_function)
		unwinder->frames_past_entry--;
	return unwinder_step(unwinder, row);
}

size_t unwinder_used_bytes(const struct unwinder *unwinder, const struct unwind_input *input,
			   uint64_t top)
{
	if (unwinder->is_on_chain || unwinder->has_descended)
		return input->stack.left;

	uint64_t height = top - state_sampled_sp(&unwinder->state);
	return height < input->stack.left
		       ? MIN((size_t)height + input->bytes_below_sp, input->stack.left)
		       : input->stack.left;
}
