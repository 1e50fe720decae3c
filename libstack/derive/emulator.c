// SPDX-License-Identifier: GPL-3.0-or-later

#include "libstack/derive/emulator.h"

enum {
	MAX_ATTEMPTS = 4,
	MAX_BYTES_BELOW_SP = 256, /* a store that is lower is a stack probe, and is never read */
};

/* The conditional branches that are taken when they are next met. */
struct branches {
	size_t count;
	uint64_t addresses[EMULATOR_MAX_BRANCHES];
};

void emulator_init(struct emulator *emulator, const struct thread_state *state)
{
	emulator->start = state;
	emulator->registers = state->registers;
	emulator->fp_change = FP_UNCHANGED;
	emulator->store_count = 0;
}

static size_t find_store(const struct emulator *emulator, uint64_t address)
{
	size_t index = 0;
	while (index < emulator->store_count && emulator->stores[index].address != address)
		index++;
	return index;
}

bool emulator_read(const struct emulator *emulator, uint64_t address, uint64_t *value)
{
	size_t index = find_store(emulator, address);
	if (index == emulator->store_count)
		return state_read(emulator->start, address, value);
	*value = emulator->stores[index].value;
	return emulator->stores[index].is_known;
}

/* Fails if there is no room to note it. Stores outside the stack are ignored. */
static bool store(struct emulator *emulator, uint64_t address, uint8_t reg)
{
	const struct thread_state *start = emulator->start;
	uint64_t sp = emulator->registers.values[start->cpu->stack_pointer];
	if (address < sp - MAX_BYTES_BELOW_SP ||
	    address >= start->stack.start.value + start->stack.bytes.left)
		return true;

	size_t index = find_store(emulator, address);
	if (index == EMULATOR_MAX_STORES)
		return false;

	struct emulated_store *slot = &emulator->stores[index];
	*slot = (struct emulated_store){ .address = address };
	slot->is_known = registers_get(&emulator->registers, reg, &slot->value);
	emulator->store_count = MAX(emulator->store_count, index + 1);
	return true;
}

static void note_fp_change(struct emulator *emulator, struct effect effect)
{
	const struct cpu *cpu = emulator->start->cpu;

	if (emulator->fp_change != FP_UNCHANGED || effect.reg != cpu->frame_pointer ||
	    effect.base != cpu->stack_pointer)
		return;
	if (effect.kind == EFFECT_SET || effect.kind == EFFECT_LOAD)
		emulator->fp_change = effect.kind == EFFECT_SET ? FP_SET : FP_RESTORED;
}

static bool apply(struct emulator *emulator, struct effect effect)
{
	struct registers *registers = &emulator->registers;
	uint64_t base = 0;
	bool is_known = effect.base == NO_REGISTER || registers_get(registers, effect.base, &base);
	uint64_t value = base + (uint64_t)(int64_t)effect.offset;

	note_fp_change(emulator, effect);
	if (effect.kind == EFFECT_STORE)
		return !is_known || store(emulator, value, effect.reg);
	if (effect.kind == EFFECT_LOAD) {
		is_known = is_known && emulator_read(emulator, value, &value);
	} else if (effect.kind != EFFECT_SET) {
		is_known = is_known && registers_get(registers, effect.reg, &value);
		value += effect.kind == EFFECT_ADD ? base : -base;
	}
	registers_set(registers, effect.reg, state_wrap(emulator->start, value));
	if (!is_known)
		registers->known &= ~REGISTER_BIT(effect.reg);
	return true;
}

static bool execute(struct emulator *emulator)
{
	const struct cpu *cpu = emulator->start->cpu;
	const struct instruction *instruction = &emulator->instruction;
	struct registers *registers = &emulator->registers;

	for (size_t i = 0; i < instruction->effect_count; i++) {
		if (!apply(emulator, instruction->effects[i]))
			return false;
	}
	if (instruction->stack_alignment)
		registers->values[cpu->stack_pointer] &= -(uint64_t)instruction->stack_alignment;
	else
		registers->known &= ~instruction->clobbered;
	if (instruction_is_call(instruction))
		registers->known &= cpu->callee_saved | REGISTER_BIT(cpu->stack_pointer);
	return true;
}

static bool takes_branch(struct branches *branches, uint64_t address)
{
	for (size_t i = 0; i < branches->count; i++) {
		if (branches->addresses[i] == address)
			return true;
	}
	if (branches->count < EMULATOR_MAX_BRANCHES)
		branches->addresses[branches->count++] = address;
	return false;
}

/* Follows one path, and adds the branches that it does not take to `branches`. */
static enum emulator_stop follow(struct emulator *emulator, const struct emulator_options *options,
				 struct code_reader *reader, struct branches *branches)
{
	const struct instruction *instruction = &emulator->instruction;
	struct elf_vaddr pc = { emulator->registers.values[options->source.cpu->program_counter] };

	for (size_t left = options->max_instructions; left; left--) {
		if (pc.value == options->goal.value)
			return STOP_AT_GOAL;
		if (!code_range_holds(options->function, pc) ||
		    !code_reader_decode(reader, pc, &emulator->instruction))
			return STOP_AT_DEAD_END;

		enum control_flow flow = instruction->flow;
		struct elf_vaddr next = { pc.value + instruction->size };
		bool stays = code_range_holds(options->function, instruction->target);
		if (flow == FLOW_RETURN)
			return STOP_AT_RETURN;
		if (flow == FLOW_EXTERNAL_JUMP || (flow == FLOW_JUMP && !stays))
			return STOP_AT_EXIT;
		if (flow == FLOW_INDIRECT_JUMP)
			return STOP_AT_INDIRECT_JUMP;
		if (instruction_is_call(instruction) && options->stops_at_call &&
		    options->stops_at_call(options->source.context, next))
			return STOP_AT_CALL;
		if (flow == FLOW_TRAP || !execute(emulator))
			return STOP_AT_DEAD_END;

		bool jumps = flow == FLOW_JUMP ||
			     (flow == FLOW_BRANCH && stays && takes_branch(branches, pc.value));
		pc = jumps ? instruction->target : next;
	}
	return STOP_AT_LIMIT;
}

enum emulator_stop emulator_run(struct emulator *emulator, const struct emulator_options *options)
{
	struct code_reader reader;
	struct branches branches;

	code_reader_init(&reader, options->source);
	branches.count = 0;
	for (size_t attempt = 1;; attempt++) {
		size_t forced = branches.count;
		emulator_init(emulator, emulator->start);

		enum emulator_stop stop = follow(emulator, options, &reader, &branches);
		bool is_unwanted =
			stop == STOP_AT_DEAD_END || (stop == STOP_AT_EXIT && options->avoids_exits);
		if (!is_unwanted || branches.count == forced || attempt == MAX_ATTEMPTS)
			return stop;

		/* The next path differs from this one at its last branch. */
		branches.addresses[forced] = branches.addresses[branches.count - 1];
		branches.count = forced + 1;
	}
}
