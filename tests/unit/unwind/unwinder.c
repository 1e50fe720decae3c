// SPDX-License-Identifier: GPL-3.0-or-later
/* Walks made-up stacks by made-up rules. */
#include "libstack/unwinder.h"

#include <dwarf.h>
#include <stdlib.h>

#include "libstack/arch/cpus.h"
#include "libstack/expression.h"
#include "libstack/row_cache.h"
#include "libstack/row_convert.h"
#include "tests/unit/support.h"

enum {
	RBX = 3,
	RBP = 6,
	RSP = 7,
	RIP = 16
};

enum {
	STACK = 0x7000,
	FAR = 0x90000, /* a place on the stack beyond the copy */
	LEAF = 0x100,
};

struct words {
	const uint64_t *items;
	size_t count;
};

#define WORDS(...)                                          \
	((struct words){ (const uint64_t[]){ __VA_ARGS__ }, \
			 sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t) })
#define NO_WORDS ((struct words){ 0 })

static struct cursor bytes_of(struct words words)
{
	return cursor_over(words.items, words.count * sizeof(*words.items));
}

/* The thread stands at LEAF, with its stack pointer at STACK. */
static struct unwinder start(uint64_t frame_pointer, struct words stack, struct words chain)
{
	const struct unwind_input input = {
		.cpu = &cpu_x86_64,
		.register_mask = 0x1c0,
		.registers = bytes_of(WORDS(frame_pointer, STACK, LEAF)),
		.stack = bytes_of(stack),
		.chain = bytes_of(chain),
	};
	struct unwinder unwinder;
	assert_true(unwinder_init(&unwinder, &input));
	assert_int_equal(unwinder.address.value, LEAF);
	assert_false(unwinder.is_caller);
	return unwinder;
}

#define SAVED(number, at)                                               \
	{                                                               \
		.kind = RULE_OFFSET, .target = (number), .offset = (at) \
	}
#define CFA_FROM(number, plus)                                              \
	{                                                                   \
		.kind = RULE_REGISTER, .source = (number), .offset = (plus) \
	}

static const struct cfi_row frameless = {
	.cfa = CFA_FROM(RSP, 8),
	.same_value_mask = 1 << RBP,
	.rule_count = 1,
	.rules = { SAVED(RIP, -8) },
};
static const struct cfi_row fp_based = {
	.keeps_frame_pointer = true,
	.cfa = CFA_FROM(RBP, 16),
	.rule_count = 2,
	.rules = { SAVED(RBP, -16), SAVED(RIP, -8) },
};
static const struct cfi_row signal_frame = {
	.is_signal_frame = true,
	.cfa = CFA_FROM(RSP, 0),
	.rule_count = 2,
	.rules = { SAVED(RIP, 0), SAVED(RSP, 8) },
};
static const struct cfi_row outermost = { .kind = ROW_OUTERMOST };
static const struct cfi_row unknown = { .kind = ROW_NONE };

static uint64_t return_address(struct unwinder *unwinder, const struct cfi_row *row)
{
	assert_int_equal(unwinder_step(unwinder, row), UNWIND_MORE);
	assert_true(unwinder->is_caller);
	return unwinder->address.value + 1;
}

static void rules_and_frame_pointers_mix(void **state)
{
	(void)state;
	struct unwinder walk =
		start(STACK + 16, WORDS(0x200, 0xbad, STACK + 32, 0x300, 0, 0x400), NO_WORDS);
	assert_int_equal(return_address(&walk, &frameless), 0x200);
	assert_int_equal(return_address(&walk, &fp_based), 0x300);
	assert_int_equal(return_address(&walk, &row_frame_pointer), 0x400);
	assert_int_equal(unwinder_step(&walk, &outermost), UNWIND_WHOLE);
}

static enum unwind_step first_step(uint64_t frame_pointer, struct words stack,
				   const struct cfi_row *row)
{
	struct unwinder walk = start(frame_pointer, stack, NO_WORDS);
	return unwinder_step(&walk, row);
}

