// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * At a safepoint, a frame has its blob's fixed size. Anywhere else, it may be half built, half
 * removed, or have temporary words on top. So the code is run onwards to a point where its state is
 * known: the end of the prologue, a call, or a return.
 */
#include "libstack/runtimes/hotspot/frames.h"

enum {
	METHOD_RUN = 48, /* instructions: more than any prologue or epilogue of a method */
	STUB_RUN = 256,
	LONG_STUB_RUN = 8192, /* for unrolled ciphers and hashes that keep no frame pointer */
};

/* Whether a return from this code can lead out of the code cache. */
static bool may_have_native_caller(const struct blob *blob)
{
	return blob->kind == BLOB_STUB_ROUTINES || blob->kind == BLOB_UPCALL ||
	       (blob->kind == BLOB_OTHER && !blob->header.frame_size);
}

/* The caller's frame pointer and the return address lie just below `sp`. */
static bool try_frame_record(const struct step *step, const struct emulator *at, uint64_t sp)
{
	struct caller caller = { .sp = sp,
				 .may_be_native = may_have_native_caller(step->code.blob) };

	caller.has_fp = emulator_read(at, sp - 2 * (uint64_t)VM_WORD, &caller.fp);
	return step_read(step, at, sp - VM_WORD, &caller.pc) && step_try_caller(step, caller);
}

static bool try_fixed_size(const struct step *step, const struct emulator *at)
{
	uint64_t size = step->code.blob->header.frame_size;
	uint64_t sp;

	return size && registers_get(&at->registers, step->state->cpu->stack_pointer, &sp) &&
	       try_frame_record(step, at, sp + size);
}

static bool try_frame_pointer(const struct step *step, const struct emulator *at)
{
	uint64_t fp;

	if (registers_get(&at->registers, step->state->cpu->frame_pointer, &fp))
		return try_frame_record(step, at, fp + 2 * (uint64_t)VM_WORD);
	if (step->result->outcome == STEP_FAILED)
		step->result->outcome = STEP_NO_REGISTER;
	return false;
}

/* The return address is on top of the stack. Before a jump, that is only likely. */
static bool try_return(const struct step *step, const struct emulator *at, enum emulator_stop stop)
{
	const struct cpu *cpu = step->state->cpu;
	struct caller caller = { .may_be_native = stop == STOP_AT_RETURN &&
						  may_have_native_caller(step->code.blob) };

	caller.has_fp = registers_get(&at->registers, cpu->frame_pointer, &caller.fp);
	if (!registers_get(&at->registers, cpu->stack_pointer, &caller.sp) ||
	    !step_read(step, at, caller.sp, &caller.pc))
		return false;
	caller.sp += VM_WORD;
	return step_try_caller(step, caller);
}

/* Other calls, of leaf routines, may have their arguments pushed. */
static bool is_safepoint(const void *context, struct elf_vaddr return_address)
{
	const struct blob_code *code = context;
	return blob_exact_pc(code->blob, return_address.value);
}

static uint64_t stack_pointer(const struct emulator *at)
{
	return at->registers.values[at->start->cpu->stack_pointer];
}

/*
 * A run that ends at its limit may be in the middle of an epilogue, or between a push and its pop.
 * So if the stack pointer has moved, the run is extended until it stays where it is.
 */
static enum emulator_stop run_method(const struct step *step, const struct emulator *now,
				     struct emulator *later, struct elf_vaddr goal)
{
	struct emulator_options options = { .max_instructions = METHOD_RUN,
					    .stops_at_call = is_safepoint,
					    .goal = goal };
	uint64_t sp = stack_pointer(now);

	for (; options.max_instructions <= STUB_RUN; options.max_instructions += METHOD_RUN) {
		enum emulator_stop stop = step_emulate(step, later, options);
		if (stop != STOP_AT_LIMIT || stack_pointer(later) == sp)
			return stop;
		sp = stack_pointer(later);
	}
	return STOP_AT_DEAD_END;
}

/* A method calls interpreted code through a stub at its own end, which is no frame of its own. */
static bool is_in_call_stub(const struct blob *blob, const struct emulator *now, uint64_t pc)
{
	uint64_t return_address;

	return pc >= blob->header.stubs &&
	       emulator_read(now, stack_pointer(now), &return_address) &&
	       blob_exact_pc(blob, return_address);
}

