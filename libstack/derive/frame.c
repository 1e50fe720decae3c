// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/derive/frame.h"

/* How many bytes a call pushes. */
static int call_push_size(const struct cpu *cpu)
{
	return cpu->link_register == NO_REGISTER ? cpu->word_size : 0;
}

struct value frame_cfa_at_entry(const struct cpu *cpu)
{
	return value_add(value_of_root(cpu->stack_pointer), call_push_size(cpu));
}

static struct value return_address_at_entry(const struct cpu *cpu)
{
	return call_push_size(cpu) ? value_load(value_of_root(cpu->stack_pointer))
				   : value_of_root(cpu->link_register);
}

bool frame_is_empty(const struct derived_frame *frame, const struct cpu *cpu)
{
	return value_equals(frame->cfa, frame_cfa_at_entry(cpu)) &&
	       value_equals(frame->return_address, return_address_at_entry(cpu));
}

bool frame_has_record(const struct derived_frame *frame, const struct cpu *cpu)
{
	struct value saved_fp = value_address(frame->registers[cpu->frame_pointer]);
	return value_equals(value_load(value_add(saved_fp, cpu->word_size)), frame->return_address);
}

bool frame_uses_frame_pointer(const struct derived_frame *frame, const struct cpu *cpu)
{
	return value_equals(frame->registers[cpu->frame_pointer],
			    value_load(value_of_root(cpu->frame_pointer)));
}

/* Whether the value can be computed from a sample: the stack below its pointer is not live. */
static bool is_computable(struct value value, const struct cpu *cpu)
{
	return value.root < REGISTER_COUNT &&
	       (value.root != cpu->stack_pointer || value.offsets[0] >= 0);
}

/*
 * A store by way of the stack pointer and a load by way of another register may be of the same
 * word, and execution cannot tell. In a prologue, that word is then not yet written.
 */
static bool may_be_unwritten(struct value value, const struct cpu *cpu)
{
	return value.loads > (value.root == cpu->stack_pointer);
}

bool frame_from_return(const struct symbolic_state *state, struct derived_frame *frame)
{
	const struct cpu *cpu = state->cpu;
	struct value top = symbolic_stack_pointer(state);

	frame->return_address = call_push_size(cpu) ? symbolic_load(state, top)
						    : state->registers[cpu->link_register];

	/* Code that removes its arguments moves the return address up before it returns. */
	struct value slot = value_address(frame->return_address);
	if (call_push_size(cpu) && (value_is_offset_from(slot, cpu->stack_pointer) ||
				    value_is_offset_from(slot, cpu->frame_pointer)))
		top = slot;
	frame->cfa = value_add(top, call_push_size(cpu));

	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		struct value value = state->registers[number];
		bool is_suspect = state->stored_registers & REGISTER_BIT(number) &&
				  number != cpu->frame_pointer && may_be_unwritten(value, cpu);
		bool is_wanted = cpu->callee_saved & REGISTER_BIT(number);
		frame->registers[number] = is_wanted && is_computable(value, cpu) && !is_suspect
						   ? value
						   : value_of_root(ROOT_UNKNOWN);
	}
	if (may_be_unwritten(frame->cfa, cpu) && state->stored_registers & ~cpu->callee_saved)
		return false;
	return is_computable(frame->cfa, cpu) && is_computable(frame->return_address, cpu);
}

/* Expresses `value` by the present content of the register `number`, if they are related. */
static struct value relative_to(const struct symbolic_state *state, unsigned number,
				struct value value)
{
	int64_t offset;
	return value_subtract(value, state->registers[number], &offset)
		       ? value_add(value_of_root(number), offset)
		       : value_of_root(ROOT_UNKNOWN);
}

