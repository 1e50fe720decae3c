// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/expression.h"

#include <dwarf.h>

#include "tests/unit/support.h"

enum {
	RSP = 7,
	RIP = 16,
	STACK = 0x7000,
	CFA = 0x9000,
};

static const uint64_t stack[] = { 0x1122334455667788, 42 };

static struct thread_state made_state(const struct cpu *cpu)
{
	struct thread_state state = {
		.cpu = cpu,
		.stack = { { STACK }, cursor_over(stack, sizeof(stack)) },
	};
	registers_set(&state.registers, RSP, STACK);
	return state;
}

#define OP(name)                     \
	{                            \
		.code = DW_OP_##name \
	}
#define WITH(name, value)                                          \
	{                                                          \
		.code = DW_OP_##name, .operand = (uint64_t)(value) \
	}
#define NUMBER(value) WITH(consts, value)
#define AT(at, name, value)                                                          \
	{                                                                            \
		.code = DW_OP_##name, .operand = (uint64_t)(value), .position = (at) \
	}

#define EXPRESSION(...)                                                           \
	((struct expression){ (const struct operation[]){ __VA_ARGS__ },          \
			      sizeof((const struct operation[]){ __VA_ARGS__ }) / \
				      sizeof(struct operation) })

static uint64_t value_in(struct thread_state state, struct expression expression)
{
	uint64_t result;
	assert_int_equal(expression_evaluate(expression, &state, CFA, &result), OUTCOME_KNOWN);
	return result;
}

static enum outcome outcome_of(struct expression expression)
{
	struct thread_state state = made_state(&cpu_x86_64);
	uint64_t result;
	return expression_evaluate(expression, &state, CFA, &result);
}

#define VALUE(...) value_in(made_state(&cpu_x86_64), EXPRESSION(__VA_ARGS__))
#define VALUE_32(...) value_in(made_state(&cpu_i386), EXPRESSION(__VA_ARGS__))
#define OUTCOME(...) outcome_of(EXPRESSION(__VA_ARGS__))

