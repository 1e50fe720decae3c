// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/derive/symbolic.h"

struct value value_add(struct value value, int64_t offset)
{
	int32_t *last = &value.offsets[value.loads];
	if (!value_is_known(value) || __builtin_add_overflow(*last, offset, last))
		return value_of_root(ROOT_UNKNOWN);
	return value;
}

struct value value_load(struct value address)
{
	if (address.loads == VALUE_MAX_LOADS || address.root == ROOT_CONSTANT ||
	    !value_is_known(address))
		return value_of_root(ROOT_UNKNOWN);
	address.loads++;
	return address;
}

struct value value_address(struct value loaded)
{
	if (!loaded.loads || loaded.offsets[loaded.loads])
		return value_of_root(ROOT_UNKNOWN);
	loaded.loads--;
	return loaded;
}

bool value_subtract(struct value a, struct value b, int64_t *difference)
{
	if (a.root != b.root || a.loads != b.loads || !value_is_known(a))
		return false;
	for (size_t i = 0; i < a.loads; i++) {
		if (a.offsets[i] != b.offsets[i])
			return false;
	}
	*difference = (int64_t)a.offsets[a.loads] - b.offsets[a.loads];
	return true;
}

void symbolic_init(struct symbolic_state *state, const struct cpu *cpu)
{
	state->cpu = cpu;
	state->stored_registers = 0;
	state->slot_count = 0;
	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		state->registers[number] = value_of_root(number);
}

static size_t find_slot(const struct symbolic_state *state, struct value address)
{
	size_t index = 0;
	while (index < state->slot_count && !value_equals(state->slots[index].address, address))
		index++;
	return index;
}

static void remove_slot(struct symbolic_state *state, size_t index)
{
	if (index >= state->slot_count)
		return;
	state->slot_count--;
	memmove(&state->slots[index], &state->slots[index + 1],
		(state->slot_count - index) * sizeof(struct slot));
}

struct value symbolic_load(const struct symbolic_state *state, struct value address)
{
	size_t index = find_slot(state, address);
	if (index < state->slot_count)
		return state->slots[index].content;
	return address.root < REGISTER_COUNT ? value_load(address) : value_of_root(ROOT_UNKNOWN);
}

struct value symbolic_evaluate(const struct symbolic_state *state, struct value value)
{
	if (value.root >= REGISTER_COUNT)
		return value_of_root(ROOT_UNKNOWN);

	struct value result = value_add(state->registers[value.root], value.offsets[0]);
	for (size_t i = 1; i <= value.loads; i++)
		result = value_add(symbolic_load(state, result), value.offsets[i]);
	return result;
}

static bool may_be_on_stack(const struct cpu *cpu, struct value address)
{
	return value_is_offset_from(address, cpu->stack_pointer) ||
	       value_is_offset_from(address, cpu->frame_pointer) ||
	       value_is_offset_from(address, ROOT_MOVED_STACK) ||
	       value_is_offset_from(address, ROOT_EARLIER_STACK);
}

static void store(struct symbolic_state *state, struct value address, struct value content)
{
	if (content.root < REGISTER_COUNT && value_equals(content, value_of_root(content.root)))
		state->stored_registers |= REGISTER_BIT(content.root);
	if (!may_be_on_stack(state->cpu, address))
		return;

	size_t index = find_slot(state, address);
	if (index < state->slot_count)
		state->slots[index].content = content;
	else if (index < SYMBOLIC_MAX_SLOTS && content.root < ROOT_UNKNOWN)
		state->slots[state->slot_count++] = (struct slot){ address, content };
}

/* Gives each value that is based on `from` the root `to`. */
static void rename_root(struct symbolic_state *state, enum value_root from, enum value_root to)
{
	for (size_t number = 0; number < REGISTER_COUNT; number++) {
		if (state->registers[number].root == from)
			state->registers[number].root = (uint8_t)to;
	}
	for (size_t i = state->slot_count; i--;) {
		struct slot *slot = &state->slots[i];
		if (slot->content.root == from)
			slot->content.root = (uint8_t)to;
		if (slot->address.root == from)
			slot->address.root = (uint8_t)to;
		if (!value_is_known(slot->address))
			remove_slot(state, i);
	}
}

/* gcc may align the stack, set the frame pointer, and then make room for alloca(). */
static void forget_stack_pointer(struct symbolic_state *state)
{
	if (state->registers[state->cpu->frame_pointer].root == ROOT_MOVED_STACK) {
		rename_root(state, ROOT_EARLIER_STACK, ROOT_UNKNOWN);
		rename_root(state, ROOT_MOVED_STACK, ROOT_EARLIER_STACK);
	} else {
		rename_root(state, ROOT_MOVED_STACK, ROOT_UNKNOWN);
	}
	state->registers[state->cpu->stack_pointer] = value_of_root(ROOT_MOVED_STACK);
}

static void set_register(struct symbolic_state *state, uint8_t number, struct value value)
{
	if (number == state->cpu->stack_pointer && !value_is_known(value))
		forget_stack_pointer(state);
	else
		state->registers[number] = value;
}

void symbolic_clobber(struct symbolic_state *state, uint64_t registers)
{
	registers &= REGISTER_BIT(state->cpu->program_counter) - 1;
	for (; registers; registers &= registers - 1)
		set_register(state, (uint8_t)__builtin_ctzll(registers),
			     value_of_root(ROOT_UNKNOWN));
}

static void load(struct symbolic_state *state, uint8_t number, struct value address)
{
	struct value content = symbolic_load(state, address);

	/* Once a register is restored, this path may join one that never saved it. */
	if (value_equals(content, value_of_root(number)))
		remove_slot(state, find_slot(state, address));
	set_register(state, number, content);
}

static void apply_effect(struct symbolic_state *state, struct effect effect)
{
	struct value base = effect.base == NO_REGISTER ? value_of_root(ROOT_CONSTANT)
						       : state->registers[effect.base];
	struct value operand = value_add(base, effect.offset);
	struct value old = effect.reg == NO_REGISTER ? value_of_root(ROOT_UNKNOWN)
						     : state->registers[effect.reg];

	if (effect.kind == EFFECT_STORE) {
		store(state, operand, old);
	} else if (effect.kind == EFFECT_LOAD) {
		load(state, effect.reg, operand);
	} else if (effect.kind == EFFECT_SET) {
		set_register(state, effect.reg, operand);
	} else if (base.root == ROOT_CONSTANT) {
		int64_t amount = base.offsets[0];
		set_register(state, effect.reg,
			     value_add(old, effect.kind == EFFECT_ADD ? amount : -amount));
	} else {
		set_register(state, effect.reg, value_of_root(ROOT_UNKNOWN));
	}
}

static void execute_call(struct symbolic_state *state)
{
	const struct cpu *cpu = state->cpu;
	uint64_t clobbered = ~(cpu->callee_saved | REGISTER_BIT(cpu->stack_pointer));

	if (cpu->link_register != NO_REGISTER)
		clobbered |= REGISTER_BIT(cpu->link_register);
	symbolic_clobber(state, clobbered);

	for (size_t i = state->slot_count; i--;) {
		int64_t height;
		if (value_subtract(state->slots[i].address, symbolic_stack_pointer(state),
				   &height) &&
		    height < 0)
			remove_slot(state, i);
	}
}

void symbolic_execute(struct symbolic_state *state, const struct instruction *instruction)
{
	for (size_t i = 0; i < instruction->effect_count; i++)
		apply_effect(state, instruction->effects[i]);
	symbolic_clobber(state, instruction->clobbered);
	if (instruction_is_call(instruction))
		execute_call(state);
}
