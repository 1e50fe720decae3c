// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/expression.h"

#include <dwarf.h>

enum {
	MAX_VALUES = 32,
	MAX_STEPS = 256, /* branches can loop */
	BRANCH_SIZE = 3,
};

struct machine {
	const struct thread_state *state;
	uint64_t cfa;
	uint64_t values[MAX_VALUES];
	size_t depth;
	enum outcome outcome; /* the first failure sticks */
};

/* The first operand, if the operation has any. */
static uint64_t read_operand(struct cursor *in, uint8_t code)
{
	if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
		return (uint64_t)cursor_sleb(in);

	switch (code) {
	case DW_OP_const1u:
	case DW_OP_pick:
	case DW_OP_deref_size:
		return cursor_u8(in);
	case DW_OP_const1s:
		return (uint64_t)(int8_t)cursor_u8(in);
	case DW_OP_const2u:
		return cursor_u16(in);
	case DW_OP_const2s:
	case DW_OP_skip:
	case DW_OP_bra:
		return (uint64_t)(int16_t)cursor_u16(in);
	case DW_OP_const4u:
		return cursor_u32(in);
	case DW_OP_const4s:
		return (uint64_t)(int32_t)cursor_u32(in);
	case DW_OP_const8u:
	case DW_OP_const8s:
		return cursor_u64(in);
	case DW_OP_constu:
	case DW_OP_plus_uconst:
	case DW_OP_bregx:
		return cursor_uleb(in);
	case DW_OP_consts:
		return (uint64_t)cursor_sleb(in);
	default:
		return 0;
	}
}

bool expression_decode(struct cursor bytes, struct operation *operations, size_t max, size_t *count)
{
	struct cursor in = bytes;

	for (*count = 0; in.left && *count < max; ++*count) {
		struct operation *operation = &operations[*count];
		operation->position = (uint32_t)(bytes.left - in.left);
		operation->code = cursor_u8(&in);
		operation->operand = read_operand(&in, operation->code);
		if (operation->code == DW_OP_bregx)
			operation->second_operand = (uint64_t)cursor_sleb(&in);
	}
	return *count && !in.left && !in.failed;
}

static uint64_t fail(struct machine *machine, enum outcome outcome)
{
	if (machine->outcome == OUTCOME_KNOWN)
		machine->outcome = outcome;
	return 0;
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == MAX_VALUES)
		fail(machine, OUTCOME_INVALID);
	else
		machine->values[machine->depth++] = state_wrap(machine->state, value);
}

static uint64_t peek(struct machine *machine, uint64_t below_top)
{
	return below_top < machine->depth ? machine->values[machine->depth - 1 - below_top]
					  : fail(machine, OUTCOME_INVALID);
}

static uint64_t pop(struct machine *machine)
{
	return machine->depth ? machine->values[--machine->depth] : fail(machine, OUTCOME_INVALID);
}

static int64_t as_signed(const struct machine *machine, uint64_t value)
{
	return machine->state->cpu->word_size == sizeof(int32_t) ? (int32_t)value : (int64_t)value;
}

static uint64_t get_register(struct machine *machine, uint64_t number)
{
	uint64_t value;
	return registers_get(&machine->state->registers, number, &value)
		       ? value
		       : fail(machine,
			      number < REGISTER_COUNT ? OUTCOME_NO_REGISTER : OUTCOME_INVALID);
}

static uint64_t load(struct machine *machine, uint64_t address, uint64_t size)
{
	uint64_t value;
	if (!state_read(machine->state, address, &value))
		return fail(machine, state_explain_miss(machine->state, address));
	return size < sizeof(value) ? value & ((UINT64_C(1) << 8 * size) - 1) : value;
}