static void each_end_has_its_cause(void **state)
{
	static const struct cfi_row needs_rbx = { .cfa = CFA_FROM(RBX, 8),
						  .rule_count = 1,
						  .rules = { SAVED(RIP, -8) } };
	static const struct cfi_row goes_down = { .cfa = CFA_FROM(RSP, -8),
						  .rule_count = 1,
						  .rules = { SAVED(RIP, 8) } };
	static const struct cfi_row never_returns = { .cfa = CFA_FROM(RSP, 8) };

	(void)state;
	assert_int_equal(first_step(0, WORDS(0), &frameless), UNWIND_BAD_RULE);
	assert_int_equal(first_step(0, NO_WORDS, &frameless), UNWIND_COPY_ENDED);
	assert_int_equal(first_step(FAR, WORDS(0x200), &fp_based), UNWIND_COPY_ENDED);
	assert_int_equal(first_step(STACK, WORDS(0, 0x200), &unknown), UNWIND_NO_RULE);
	assert_int_equal(first_step(STACK - 8, WORDS(1, 2, 3), &row_frame_pointer), UNWIND_NO_RULE);
	assert_int_equal(first_step(STACK + 1, WORDS(1, 2, 3), &row_frame_pointer), UNWIND_NO_RULE);
	assert_int_equal(first_step(STACK, WORDS(0, 0), &row_frame_pointer), UNWIND_NO_RULE);
	assert_int_equal(first_step(0, WORDS(0x200), &needs_rbx), UNWIND_BAD_RULE);
	assert_int_equal(first_step(0, WORDS(0x200), &goes_down), UNWIND_BAD_RULE);
	assert_int_equal(first_step(0, WORDS(0x200), &never_returns), UNWIND_BAD_RULE);
	assert_int_equal(first_step(0, WORDS(0, STACK), &signal_frame), UNWIND_BAD_RULE);
}

static void a_word_that_no_dump_holds_is_not_blamed_on_its_size(void **state)
{
	static const struct cfi_row in_red_zone = { .cfa = CFA_FROM(RSP, 8),
						    .rule_count = 1,
						    .rules = { SAVED(RIP, -16) } };
	const struct {
		uint64_t interrupted_at;
		enum unwind_step end;
	} signals[] = { { STACK + 4096, UNWIND_COPY_ENDED },
			{ FAR, UNWIND_OTHER_STACK },
			{ STACK - 4096, UNWIND_OTHER_STACK } };

	(void)state;
	assert_int_equal(first_step(0, WORDS(0x200), &in_red_zone), UNWIND_RED_ZONE);
	for (size_t i = 0; i < ARRAY_COUNT(signals); i++) {
		struct unwinder walk = start(0, WORDS(0x200, signals[i].interrupted_at), NO_WORDS);
		assert_int_equal(unwinder_step(&walk, &signal_frame), UNWIND_MORE);
		assert_int_equal(unwinder_step(&walk, &frameless), signals[i].end);
	}
}

/* The dump starts two words below the stack pointer. */
static struct unwind_input with_red_zone(struct words stack)
{
	static const uint64_t registers[] = { 0, STACK, LEAF };
	return (struct unwind_input){ .cpu = &cpu_x86_64,
				      .register_mask = 0x1c0,
				      .registers = cursor_over(registers, sizeof(registers)),
				      .stack = bytes_of(stack),
				      .bytes_below_sp = 16 };
}

