// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Runs a made-up program whose stack is never cleared, so that it is full of stale frames. A walk
 * that uses the cache must always find what a full walk finds.
 */
#include "collector/pipeline/stack_cache.h"

#include "libstack/arch/cpus.h"
#include "tests/unit/support.h"

enum {
	RBX = 3,
	RBP = 6,
	RSP = 7,
	RIP = 16,
	PERF_BX_BP_SP_IP = 0x1c2,
};

enum {
	WORD = 8,
	STACK_BASE = 0x70000,
	STACK_WORDS = 512,
	MAX_DEPTH = 24,
	CODE_BYTES = 0x100, /* of each function */
};

#define SAVED(number, at)                                               \
	{                                                               \
		.kind = RULE_OFFSET, .target = (number), .offset = (at) \
	}
#define ROW(base, bytes, saved)                                                        \
	{                                                                              \
		.cfa = { .kind = RULE_REGISTER, .source = (base), .offset = (bytes) }, \
		.fast_path_bytes = 2 * WORD, .rule_count = 2,                          \
		.same_value_mask = (1 << RBX | 1 << RBP) & ~(1 << (saved)),            \
		.saved_mask = 1 << (saved) | 1 << RIP, .rules = {                      \
			SAVED(saved, -2 * WORD),                                       \
			SAVED(RIP, -WORD)                                              \
		}                                                                      \
	}

/* Each function saves one register below its return address, and then gives it a new value. */
static const struct cfi_row outermost = { .kind = ROW_OUTERMOST };
static const struct cfi_row small = ROW(RSP, 2 * WORD, RBX);
static const struct cfi_row large = ROW(RSP, 6 * WORD, RBX);
static const struct cfi_row clobbers_fp = ROW(RSP, 4 * WORD, RBP);
static const struct cfi_row fp_based = ROW(RBP, 2 * WORD, RBP);
static const struct cfi_row rbx_based = ROW(RBX, 2 * WORD, RBX);
static const struct cfi_row *const functions[] = {
	NULL, &outermost, &small, &small, &large, &clobbers_fp, &fp_based, &fp_based, &rbx_based,
};

struct machine {
	uint64_t seed;
	uint64_t stack[STACK_WORDS];
	size_t depth;
	struct perf_registers {
		uint64_t bx, bp, sp, ip;
	} frames[MAX_DEPTH];
};

static uint64_t *word_at(struct machine *machine, uint64_t address)
{
	return &machine->stack[(address - STACK_BASE) / WORD];
}

static void call_any(struct machine *machine)
{
	struct perf_registers *now = &machine->frames[machine->depth + 1];
	uint64_t function = 2 + random_below(&machine->seed, ARRAY_COUNT(functions) - 2);
	const struct cfi_row *row = functions[function];

	*now = machine->frames[machine->depth++];
	uint64_t *saved = row->rules[0].target == RBP ? &now->bp : &now->bx;
	*word_at(machine, now->sp - WORD) = now->ip + 1;
	*word_at(machine, now->sp - 2 * (uint64_t)WORD) = *saved;
	now->ip = function * CODE_BYTES;
	now->sp -= (uint64_t)row->cfa.offset;
	*saved = row->cfa.source == RSP ? random_next(&machine->seed) : now->sp;
	if (row->cfa.source != RSP) /* as by alloca() */
		now->sp -= 2 * (uint64_t)WORD * random_below(&machine->seed, 3);
}

static void run_for_a_while(struct machine *machine)
{
	for (uint32_t steps = random_below(&machine->seed, 8); steps; steps--) {
		if (machine->depth + 1 < MAX_DEPTH &&
		    (!machine->depth || random_below(&machine->seed, 2)))
			call_any(machine);
		else
			machine->depth--;
	}
}

/* Returns a hash of the addresses that stands in for the stack's node, or 0 if it is not whole. */
static node_id walk(struct machine *machine, struct cached_stack *cached, size_t *reused)
{
	const struct perf_registers *now = &machine->frames[machine->depth];
	const struct unwind_input input = {
		.cpu = &cpu_x86_64,
		.register_mask = PERF_BX_BP_SP_IP,
		.registers = cursor_over(now, sizeof(*now)),
		.stack = cursor_over(word_at(machine, now->sp),
				     STACK_BASE + sizeof(machine->stack) - now->sp),
	};
	struct unwinder unwinder;
	assert_true(unwinder_init(&unwinder, &input));
	cached_stack_validate(cached, 1, &unwinder.state);

	struct walked_frame frames[STACK_WORDS];
	size_t count = 0;
	node_id node = 0;
	for (enum unwind_step step = UNWIND_MORE; step != UNWIND_WHOLE; count++) {
		struct frame_position position = frame_position_of(&unwinder);
		uint64_t function = position.address.value / CODE_BYTES;
		if (step == UNWIND_MORE && cached_stack_meets(cached, position)) {
			node = cached->frames.items[cached->frames.count - 1].node;
			*reused += cached->frames.count;
			break;
		}
		if (step != UNWIND_MORE || !function || function >= ARRAY_COUNT(functions))
			return 0;
		frames[count] = (struct walked_frame){ position, functions[function], 0 };
		step = unwinder_step(&unwinder, functions[function]);
	}

	if (!node)
		cached->frames.count = 0;
	for (bool is_cached = true; count--;) {
		node = frames[count].node =
			(node * 31 + (node_id)frames[count].position.address.value) | 1U << 31;
		is_cached = is_cached && cached_stack_push(cached, &unwinder.state, &frames[count]);
	}
	return node;
}

static void reuse_never_changes_a_stack(void **state)
{
	struct machine machine = { .seed = 1,
				   .frames[0] = { .sp = STACK_BASE + sizeof(machine.stack) - WORD,
						  .ip = CODE_BYTES } };
	struct cached_stack cached = { 0 };
	struct cached_stack empty = { 0 };
	size_t reused = 0;
	size_t walked = 0;

	(void)state;
	for (int round = 0; round < 100000; round++) {
		run_for_a_while(&machine);

		/* Now and then a live word is overwritten with another one, for one sample. */
		struct machine sampled = machine;
		bool is_damaged = !random_below(&machine.seed, 4);
		uint32_t live =
			(uint32_t)(machine.frames[0].sp - machine.frames[machine.depth].sp) / WORD +
			1;
		if (is_damaged)
			sampled.stack[STACK_WORDS - 1 - random_below(&machine.seed, live)] =
				sampled.stack[STACK_WORDS - 1 - random_below(&machine.seed, live)];

		empty.frames.count = 0;
		node_id expected = walk(&sampled, &empty, &reused);
		assert_true(expected || is_damaged);
		assert_int_equal(walk(&sampled, &cached, &reused), expected);
		walked += machine.depth;
	}
	assert_true(reused > walked / 4);
	vector_deinit(&cached.frames);
	vector_deinit(&empty.frames);
}

static void another_address_space_shares_nothing(void **state)
{
	const struct thread_state thread = { .cpu = &cpu_x86_64 };
	const struct walked_frame frame = { { { CODE_BYTES }, STACK_BASE, 0 }, &outermost, 1 };
	struct cached_stack cached = { .space = 1 };

	(void)state;
	assert_true(cached_stack_push(&cached, &thread, &frame));
	cached_stack_validate(&cached, 1, &thread);
	assert_true(cached_stack_meets(&cached, frame.position));
	cached_stack_validate(&cached, 2, &thread);
	assert_false(cached_stack_meets(&cached, frame.position));
	vector_deinit(&cached.frames);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reuse_never_changes_a_stack),
		cmocka_unit_test(another_address_space_shares_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
