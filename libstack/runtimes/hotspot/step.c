// SPDX-License-Identifier: GPL-3.0-or-later

#include "libstack/runtimes/hotspot/step.h"

enum emulator_stop step_emulate(const struct step *step, struct emulator *emulator,
				struct emulator_options options)
{
	const struct blob_header *header = &step->code.blob->header;

	options.source = blob_code_source(&step->code);
	options.function = (struct code_range){ { header->code_start },
						header->code_end - header->code_start };
	emulator_init(emulator, step->state);
	return emulator_run(emulator, &options);
}

bool step_read(const struct step *step, const struct emulator *at, uint64_t address,
	       uint64_t *value)
{
	const struct stack_copy *stack = &step->state->stack;

	if (emulator_read(at, address, value))
		return true;

	/* A value that is far beyond the dump is more likely to be no stack address at all. */
	if (address + VM_WORD - (stack->start.value + stack->bytes.left) <= MIB &&
	    step->result->outcome == STEP_FAILED)
		step->result->outcome = STEP_OUTSIDE_COPY;
	return false;
}

static bool accept(const struct step *step, struct caller caller)
{
	const struct cpu *cpu = step->state->cpu;
	struct registers *registers = &step->result->caller;

	registers->known = 0;
	registers_set(registers, cpu->program_counter, caller.pc);
	registers_set(registers, cpu->stack_pointer, caller.sp);
	if (caller.has_fp)
		registers_set(registers, cpu->frame_pointer, caller.fp);
	step->result->outcome = STEP_FOUND_CALLER;
	return true;
}

static bool follows_call(const struct step *step, struct blob *blob, uint64_t pc)
{
	const struct blob_code code = { step->code.vm, blob };
	return code_follows_call(blob_code_source(&code), (struct elf_vaddr){ pc });
}

/* Deoptimization redirects a frame's return address, and keeps the real one in the frame. */
static bool try_nmethod(const struct step *step, struct blob *blob, struct caller caller)
{
	const struct blob_header *header = &blob->header;

	if (caller.pc == header->deopt_handlers[0] || caller.pc == header->deopt_handlers[1]) {
		if (!state_read(step->state, caller.sp + header->original_pc_offset, &caller.pc))
			return false;
	}

	/* A call of a leaf routine is no safepoint, and a poll is no call. */
	return (blob_exact_pc(blob, caller.pc) || follows_call(step, blob, caller.pc)) &&
	       accept(step, caller);
}

bool step_try_caller(const struct step *step, struct caller caller)
{
	struct vm *vm = step->code.vm;
	const struct blob *callee = step->code.blob;
	uint64_t sp = step->state->registers.values[step->state->cpu->stack_pointer];

	/* A leaf may have popped its return address into a register. */
	if (caller.sp < sp + step->query.is_caller || caller.sp % VM_WORD)
		return false;
	if (!vm_find_heap(vm, caller.pc - 1))
		return caller.may_be_native && caller.pc && accept(step, caller);

	/* If the caller's code is gone, the walk says so, unless a better caller turns up. */
	struct blob *blob = blob_find(vm, caller.pc - 1, step->query.time);
	if (!blob) {
		if (step->result->outcome != STEP_FOUND_CALLER)
			accept(step, caller);
		return false;
	}
	if (blob_is_nmethod(blob))
		return try_nmethod(step, blob, caller);

	/* The frames that the deoptimizer has pushed hold stale words until it fills them in. */
	if (callee->kind == BLOB_DEOPTIMIZER)
		return false;

	/* The interpreter calls Java code by pushing a return address and jumping. */
	if (blob->kind == BLOB_INTERPRETER || caller.pc == vm->call_stub_return)
		return (!caller.has_fp || (caller.fp > caller.sp && caller.fp % VM_WORD == 0)) &&
		       accept(step, caller);
	if (blob->kind == BLOB_STUB_ROUTINES && vm_is_return_barrier(vm, caller.pc)) {
		if (caller.has_fp && caller.fp > caller.sp)
			return accept(step, caller);
		step->result->outcome = STEP_CALLERS_IN_HEAP;
		return true;
	}
	return follows_call(step, blob, caller.pc) && accept(step, caller);
}