/* OpenSSL's SHA-512 keeps its old stack pointer just below the new one. */
static void a_dump_may_start_in_the_red_zone(void **state)
{
	static const uint8_t cfa[] = { DW_OP_breg7, 0x78, DW_OP_deref, DW_OP_plus_uconst, 8 };
	static const struct cfi_row below_red_zone = { .cfa = CFA_FROM(RSP, 8),
						       .rule_count = 1,
						       .rules = { SAVED(RIP, -144) } };
	union row_builder sha512 = { .row = frameless };
	size_t count;
	struct unwinder walk;

	(void)state;
	assert_true(expression_decode(cursor_over(cfa, sizeof(cfa)), sha512.row.operations,
				      ROW_MAX_OPERATIONS, &count));
	sha512.row.cfa =
		(struct register_rule){ .kind = RULE_VAL_EXPRESSION, .length = (uint8_t)count };

	struct unwind_input input =
		with_red_zone(WORDS(0xbad, STACK + 8, 0xbad, 0x200, 0x300, 0xbad));
	assert_true(unwinder_init(&walk, &input));
	assert_int_equal(unwinder_step(&walk, &below_red_zone), UNWIND_COPY_ENDED);
	assert_int_equal(return_address(&walk, &sha512.row), 0x200);
	assert_int_equal(return_address(&walk, &frameless), 0x300);
	assert_int_equal(unwinder_used_bytes(&walk, &input, STACK + 24), 40);
	assert_int_equal(unwinder_used_bytes(&walk, &input, FAR), 48);

	walk = start(0, WORDS(0xbad, 0x200), NO_WORDS);
	assert_int_equal(unwinder_step(&walk, &sha512.row), UNWIND_RED_ZONE);

	/* A signal handler may have overwritten these bytes on i386. */
	uint64_t word;
	input.cpu = &cpu_i386;
	assert_true(unwinder_init(&walk, &input));
	assert_false(state_read(&walk.state, STACK - 8, &word));
	assert_true(state_read(&walk.state, STACK + 8, &word));
	assert_int_equal(word, 0x200);
}

static void a_walk_that_went_down_needs_the_whole_dump(void **state)
{
	const struct unwind_input input = with_red_zone(WORDS(0, 0, 0x200, 0x300, STACK, 0));
	struct unwinder walk;

	(void)state;
	assert_true(unwinder_init(&walk, &input));
	assert_int_equal(return_address(&walk, &frameless), 0x200);
	assert_int_equal(unwinder_step(&walk, &signal_frame), UNWIND_MORE);
	assert_int_equal(unwinder_used_bytes(&walk, &input, STACK), input.stack.left);
}

static void a_zero_in_a_dump_with_holes_ends_no_stack(void **state)
{
	struct unwind_input input = with_red_zone(WORDS(0, 0, 0x200, 0));
	struct unwinder walk;

	(void)state;
	input.stack_has_holes = true;
	assert_true(unwinder_init(&walk, &input));
	assert_int_equal(return_address(&walk, &frameless), 0x200);
	assert_int_equal(unwinder_step(&walk, &frameless), UNWIND_COPY_ENDED);
}

static struct unwinder start_snapshot(const struct cpu *cpu, uint64_t mask, struct words stack)
{
	const struct unwind_input input = { .cpu = cpu,
					    .register_mask = mask,
					    .registers = bytes_of(WORDS(STACK, LEAF)),
					    .stack = bytes_of(stack) };
	struct unwinder unwinder;
	assert_true(unwinder_init(&unwinder, &input));
	return unwinder;
}

static void a_snapshot_says_that_it_lacks_a_register(void **state)
{
	const struct words stack = WORDS(0x200, STACK + 24, 0x300, 0, 0x400);

	(void)state;
	struct unwinder walk = start_snapshot(&cpu_x86_64, 0x180, stack);
	assert_int_equal(return_address(&walk, &frameless), 0x200);
	assert_int_equal(unwinder_step(&walk, &row_frame_pointer), UNWIND_NO_REGISTER);
	assert_int_equal(unwinder_step(&walk, &fp_based), UNWIND_NO_REGISTER);
	assert_int_equal(unwinder_retry_step(&walk, &fp_based, STACK + 8), UNWIND_MORE);
	assert_int_equal(walk.address.value + 1, 0x300);
	assert_int_equal(return_address(&walk, &row_frame_pointer), 0x400);

	/* On aarch64, a leaf has its return address only in x30. */
	struct cfi_row leaf = { 0 };
	row_from_layout((struct frame_layout){ .kind = LAYOUT_FRAMELESS }, &cpu_aarch64, &leaf);
	walk = start_snapshot(&cpu_aarch64, UINT64_C(3) << 31, stack);
	assert_int_equal(unwinder_step(&walk, &leaf), UNWIND_NO_REGISTER);
}

