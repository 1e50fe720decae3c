// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/fiber_row.h"

enum {
	EXIT_MAX_BYTES = 1024, /* enough for abort(), which libcoro uses as its exit stub */
	ENTRY_MAX_BYTES = 64,  /* from the start of an entry stub to the end of its call */
	TRANSFER_MAX_BYTES = 4 /* the size of a return, or of a jump through a register */
};

/* Decodes a stretch of an image's code from its start. */
struct sweep {
	const struct cpu *cpu;
	struct elf_vaddr start;
	struct elf_vaddr next;
	struct cursor rest;
	bool ends_with_function;
	uint8_t bytes[EXIT_MAX_BYTES];
};

/* The sweep is empty if the code cannot be read. */
static void sweep_init(struct sweep *sweep, const struct image *image, const struct cpu *cpu,
		       struct elf_vaddr start, uint64_t size)
{
	sweep->cpu = cpu;
	sweep->start = sweep->next = start;
	sweep->ends_with_function = false;
	size = MIN(size, sizeof(sweep->bytes));

	/* Only a stub at the very end of its segment needs more than one attempt. */
	while (size && !image_read_code(image, start, sweep->bytes, (size_t)size))
		size /= 2;
	sweep->rest = cursor_over(sweep->bytes, (size_t)size);
}

/* Covers the rest of the function at `start`, or as much as fits if its size is not known. */
static void sweep_init_rest(struct sweep *sweep, const struct image *image, const struct cpu *cpu,
			    struct elf_vaddr start)
{
	struct image_function function;
	uint64_t size = image_find_function(image, start, &function)
				? function.start.value + function.size - start.value
				: UINT64_MAX;
	sweep_init(sweep, image, cpu, start, size);
	sweep->ends_with_function = sweep->rest.left == size;
}

/* Steps to the next instruction that is not a no-op. */
static bool sweep_next(struct sweep *sweep, struct instruction *instruction)
{
	do {
		*instruction = (struct instruction){ 0 };
		if (!sweep->rest.left || !sweep->cpu->decode(sweep->rest, sweep->next, instruction))
			return false;
		cursor_bytes(&sweep->rest, instruction->size);
		sweep->next.value += instruction->size;
	} while (instruction->flow == FLOW_PADDING);
	return true;
}

static bool sweep_covers(const struct sweep *sweep, struct elf_vaddr address)
{
	return address.value >= sweep->start.value &&
	       address.value < sweep->next.value + sweep->rest.left;
}

static bool is_direct_jump(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

static bool goes_anywhere(const struct instruction *instruction)
{
	return instruction->flow == FLOW_RETURN || instruction->flow == FLOW_INDIRECT_JUMP ||
	       instruction->flow == FLOW_EXTERNAL_JUMP;
}

/* Whether the instruction grows the stack, or stores into it. */
static bool builds_frame(const struct cpu *cpu, const struct instruction *instruction)
{
	for (size_t i = 0; i < instruction->effect_count; i++) {
		const struct effect *effect = &instruction->effects[i];
		if (effect->kind == EFFECT_STORE && effect->base == cpu->stack_pointer)
			return true;
		if (effect->reg == cpu->stack_pointer && effect->base == cpu->stack_pointer &&
		    effect->offset < 0)
			return true;
	}
	return false;
}

/* Whether no path from the start of the sweep reaches a return, or leaves by a jump. */
static bool never_returns(struct sweep *sweep)
{
	struct elf_vaddr furthest_target = { 0 };
	struct instruction instruction;
	bool has_called = false;
	bool may_be_last = false;

	while (sweep_next(sweep, &instruction)) {
		/* Before any call, a system call may be sigreturn. */
		if (goes_anywhere(&instruction) ||
		    (instruction.flow == FLOW_SYSTEM_CALL && !has_called))
			return false;
		if (is_direct_jump(&instruction)) {
			if (!sweep_covers(sweep, instruction.target))
				return false;
			furthest_target.value =
				MAX(furthest_target.value, instruction.target.value);
		}

		bool ends_path = instruction.flow == FLOW_TRAP || instruction.flow == FLOW_JUMP;
		if (ends_path && furthest_target.value < sweep->next.value)
			return true;
		has_called |= instruction_is_call(&instruction);
		may_be_last = instruction_is_call(&instruction);
	}
	return may_be_last && sweep->ends_with_function && !sweep->rest.left;
}

/*
 * On arrival by a return, the link register holds the stub's own address. Code that goes on to call
 * or jump, without touching memory or that register, has no other address to return to.
 */
static bool leaves_without_link(struct sweep *sweep)
{
	const uint8_t link = sweep->cpu->link_register;

	for (struct instruction instruction; sweep_next(sweep, &instruction);) {
		if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_BRANCH)
			return instruction.flow == FLOW_JUMP || instruction.flow == FLOW_CALL;
		if (instruction.clobbered & REGISTER_BIT(link))
			return false;
		for (size_t i = 0; i < instruction.effect_count; i++) {
			const struct effect *effect = &instruction.effects[i];
			if (effect->kind != EFFECT_SET || effect->reg == link)
				return false;
		}
	}
	return false;
}

