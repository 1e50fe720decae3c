// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * An interpreted frame hangs on the frame pointer, which in a leaf may still, or again, be the
 * caller's. Running the code onwards shows which, and completes a frame that is being built.
 */
#include "libstack/runtimes/hotspot/frames.h"
#include "libstack/runtimes/hotspot/methods.h"
#include "libstack/runtimes/hotspot/sites.h"

enum {
	MAX_CODELET_INSTRUCTIONS = 192,
	MAX_WORDS_PAST_LAST_SP = 2,
};

static uint64_t slot(uint64_t fp, int8_t offset)
{
	return fp + (uint64_t)(int64_t)offset;
}

/* Returns NULL if the frame's bytecode pointer shows that this is not its method. */
static struct java_line *find_line(const struct step *step, const struct emulator *at, uint64_t fp,
				   const struct java_method *method)
{
	const struct vm *vm = step->code.vm;
	const struct method_header *header = &method->header;
	bool is_jdk_8 = layout_has(&vm->layout, VM_CODE_HEAP);
	uint64_t address =
		slot(fp, is_jdk_8 ? vm->abi->bytecode_slot_in_jdk_8 : vm->abi->bytecode_slot);
	uint64_t pointer;

	if (!header->code_size)
		return method->lines; /* a native method */

	/* The frame has the pointer of its last call, and the register has the current one. */
	if (registers_get(&step->state->registers, vm->abi->bytecode_pointer, &pointer) &&
	    pointer - header->bytecodes < header->code_size)
		return method_line(method, (uint32_t)(pointer - header->bytecodes));
	if (address < step->state->registers.values[vm->abi->cpu->stack_pointer] ||
	    !emulator_read(at, address, &pointer))
		return method_line(method, 0); /* the frame is being built */
	if (pointer - header->bytecodes < header->code_size)
		return method_line(method, (uint32_t)(pointer - header->bytecodes));

	/* JDK 8 turns the pointer into an index while it collects garbage. */
	return is_jdk_8 && pointer < header->code_size ? method_line(method, (uint32_t)pointer)
						       : NULL;
}

static bool may_have_lost_methods(const struct vm *vm, uint64_t time)
{
	return vm->library.memory->has_exited || vm->watch.polled_at < time ||
	       reclaim_methods_safe_since(&vm->watch) > time;
}

static void name_frame(const struct step *step, const struct emulator *at, uint64_t fp)
{
	struct vm *vm = step->code.vm;
	uint64_t address;

	if (!emulator_read(at, slot(fp, vm->abi->method_slot), &address))
		return;

	struct java_method *method = method_find_running(vm, address);
	struct java_line *line = method ? find_line(step, at, fp, method) : NULL;
	if (line) {
		method_note_run(method, step->query.time);
		step->result->frame = method_interpreted_frame(vm, method, line);
	} else if (may_have_lost_methods(vm, step->query.time)) {
		step->result->frame =
			site_describe(vm, step->code.blob, step->query, FRAME_FUNCTION_GONE);
	}
}

static void step_by_frame(const struct step *step, const struct emulator *at)
{
	const struct cpu *cpu = step->state->cpu;
	struct caller caller = { 0 };
	uint64_t fp;

	if (!registers_get(&at->registers, cpu->frame_pointer, &fp)) {
		step->result->outcome = STEP_NO_REGISTER;
		return;
	}
	if (fp < at->registers.values[cpu->stack_pointer] || fp % VM_WORD)
		return;
	name_frame(step, at, fp);
	caller.has_fp = emulator_read(at, fp, &caller.fp);
	if (step_read(step, at, fp + VM_WORD, &caller.pc) &&
	    step_read(step, at, slot(fp, step->code.vm->abi->sender_sp_slot), &caller.sp))
		(void)!step_try_caller(step, caller);
}

/*
 * Between two frames, as when an exception passes, the frame pointer can be that of an older
 * interpreted frame. That one is in a call, so it has noted a stack pointer far from the present
 * one.
 */
static bool is_older_frame(const struct step *step, const struct emulator *at)
{
	const struct cpu *cpu = step->state->cpu;
	uint64_t fp = at->registers.values[cpu->frame_pointer];
	uint64_t last_sp;

	if (!emulator_read(at, slot(fp, step->code.vm->abi->last_sp_slot), &last_sp) || !last_sp)
		return false;
	if ((int64_t)last_sp < 0)
		last_sp = fp + last_sp * VM_WORD; /* recent versions count words from the frame */
	return last_sp > at->registers.values[cpu->stack_pointer] +
				 MAX_WORDS_PAST_LAST_SP * (uint64_t)VM_WORD;
}

/* The frame is gone, or there never was one, and the return address is in a register. */
static bool try_jump_to_caller(const struct step *step, const struct emulator *at)
{
	const struct cpu *cpu = step->state->cpu;
	struct caller caller = { 0 };

	caller.has_fp = registers_get(&at->registers, cpu->frame_pointer, &caller.fp);
	return registers_get(&at->registers, at->instruction.jump_register, &caller.pc) &&
	       registers_get(&at->registers, cpu->stack_pointer, &caller.sp) &&
	       step_try_caller(step, caller);
}

/* The interpreter makes calls only while it has a whole frame. */
static bool is_any_call(const void *context, struct elf_vaddr return_address)
{
	(void)context;
	(void)return_address;
	return true;
}

static void step_over_leaf(const struct step *step, const struct emulator *now)
{
	struct emulator later;
	enum emulator_stop stop = step_emulate(
		step, &later,
		(struct emulator_options){ .max_instructions = MAX_CODELET_INSTRUCTIONS,
					   .stops_at_call = is_any_call,
					   .avoids_exits = true });

	if (later.fp_change == FP_RESTORED) {
		step_by_frame(step, now);
		return;
	}
	if (stop == STOP_AT_INDIRECT_JUMP && later.fp_change == FP_UNCHANGED &&
	    later.instruction.jump_register != NO_REGISTER && try_jump_to_caller(step, &later))
		return;
	if (stop != STOP_AT_EXIT && stop != STOP_AT_DEAD_END && !is_older_frame(step, &later))
		step_by_frame(step, &later);
}

void step_over_interpreter(const struct step *step)
{
	const struct registers *registers = &step->state->registers;
	struct emulator now;

	/* No step out of Java code restores this register, so the callee was native code. */
	bool is_innermost = registers->known & REGISTER_BIT(step->code.vm->abi->bytecode_pointer);

	emulator_init(&now, step->state);
	if (!step->query.is_caller)
		step_over_leaf(step, &now);
	else if (!is_innermost || !is_older_frame(step, &now))
		step_by_frame(step, &now);
}