static void an_interrupted_frame_keeps_its_exact_address(void **state)
{
	(void)state;
	struct unwinder walk = start(0, WORDS(0x200, STACK - 0x1000), NO_WORDS);
	assert_int_equal(unwinder_step(&walk, &signal_frame), UNWIND_MORE);
	assert_int_equal(walk.address.value, 0x200);
	assert_false(walk.is_caller);
	assert_int_equal(unwinder_step(&walk, &frameless), UNWIND_OTHER_STACK);
}

static void only_the_innermost_frame_may_be_empty(void **state)
{
	static const struct cfi_row in_register = {
		.cfa = CFA_FROM(RSP, 0),
		.same_value_mask = 1 << RBP,
		.rule_count = 1,
		.rules = { { .kind = RULE_REGISTER, .target = RIP, .source = RBP } },
	};

	(void)state;
	struct unwinder walk = start(0x200, NO_WORDS, NO_WORDS);
	assert_int_equal(return_address(&walk, &in_register), 0x200);
	assert_int_equal(unwinder_step(&walk, &in_register), UNWIND_BAD_RULE);
}

static void a_popped_register_keeps_its_value(void **state)
{
	static const struct cfi_row epilogue = {
		.cfa = CFA_FROM(RSP, 8),
		.rule_count = 2,
		.rules = { SAVED(RBP, -16), SAVED(RIP, -8) },
	};

	(void)state;
	struct unwinder walk = start(STACK + 8, WORDS(0x200, 0, 0x300), NO_WORDS);
	assert_int_equal(return_address(&walk, &epilogue), 0x200);
	assert_int_equal(return_address(&walk, &fp_based), 0x300);
}

/* The kernel missed 0x200, the caller of a frameless leaf. The copy ends within 0x300's frame. */
#define CUT_STACK WORDS(0x200, FAR, 0x300)
#define CHAIN WORDS(LEAF, 0x300, 0x400, 0x500)

static void the_chain_is_joined_where_the_copy_ends(void **state)
{
	(void)state;
	struct unwinder walk = start(STACK + 8, CUT_STACK, CHAIN);
	assert_int_equal(return_address(&walk, &frameless), 0x200);
	assert_int_equal(return_address(&walk, &fp_based), 0x300);
	assert_int_equal(return_address(&walk, &fp_based), 0x400);

	struct unwinder other = walk;
	assert_int_equal(unwinder_step(&other, &frameless), UNWIND_CHAIN_BROKE);
	assert_int_equal(return_address(&walk, &fp_based), 0x500);
	assert_int_equal(unwinder_step(&walk, &fp_based), UNWIND_CHAIN_BROKE);
}

static void the_chain_is_not_joined_where_it_would_skip_a_frame(void **state)
{
	(void)state;
	struct unwinder walk = start(STACK + 8, CUT_STACK, CHAIN);
	assert_int_equal(return_address(&walk, &frameless), 0x200);
	assert_int_equal(return_address(&walk, &fp_based), 0x300);
	assert_int_equal(unwinder_step(&walk, &frameless), UNWIND_COPY_ENDED);
}

static void a_chain_that_went_astray_is_not_joined(void **state)
{
	static const struct cfi_row borrows_rbp = {
		.cfa = CFA_FROM(RSP, 16),
		.rule_count = 2,
		.rules = { SAVED(RBP, -16), SAVED(RIP, -8) },
	};

	(void)state;
	struct unwinder walk = start(0x123450, WORDS(FAR, 0x200), WORDS(LEAF, 0xbad, 0xbad, 0xbad));
	assert_int_equal(return_address(&walk, &borrows_rbp), 0x200);
	assert_int_equal(unwinder_step(&walk, &fp_based), UNWIND_COPY_ENDED);
}