static bool starts_function(const struct image *image, struct elf_vaddr address)
{
	struct image_function function;
	return image_find_function(image, address, &function) &&
	       function.start.value == address.value;
}

/* Whether execution cannot fall into `address`, as at a label after the end of makecontext(). */
static bool follows_transfer(const struct image *image, const struct cpu *cpu,
			     struct elf_vaddr address)
{
	for (uint64_t size = cpu->instruction_alignment; size <= TRANSFER_MAX_BYTES;
	     size += cpu->instruction_alignment) {
		struct sweep sweep;
		struct instruction instruction;
		sweep_init(&sweep, image, cpu, (struct elf_vaddr){ address.value - size }, size);
		if (sweep_next(&sweep, &instruction) && instruction.size == size &&
		    (instruction.flow == FLOW_RETURN || instruction.flow == FLOW_INDIRECT_JUMP))
			return true;
	}
	return false;
}

static bool is_exit_stub(const struct image *image, const struct cpu *cpu, struct elf_vaddr address)
{
	bool is_function = starts_function(image, address);
	if (!is_function && !follows_transfer(image, cpu, address))
		return false;

	struct sweep sweep;
	struct instruction first;
	sweep_init_rest(&sweep, image, cpu, address);
	if (!sweep_next(&sweep, &first))
		return false;

	/* With NDEBUG, libco's stub is an empty function, which cannot know of a real caller. */
	if (first.flow == FLOW_RETURN)
		return is_function;

	/* libaco's ends with a return, but begins by aligning the stack pointer with no copy. */
	if (first.clobbered & REGISTER_BIT(cpu->stack_pointer))
		return true;

	sweep_init_rest(&sweep, image, cpu, address);
	if (cpu->link_register != NO_REGISTER && leaves_without_link(&sweep))
		return true;
	sweep_init_rest(&sweep, image, cpu, address);
	return never_returns(&sweep);
}

/*
 * A function that was itself called must build a frame before it calls through a pointer, to align
 * the stack or to save the link register.
 */
static bool is_entry_stub(const struct image *image, const struct cpu *cpu, struct elf_vaddr call)
{
	struct image_function function;
	if (!image_find_function(image, call, &function) ||
	    call.value - function.start.value >= ENTRY_MAX_BYTES)
		return false;

	struct sweep sweep;
	struct instruction instruction;
	sweep_init_rest(&sweep, image, cpu, function.start);
	do {
		if (!sweep_next(&sweep, &instruction) || builds_frame(cpu, &instruction))
			return false;
	} while (instruction.flow == FLOW_NEXT);
	return instruction.flow == FLOW_INDIRECT_CALL && sweep.next.value == call.value + 1 &&
	       never_returns(&sweep);
}

void fiber_row_mark(const struct image *image, const struct cpu *cpu, struct elf_vaddr call,
		    struct cfi_row *row)
{
	if (!cpu || !cpu->decode)
		return;

	/*
	 * corosensei's stub poses as a signal frame, so that debuggers follow it to another stack.
	 */
	if (!row->follows_call || row->is_signal_frame)
		row->is_fiber_exit = is_exit_stub(image, cpu, (struct elf_vaddr){ call.value + 1 });
	else if (row->kind != ROW_OUTERMOST && (row->kind != ROW_CFI || row->is_derived))
		row->is_fiber_entry |= is_entry_stub(image, cpu, call);
}
