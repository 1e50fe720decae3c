// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Until a prologue sets the frame pointer, and once an epilogue has restored it, the return address
 * is in the link register. The common shapes are:
 *
 *   V8, CPython   stp x29, x30, [sp, #-16]!; mov x29, sp ... mov sp, x29; ldp x29, x30, [sp], #16
 *   HotSpot       sub sp, sp, #n; stp x29, x30, [sp, #n-16]; add x29, sp, #n-16 ...
 *                 ldp x29, x30, [sp, #n-16]; add sp, sp, #n; a safepoint poll; ret
 */
#include "libstack/arch/aarch64_jit.h"

#include "libstack/arch/aarch64_decode.h"

enum {
	PROLOGUE_SEARCH_INSTRUCTIONS = 64, /* inline cache and deoptimization checks come first */
	EPILOGUE_MAX_INSTRUCTIONS = 16,
	STUB_MAX_INSTRUCTIONS = 64,
	FRAME_MAX_BYTES = 1 << 20,
};

#define NOT_FOUND SIZE_MAX

/* Data among the code, and anything past its end, reads as a trap. */
static struct instruction instruction_at(struct cursor code, size_t index)
{
	struct instruction instruction = { 0 };

	cursor_bytes(&code, (uint64_t)index * AARCH64_INSTRUCTION_BYTES);
	return aarch64_decode(code, (struct elf_vaddr){ 0 }, &instruction)
		       ? instruction
		       : (struct instruction){ .flow = FLOW_TRAP };
}

static bool falls_through(const struct instruction *instruction)
{
	return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_PADDING ||
	       instruction->flow == FLOW_BRANCH;
}

/* The effect that gives the register a new value, or NULL. */
static const struct effect *effect_on(const struct instruction *instruction, uint8_t number)
{
	for (size_t i = 0; i < instruction->effect_count; i++) {
		const struct effect *effect = &instruction->effects[i];
		if (effect->kind != EFFECT_STORE && effect->reg == number)
			return effect;
	}
	return NULL;
}

static bool writes(const struct instruction *instruction, uint8_t number)
{
	return instruction->clobbered & REGISTER_BIT(number) || effect_on(instruction, number);
}

static bool loads(const struct instruction *instruction, uint8_t number)
{
	const struct effect *effect = effect_on(instruction, number);
	return effect && effect->kind == EFFECT_LOAD;
}

/* Whether the instruction sets the register to the stack pointer plus *offset. */
static bool sets_from_sp(const struct instruction *instruction, uint8_t number, int32_t *offset)
{
	const struct effect *effect = effect_on(instruction, number);
	if (!effect || effect->kind != EFFECT_SET || effect->base != AARCH64_SP)
		return false;
	*offset = effect->offset;
	return true;
}

static struct frame_layout frameless(int64_t size)
{
	if (size < 0 || size > FRAME_MAX_BYTES)
		return (struct frame_layout){ .kind = LAYOUT_UNKNOWN };
	return (struct frame_layout){ .kind = LAYOUT_FRAMELESS, .size = (int32_t)size };
}

static size_t find_frame_pointer_setup(struct cursor code)
{
	for (size_t i = 0; i < PROLOGUE_SEARCH_INSTRUCTIONS; i++) {
		struct instruction instruction = instruction_at(code, i);
		int32_t offset;
		if (sets_from_sp(&instruction, AARCH64_FP, &offset))
			return i;
	}
	return NOT_FOUND;
}

/* Adds up what has been pushed on the straight path to `pc`. */
static struct frame_layout read_prologue(struct cursor code, size_t pc)
{
	int64_t size = 0;

	while (pc--) {
		struct instruction instruction = instruction_at(code, pc);
		int32_t change;
		if (instruction_is_call(&instruction) || writes(&instruction, AARCH64_LR))
			return (struct frame_layout){ .kind = LAYOUT_UNKNOWN };
		if (!falls_through(&instruction))
			break;
		if (sets_from_sp(&instruction, AARCH64_SP, &change))
			size -= change;
	}
	return frameless(size);
}

static bool has_restored_frame_record(struct cursor code, size_t pc)
{
	for (size_t back = 1; back <= MIN(pc, EPILOGUE_MAX_INSTRUCTIONS); back++) {
		struct instruction instruction = instruction_at(code, pc - back);
		if (!falls_through(&instruction))
			return false;
		if (writes(&instruction, AARCH64_FP) || writes(&instruction, AARCH64_LR))
			return loads(&instruction, AARCH64_FP) && loads(&instruction, AARCH64_LR);
	}
	return false;
}

/* Adds up what is still to be popped. */
static struct frame_layout read_epilogue(struct cursor code, size_t pc)
{
	int64_t size = 0;

	for (size_t i = pc; i < pc + EPILOGUE_MAX_INSTRUCTIONS; i++) {
		struct instruction instruction = instruction_at(code, i);
		int32_t change;
		if (!falls_through(&instruction))
			break;
		if (sets_from_sp(&instruction, AARCH64_SP, &change))
			size += change;
	}
	return frameless(MAX(size, 0));
}

static bool is_frameless_stub(struct cursor code)
{
	size_t count = code.left / AARCH64_INSTRUCTION_BYTES;
	if (count > STUB_MAX_INSTRUCTIONS)
		return false;

	for (size_t i = 0; i < count; i++) {
		struct instruction instruction = instruction_at(code, i);
		if (instruction_is_call(&instruction) || writes(&instruction, AARCH64_SP) ||
		    writes(&instruction, AARCH64_LR) || writes(&instruction, AARCH64_FP))
			return false;
	}
	return true;
}

struct frame_layout aarch64_read_jit_code(struct jit_view view)
{
	const struct frame_layout unknown = { .kind = LAYOUT_UNKNOWN };
	const struct frame_layout fp_based = { .kind = LAYOUT_FP_BASED };
	if (view.offset >= view.code.left)
		return unknown;

	size_t pc = (size_t)view.offset / AARCH64_INSTRUCTION_BYTES;
	if (!view.is_caller && has_restored_frame_record(view.code, pc))
		return read_epilogue(view.code, pc);

	size_t setup = find_frame_pointer_setup(view.code);
	if (setup != NOT_FOUND && pc > setup)
		return fp_based;
	if (!view.is_caller && (setup != NOT_FOUND || !pc))
		return read_prologue(view.code, pc);
	if (!view.is_caller && is_frameless_stub(view.code))
		return frameless(0);
	return view.may_call_for_prologue ? fp_based : unknown;
}