static void a_zero_ends_a_stack_only_where_a_call_could_have_put_it(void **state)
{
	(void)state;
	struct unwinder walk = start(0, WORDS(0x200, 0), NO_WORDS);
	assert_int_equal(return_address(&walk, &frameless), 0x200);
	assert_int_equal(unwinder_step(&walk, &frameless), UNWIND_WHOLE);

	walk = start(0, WORDS(0x200, 0x300, 0), NO_WORDS);
	assert_int_equal(return_address(&walk, &frameless), 0x200);
	assert_int_equal(return_address(&walk, &frameless), 0x300);
	assert_int_equal(unwinder_step(&walk, &frameless), UNWIND_BAD_RULE);

	/* A leaf's rule may be out by any number of words. */
	assert_int_equal(first_step(STACK, WORDS(0, 0), &fp_based), UNWIND_BAD_RULE);
}

static void a_namesake_of_an_entry_function_makes_no_stack_whole(void **state)
{
	struct cfi_row namesake = frameless;
	namesake.is_entry_function = true;

	(void)state;
	struct unwinder walk = start(0, WORDS(0x200, 0x300, 0x400), NO_WORDS);
	assert_int_equal(return_address(&walk, &namesake), 0x200);
	assert_int_equal(return_address(&walk, &frameless), 0x300);
	assert_int_equal(return_address(&walk, &frameless), 0x400);
	assert_int_equal(unwinder_step(&walk, &frameless), UNWIND_COPY_ENDED);
}

static void without_registers_there_is_only_the_chain(void **state)
{
	static const struct cfi_row in_main = { .keeps_frame_pointer = true,
						.is_entry_function = true };
	struct unwinder walk;

	(void)state;
	assert_false(unwinder_init(&walk, &(struct unwind_input){ .cpu = &cpu_x86_64 }));
	assert_true(unwinder_init(&walk, &(struct unwind_input){ .chain = bytes_of(CHAIN) }));
	assert_int_equal(walk.address.value, LEAF);
	assert_int_equal(return_address(&walk, &row_frame_pointer), 0x300);
	assert_int_equal(return_address(&walk, &in_main), 0x400);
	assert_int_equal(unwinder_step(&walk, &frameless), UNWIND_WHOLE);
}

enum {
	GARBAGE_WORDS = 32,
	GARBAGE_OPERATIONS = 8
};

/* Mostly addresses in and around the copy, so that walks get somewhere. */
static uint64_t random_word(uint64_t *seed)
{
	return random_below(seed, 8) ? STACK - 16 + 8 * random_below(seed, GARBAGE_WORDS + 4)
				     : random_next(seed);
}

static struct register_rule random_rule(uint64_t *seed, uint8_t target)
{
	struct register_rule register_rule = {
		.kind = (uint8_t)random_below(seed, RULE_VAL_EXPRESSION + 1),
		.target = target,
		.source = (uint8_t)(random_below(seed, 8) ? random_below(seed, RIP + 1)
							  : REGISTER_COUNT),
		.offset = 8 * (int32_t)random_below(seed, 8) - 16,
	};
	if (register_rule.kind >= RULE_EXPRESSION) {
		register_rule.offset = 0;
		register_rule.length = (uint8_t)random_below(seed, GARBAGE_OPERATIONS + 1);
	}
	return register_rule;
}

/* A signal frame may lead anywhere, so only the pipeline's limit on depth ends a loop of them. */
static void random_row(uint64_t *seed, struct cfi_row *row)
{
	*row = (struct cfi_row){
		.kind = random_below(seed, 4) ? ROW_CFI : ROW_FRAME_POINTER,
		.keeps_frame_pointer = random_below(seed, 2),
		.same_value_mask = random_next(seed),
		.cfa = random_rule(seed, 0),
		.operation_count = GARBAGE_OPERATIONS,
	};
	for (size_t number = 0; number < REGISTER_COUNT; number++) {
		if (number == RIP || !random_below(seed, 4))
			row->rules[row->rule_count++] = random_rule(seed, (uint8_t)number);
	}
	for (uint32_t i = 0; i < GARBAGE_OPERATIONS; i++) {
		row->operations[i] = (struct operation){
			.code = (uint8_t)random_below(seed, 0xa0),
			.operand = random_below(seed, 2) ? random_word(seed)
							 : (uint64_t)random_below(seed, 16) - 8,
			.position = i,
		};
	}
}