static void binary_operations(void **state)
{
	static const struct {
		uint8_t code;
		int64_t a, b, result;
	} cases[] = {
		{ DW_OP_and, 12, 10, 8 },    { DW_OP_or, 12, 10, 14 },
		{ DW_OP_xor, 12, 10, 6 },    { DW_OP_plus, 12, -10, 2 },
		{ DW_OP_minus, 10, 12, -2 }, { DW_OP_mul, -3, 4, -12 },
		{ DW_OP_div, -13, 4, -3 },   { DW_OP_div, INT64_MIN, -1, INT64_MIN },
		{ DW_OP_mod, 13, 4, 1 },     { DW_OP_shl, 3, 4, 48 },
		{ DW_OP_shl, 3, 64, 0 },     { DW_OP_shr, -1, 60, 15 },
		{ DW_OP_shr, -1, 64, 0 },    { DW_OP_shra, -32, 4, -2 },
		{ DW_OP_shra, -32, 99, -1 }, { DW_OP_eq, 1, 1, 1 },
		{ DW_OP_ne, 1, 1, 0 },	     { DW_OP_lt, -1, 1, 1 },
		{ DW_OP_lt, 1, 1, 0 },	     { DW_OP_le, 1, 1, 1 },
		{ DW_OP_le, 1, -1, 0 },	     { DW_OP_gt, 1, -1, 1 },
		{ DW_OP_gt, 1, 1, 0 },	     { DW_OP_ge, 1, 1, 1 },
		{ DW_OP_ge, -1, 1, 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
		assert_int_equal(
			VALUE(NUMBER(cases[i].a), NUMBER(cases[i].b), { .code = cases[i].code }),
			cases[i].result);
}

static void unary_operations_and_the_stack_of_values(void **state)
{
	(void)state;
	assert_int_equal(VALUE(OP(lit31), OP(neg)), -31);
	assert_int_equal(VALUE(OP(lit0), OP(not ), OP(nop)), -1);
	assert_int_equal(VALUE(NUMBER(-5), OP(abs), WITH(plus_uconst, 2)), 7);
	assert_int_equal(VALUE(OP(lit3), OP(dup), OP(mul)), 9);
	assert_int_equal(VALUE(OP(lit1), OP(lit2), OP(drop)), 1);
	assert_int_equal(VALUE(OP(lit1), OP(lit2), OP(over)), 1);
	assert_int_equal(VALUE(OP(lit1), OP(lit5), OP(swap), OP(minus)), 4);
	assert_int_equal(VALUE(OP(lit1), OP(lit2), OP(lit3), WITH(pick, 2)), 1);
	assert_int_equal(VALUE(OP(lit1), OP(lit2), OP(lit3), OP(rot)), 2);
	assert_int_equal(VALUE(OP(lit1), OP(lit2), OP(lit3), OP(rot), WITH(pick, 2)), 3);
}

static void registers_and_memory(void **state)
{
	(void)state;
	assert_int_equal(VALUE(OP(call_frame_cfa)), CFA);
	assert_int_equal(VALUE(WITH(breg7, -8)), STACK - 8);
	assert_int_equal(VALUE({ .code = DW_OP_bregx, .operand = RSP, .second_operand = 4 }),
			 STACK + 4);
	assert_int_equal(VALUE(WITH(breg7, 8), OP(deref)), 42);
	assert_int_equal(VALUE(OP(breg7), WITH(deref_size, 2)), 0x7788);
	assert_int_equal(OUTCOME(WITH(breg7, 9), OP(deref)), OUTCOME_OUTSIDE_COPY);
	assert_int_equal(OUTCOME(WITH(breg7, -128), OP(deref)), OUTCOME_IN_RED_ZONE);
	assert_int_equal(OUTCOME(WITH(breg7, -129), OP(deref)), OUTCOME_OUTSIDE_COPY);
}

static void words_of_32_bits_wrap(void **state)
{
	(void)state;
	assert_int_equal(VALUE_32(NUMBER(STACK), OP(deref)), 0x55667788);
	assert_int_equal(VALUE_32(NUMBER(UINT32_MAX), OP(lit2), OP(plus)), 1);
	assert_int_equal(VALUE_32(NUMBER(UINT32_MAX), OP(lit0), OP(lt)), 1);
	assert_int_equal(VALUE_32(NUMBER(-32), OP(lit4), OP(shra)), UINT32_MAX - 1);
}

/* A lazy stub has pushed one word by its eleventh byte. */
static void the_rule_of_a_plt(void **state)
{
	struct thread_state thread = made_state(&cpu_x86_64);

	(void)state;
	for (uint64_t offset = 0; offset < 16; offset++) {
		registers_set(&thread.registers, RIP, 0x1030 + offset);
		assert_int_equal(value_in(thread, EXPRESSION(WITH(breg7, 8), OP(breg16), OP(lit15),
							     OP(and), OP(lit11), OP(ge), OP(lit3),
							     OP(shl), OP(plus))),
				 STACK + (offset < 11 ? 8 : 16));
	}
}

static void branches_go_by_encoded_positions(void **state)
{
	(void)state;
	assert_int_equal(VALUE(AT(0, lit5, 0), AT(1, lit1, 0), AT(2, bra, 1), AT(5, neg, 0)), 5);
	assert_int_equal(VALUE(AT(0, lit5, 0), AT(1, lit0, 0), AT(2, bra, 1), AT(5, neg, 0)), -5);
	assert_int_equal(VALUE(AT(0, lit5, 0), AT(1, lit1, 0), AT(2, minus, 0), AT(3, dup, 0),
			       AT(4, bra, -6)),
			 0);
	assert_int_equal(OUTCOME(AT(0, lit5, 0), AT(1, skip, -2), AT(4, nop, 0)), OUTCOME_INVALID);
	assert_int_equal(OUTCOME(AT(0, lit5, 0), AT(1, skip, -3)), OUTCOME_INVALID);
}

static void malformed_expressions_are_invalid(void **state)
{
	(void)state;
	assert_int_equal(outcome_of((struct expression){ 0 }), OUTCOME_INVALID);
	assert_int_equal(OUTCOME(OP(lit1), OP(plus)), OUTCOME_INVALID);
	assert_int_equal(OUTCOME(OP(lit1), OP(lit1), OP(rot)), OUTCOME_INVALID);
	assert_int_equal(OUTCOME(OP(lit1), WITH(pick, 1)), OUTCOME_INVALID);
	assert_int_equal(OUTCOME(OP(lit1), OP(lit0), OP(div)), OUTCOME_INVALID);
	assert_int_equal(OUTCOME(OP(lit1), OP(lit0), OP(mod)), OUTCOME_INVALID);
	assert_int_equal(OUTCOME(OP(lit1), OP(lit1), OP(xderef)), OUTCOME_INVALID);
	assert_int_equal(OUTCOME(OP(breg3)), OUTCOME_NO_REGISTER);
	assert_int_equal(OUTCOME(OP(breg31)), OUTCOME_NO_REGISTER);
	assert_int_equal(OUTCOME(AT(0, lit1, 0), AT(1, skip, -4)), OUTCOME_INVALID);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(binary_operations),
		cmocka_unit_test(unary_operations_and_the_stack_of_values),
		cmocka_unit_test(registers_and_memory),
		cmocka_unit_test(words_of_32_bits_wrap),
		cmocka_unit_test(the_rule_of_a_plt),
		cmocka_unit_test(branches_go_by_encoded_positions),
		cmocka_unit_test(malformed_expressions_are_invalid),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