static bool step_over_method(const struct step *step, const struct emulator *now, uint64_t pc)
{
	const struct blob *blob = step->code.blob;
	const struct blob_header *header = &blob->header;
	bool is_in_prologue = pc < header->frame_complete && header->frame_complete < header->stubs;
	struct emulator later;

	if (step->query.is_caller && blob_exact_pc(blob, pc) && !blob->describes_all_code)
		return try_fixed_size(step, now);
	if (!step->query.is_caller && is_in_call_stub(blob, now, pc))
		return try_frame_record(step, now,
					stack_pointer(now) + VM_WORD + header->frame_size);

	const struct elf_vaddr goal = { is_in_prologue ? header->frame_complete : 0 };
	enum emulator_stop stop = run_method(step, now, &later, goal);
	if (stop == STOP_AT_RETURN)
		return try_return(step, &later, stop);
	if (stop == STOP_AT_GOAL || stop == STOP_AT_CALL || stop == STOP_AT_LIMIT)
		return try_fixed_size(step, &later);

	/* A jump out is a tail call, except in handlers of exceptions. A switch jumps within. */
	if (stop == STOP_AT_EXIT && try_return(step, &later, stop))
		return true;
	return !is_in_prologue && stack_pointer(&later) == stack_pointer(now) &&
	       try_fixed_size(step, now);
}

/* An adapter that enters the interpreter moves the return address, to make room for arguments. */
static bool try_adapter_exit(const struct step *step, const struct emulator *at)
{
	const struct cpu *cpu = step->state->cpu;
	struct vm *vm = step->code.vm;
	struct caller caller = { 0 };

	if (!step_read(step, at, stack_pointer(at), &caller.pc))
		return false;

	const struct blob *blob = blob_find(vm, caller.pc - 1, step->query.time);
	caller.has_fp = registers_get(&at->registers, cpu->frame_pointer, &caller.fp);
	if (blob && blob_is_nmethod(blob))
		return registers_get(&at->registers, vm->abi->sender_sp, &caller.sp) &&
		       step_try_caller(step, caller);

	/* The other callers are found by their frame pointer, so a lower bound is enough. */
	caller.sp = step->state->registers.values[cpu->stack_pointer] + VM_WORD;
	return step_try_caller(step, caller);
}

static bool try_running_to_exit(const struct step *step, size_t max_instructions)
{
	bool is_adapter = step->code.blob->kind == BLOB_ADAPTERS;
	struct emulator later;

	/*
	 * A stub with a frame of its own keeps it as it jumps to the one that forwards exceptions.
	 */
	const struct emulator_options options = { .max_instructions = max_instructions,
						  .avoids_exits =
							  step->code.blob->header.frame_size };
	enum emulator_stop stop = step_emulate(step, &later, options);

	if (stop == STOP_AT_RETURN || stop == STOP_AT_EXIT)
		return try_return(step, &later, stop);
	if (stop != STOP_AT_INDIRECT_JUMP)
		return false;
	if (is_adapter)
		return try_adapter_exit(step, &later);
	if (try_return(step, &later, stop))
		return true;

	/* A stub that passes on an exception pops the return address, and jumps to a handler. */
	later.registers.values[step->state->cpu->stack_pointer] -= VM_WORD;
	return try_return(step, &later, stop);
}

static bool step_over_stub(const struct step *step, const struct emulator *now, uint64_t pc)
{
	const struct blob *blob = step->code.blob;
	bool is_caller = step->query.is_caller;

	if (blob->kind == BLOB_DISPATCH)
		return try_return(step, now, STOP_AT_EXIT);
	if (pc == step->code.vm->call_stub_return || (is_caller && blob->kind == BLOB_UPCALL))
		return try_frame_pointer(step, now);

	/* A frame that returns to the barrier has the frame pointer of the continuation's entry. */
	if (is_caller && vm_is_return_barrier(step->code.vm, pc))
		return try_frame_pointer(step, now);
	if (is_caller && try_fixed_size(step, now))
		return true;
	if (blob->kind == BLOB_DEOPTIMIZER)
		return false;
	if (try_running_to_exit(step, STUB_RUN))
		return true;

	/*
	 * In these, the frame pointer may be the caller's, and would skip a frame.
	 */
	if (blob->header.frame_size || blob->kind == BLOB_ADAPTERS)
		return try_running_to_exit(step, LONG_STUB_RUN) ||
		       (pc == blob->header.code_start && try_return(step, now, STOP_AT_EXIT));
	return try_frame_pointer(step, now) || try_running_to_exit(step, LONG_STUB_RUN);
}

void step_over_compiled_code(const struct step *step)
{
	uint64_t pc = step->query.address.value + step->query.is_caller;
	struct emulator now;

	emulator_init(&now, step->state);
	if (step->code.blob->kind == BLOB_COMPILED)
		step_over_method(step, &now, pc);
	else
		step_over_stub(step, &now, pc);
}