/* Of just that size, so that AddressSanitizer sees any read beyond it. */
static struct cursor random_words(uint64_t *seed, size_t count)
{
	uint64_t *words = malloc(MAX(count * sizeof(*words), 1));
	if (!words)
		abort();
	for (size_t i = 0; i < count; i++)
		words[i] = random_word(seed);
	return bytes_of((struct words){ words, count });
}

/* Every step must climb the stack or use up the chain, which is why each walk ends. */
static enum unwind_step walk_garbage(uint64_t *seed, struct unwinder *walk)
{
	for (;;) {
		union row_builder builder;
		random_row(seed, &builder.row);
		const struct unwinder before = *walk;
		enum unwind_step step = unwinder_step(walk, &builder.row);
		if (step != UNWIND_MORE)
			return step;

		uint8_t top = walk->state.cpu->stack_pointer;
		if (walk->is_on_chain)
			assert_true(walk->chain.left < before.chain.left);
		else if (before.is_caller)
			assert_true(walk->state.registers.values[top] >
				    before.state.registers.values[top]);
	}
}

static void garbage_always_ends_safely(void **state)
{
	uint64_t seed = 1;
	unsigned ends = 0;

	(void)state;
	for (int round = 0; round < 30000; round++) {
		const struct unwind_input input = {
			.cpu = round % 4 ? &cpu_x86_64 : &cpu_i386,
			.register_mask = cpu_perf_mask(&cpu_x86_64),
			.registers = random_words(&seed, RIP + 1),
			.stack = random_words(&seed, random_below(&seed, GARBAGE_WORDS)),
			.chain = random_words(&seed, random_below(&seed, 8)),
		};
		struct unwinder walk;
		assert_true(unwinder_init(&walk, &input));
		ends |= 1U << walk_garbage(&seed, &walk);
		free((void *)input.registers.at);
		free((void *)input.stack.at);
		free((void *)input.chain.at);
	}

	const unsigned failures = 1 << UNWIND_COPY_ENDED | 1 << UNWIND_NO_RULE |
				  1 << UNWIND_BAD_RULE | 1 << UNWIND_CHAIN_BROKE;
	assert_int_equal(ends & failures, failures);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_and_frame_pointers_mix),
		cmocka_unit_test(each_end_has_its_cause),
		cmocka_unit_test(a_word_that_no_dump_holds_is_not_blamed_on_its_size),
		cmocka_unit_test(a_dump_may_start_in_the_red_zone),
		cmocka_unit_test(a_walk_that_went_down_needs_the_whole_dump),
		cmocka_unit_test(a_zero_in_a_dump_with_holes_ends_no_stack),
		cmocka_unit_test(a_snapshot_says_that_it_lacks_a_register),
		cmocka_unit_test(an_interrupted_frame_keeps_its_exact_address),
		cmocka_unit_test(only_the_innermost_frame_may_be_empty),
		cmocka_unit_test(a_popped_register_keeps_its_value),
		cmocka_unit_test(the_chain_is_joined_where_the_copy_ends),
		cmocka_unit_test(the_chain_is_not_joined_where_it_would_skip_a_frame),
		cmocka_unit_test(a_chain_that_went_astray_is_not_joined),
		cmocka_unit_test(a_zero_ends_a_stack_only_where_a_call_could_have_put_it),
		cmocka_unit_test(a_namesake_of_an_entry_function_makes_no_stack_whole),
		cmocka_unit_test(without_registers_there_is_only_the_chain),
		cmocka_unit_test(garbage_always_ends_safely),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