static uint64_t apply_binary_op(struct machine *machine, uint8_t code, uint64_t a, uint64_t b)
{
	int64_t signed_a = as_signed(machine, a);
	int64_t signed_b = as_signed(machine, b);

	switch (code) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		if (!b)
			return fail(machine, OUTCOME_INVALID);
		return signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
	case DW_OP_mod:
		return b ? a % b : fail(machine, OUTCOME_INVALID);
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)(signed_a >> MIN(b, 63));
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return signed_a < signed_b;
	case DW_OP_le:
		return signed_a <= signed_b;
	case DW_OP_gt:
		return signed_a > signed_b;
	case DW_OP_ge:
		return signed_a >= signed_b;
	default:
		return fail(machine, OUTCOME_INVALID);
	}
}

/* Pops the operation's arguments, and returns the value to push. */
static uint64_t compute(struct machine *machine, const struct operation *operation)
{
	uint8_t code = operation->code;

	if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
		return (uint64_t)(code - DW_OP_lit0);
	if (code >= DW_OP_const1u && code <= DW_OP_consts)
		return operation->operand;
	if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
		return get_register(machine, (uint64_t)(code - DW_OP_breg0)) + operation->operand;

	switch (code) {
	case DW_OP_bregx:
		return get_register(machine, operation->operand) + operation->second_operand;
	case DW_OP_call_frame_cfa:
		return machine->cfa;
	case DW_OP_dup:
		return peek(machine, 0);
	case DW_OP_over:
		return peek(machine, 1);
	case DW_OP_pick:
		return peek(machine, operation->operand);
	case DW_OP_deref:
		return load(machine, pop(machine), sizeof(uint64_t));
	case DW_OP_deref_size:
		return load(machine, pop(machine), operation->operand);
	case DW_OP_plus_uconst:
		return pop(machine) + operation->operand;
	case DW_OP_neg:
		return -pop(machine);
	case DW_OP_not:
		return ~pop(machine);
	case DW_OP_abs: {
		uint64_t value = pop(machine);
		return as_signed(machine, value) < 0 ? -value : value;
	}
	default: {
		uint64_t b = pop(machine);
		return apply_binary_op(machine, code, pop(machine), b);
	}
	}
}

/* Moves the top value down past `count` others. */
static void rotate(struct machine *machine, size_t count)
{
	if (machine->depth <= count) {
		fail(machine, OUTCOME_INVALID);
		return;
	}

	uint64_t *lowest = &machine->values[machine->depth - 1 - count];
	uint64_t top = lowest[count];
	memmove(lowest + 1, lowest, count * sizeof(*lowest));
	*lowest = top;
}

static size_t branch_target(struct machine *machine, struct expression expression, size_t from)
{
	const struct operation *branch = &expression.operations[from];
	int64_t target = (int64_t)branch->position + BRANCH_SIZE + (int16_t)branch->operand;

	for (size_t i = 0; i < expression.count; i++) {
		if (expression.operations[i].position == target)
			return i;
	}
	if (target <= expression.operations[expression.count - 1].position)
		fail(machine, OUTCOME_INVALID);
	return expression.count;
}

/* Returns the index of the next operation. */
static size_t execute(struct machine *machine, struct expression expression, size_t at)
{
	switch (expression.operations[at].code) {
	case DW_OP_skip:
		return branch_target(machine, expression, at);
	case DW_OP_bra:
		return pop(machine) ? branch_target(machine, expression, at) : at + 1;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_swap:
		rotate(machine, 1);
		break;
	case DW_OP_rot:
		rotate(machine, 2);
		break;
	case DW_OP_nop:
		break;
	default:
		push(machine, compute(machine, &expression.operations[at]));
		break;
	}
	return at + 1;
}

enum outcome expression_evaluate(struct expression expression, const struct thread_state *state,
				 uint64_t cfa, uint64_t *result)
{
	struct machine machine = { .state = state, .cfa = cfa };

	for (size_t at = 0, steps = 0; at < expression.count && !machine.outcome; steps++) {
		if (steps == MAX_STEPS)
			return OUTCOME_INVALID;
		at = execute(&machine, expression, at);
	}
	*result = pop(&machine);
	return machine.outcome;
}