/* A register that merely happens to point into the stack on this path does not pass this test. */
static bool has_frame_pointer(const struct symbolic_state *state)
{
	const struct cpu *cpu = state->cpu;
	struct value record = state->registers[cpu->frame_pointer];

	if (!value_equals(symbolic_load(state, record), value_of_root(cpu->frame_pointer)))
		return false;

	/* gcc may align the stack first, and complete the record with a copy. */
	return record.root == ROOT_MOVED_STACK || record.root == ROOT_EARLIER_STACK ||
	       value_equals(symbolic_load(state, value_add(record, cpu->word_size)),
			    return_address_at_entry(cpu));
}

/* Expresses an address on the stack by the present registers. It is unknown if it is not live. */
static struct value locate(const struct symbolic_state *state, struct value address)
{
	const struct cpu *cpu = state->cpu;
	struct value by_sp = relative_to(state, cpu->stack_pointer, address);
	struct value by_fp = relative_to(state, cpu->frame_pointer, address);

	if (value_is_known(by_sp) && by_sp.offsets[0] < 0)
		return value_of_root(ROOT_UNKNOWN);
	return value_is_known(by_fp) && has_frame_pointer(state) ? by_fp : by_sp;
}

/* Code that aligns its stack pointer keeps the old one in a slot, or else in a register. */
static struct value find_cfa(const struct symbolic_state *state)
{
	struct value wanted = frame_cfa_at_entry(state->cpu);
	struct value cfa = locate(state, wanted);
	if (value_is_offset_from(symbolic_stack_pointer(state), wanted.root))
		return cfa;

	for (size_t i = 0; i < state->slot_count && !value_is_known(cfa); i++) {
		const struct slot *slot = &state->slots[i];
		int64_t offset;
		if (value_subtract(wanted, slot->content, &offset))
			cfa = value_add(value_load(locate(state, slot->address)), offset);
	}
	for (unsigned number = 0; number < REGISTER_COUNT && !value_is_known(cfa); number++)
		cfa = relative_to(state, number, wanted);
	return cfa;
}

static struct value locate_in_frame(const struct symbolic_state *state, struct value cfa,
				    struct value address)
{
	int64_t offset;
	if (value_is_offset_from(symbolic_stack_pointer(state), address.root) ||
	    !value_subtract(address, frame_cfa_at_entry(state->cpu), &offset))
		return locate(state, address);
	return value_add(cfa, offset);
}

/* A slot comes first, because another path to this instruction may have changed the register. */
static struct value find_saved(const struct symbolic_state *state, struct value cfa,
			       unsigned number)
{
	struct value initial = value_of_root(number);

	for (size_t i = 0; i < state->slot_count; i++) {
		if (!value_equals(state->slots[i].content, initial))
			continue;
		struct value address = locate_in_frame(state, cfa, state->slots[i].address);
		if (value_is_known(address))
			return value_load(address);

		/* The slot is in the red zone, which a sample does not include. */
		return value_of_root(ROOT_UNKNOWN);
	}
	return value_equals(state->registers[number], initial) ? initial
							       : value_of_root(ROOT_UNKNOWN);
}

static struct value find_return_address(const struct symbolic_state *state, struct value cfa)
{
	const struct cpu *cpu = state->cpu;
	struct value slot = value_of_root(cpu->stack_pointer);

	if (!call_push_size(cpu))
		return find_saved(state, cfa, cpu->link_register);
	if (!value_equals(symbolic_load(state, slot), return_address_at_entry(cpu)))
		return value_of_root(ROOT_UNKNOWN);
	return value_load(locate_in_frame(state, cfa, slot));
}

bool frame_from_entry(const struct symbolic_state *state, struct derived_frame *frame)
{
	frame->cfa = find_cfa(state);
	frame->return_address = find_return_address(state, frame->cfa);
	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		frame->registers[number] = state->cpu->callee_saved & REGISTER_BIT(number)
						   ? find_saved(state, frame->cfa, number)
						   : value_of_root(ROOT_UNKNOWN);
	return value_is_known(frame->cfa) && value_is_known(frame->return_address);
}
