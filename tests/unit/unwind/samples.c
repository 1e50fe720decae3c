// SPDX-License-Identifier: GPL-3.0-or-later
/* The pipeline must say how the stack of each made-up sample in generated code ended. */
#include <linux/perf_event.h>

#include "libstack/arch/cpus.h"
#include "tests/unit/collector/rig.h"

enum {
	PID = 7,
	CODE = 0x10000,
	STACK = 0x700000,
	FRAME_STACK_AND_CODE_POINTERS = 0x1c0, /* by perf's numbers */
};

#define KERNEL_CODE UINT64_C(0xffffffff81000000)

#define OVER(array) cursor_over(array, sizeof(array))

static const uint64_t registers[] = { STACK, STACK, CODE };

static struct record made_stack_sample(struct cursor stack)
{
	struct record record = made_sample(3, PID, CODE);
	record.sample.has_stack = true;
	record.sample.word_size = sizeof(uint64_t);
	record.sample.register_mask = FRAME_STACK_AND_CODE_POINTERS;
	record.sample.registers = OVER(registers);
	record.sample.stack = stack;
	return record;
}

struct placed {
	enum stack_end end;
	size_t depth;
	uint64_t outermost;
};

static struct placed place(struct record record)
{
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ .cpu = &cpu_x86_64 });
	rig_add(&rig, made_exec(1, PID, "made"));
	rig_add(&rig, made_map(2, PID, "[anon]", CODE, 0x1000));
	rig_add(&rig, record);
	rig_finish(&rig);

	const struct profile *profile = &rig.result;
	assert_int_equal(profile->counts.count, 1);
	struct sample_key site = profile->counts.items->site;
	struct placed placed = { .end = site.stack_end };
	for (node_id node = site.node; node; node = profile->nodes.items[node].caller) {
		placed.depth++;
		placed.outermost = profile_leaf(profile, node)->address.value;
	}
	return placed;
}

static void a_return_to_nowhere_is_no_frame(void **state)
{
	static const uint64_t stack[] = { STACK + 16, CODE + 0x11, STACK + 32, 0xbad };

	(void)state;
	struct placed placed = place(made_stack_sample(OVER(stack)));
	assert_int_equal(placed.depth, 2);
	assert_int_equal(placed.outermost, CODE + 0x10);
	assert_true(placed.end > STACK_WHOLE);
}

static void depth_has_a_limit(void **state)
{
	uint64_t stack[2 * (STACK_MAX_FRAMES + 10)];
	for (size_t i = 0; i < ARRAY_COUNT(stack); i++)
		stack[i] = i % 2 ? CODE + 1 : STACK + (i + 2) * sizeof(*stack);

	(void)state;
	struct placed placed = place(made_stack_sample(OVER(stack)));
	assert_int_equal(placed.depth, STACK_MAX_FRAMES);
	assert_int_equal(placed.end, STACK_TOO_DEEP);
}

static void a_dropped_stack_keeps_its_sample(void **state)
{
	struct record record = made_stack_sample((struct cursor){ 0 });
	record.sample.stack_was_dropped = true;

	(void)state;
	struct placed placed = place(record);
	assert_int_equal(placed.depth, 1);
	assert_int_equal(placed.end, STACK_DROPPED);
}

static void a_kernel_sample_may_lack_user_state(void **state)
{
	static const uint64_t chain[] = { (uint64_t)PERF_CONTEXT_KERNEL, KERNEL_CODE };
	struct record record = made_sample(3, PID, KERNEL_CODE);
	record.sample.mode = MODE_KERNEL;
	record.sample.has_stack = true;
	record.sample.chain = OVER(chain);

	(void)state;
	struct placed placed = place(record);
	assert_int_equal(placed.depth, 1);
	assert_int_equal(placed.end, STACK_NO_USER_STATE);
}

static void markers_in_the_chain_are_no_frames(void **state)
{
	static const uint64_t chain[] = {
		(uint64_t)PERF_CONTEXT_KERNEL,
		KERNEL_CODE,
		(uint64_t)PERF_CONTEXT_USER,
		(uint64_t)PERF_CONTEXT_USER, /* bpf_get_stack() may add its own */
		CODE,
		CODE + 0x11,
		CODE + 0x21
	};
	struct record record = made_sample(3, PID, KERNEL_CODE);
	record.sample.mode = MODE_KERNEL;
	record.sample.has_stack = true;
	record.sample.chain = OVER(chain);

	(void)state;
	struct placed placed = place(record);
	assert_int_equal(placed.depth, 4);
	assert_int_equal(placed.outermost, CODE + 0x20);
	assert_true(placed.end > STACK_WHOLE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_return_to_nowhere_is_no_frame),
		cmocka_unit_test(depth_has_a_limit),
		cmocka_unit_test(a_dropped_stack_keeps_its_sample),
		cmocka_unit_test(a_kernel_sample_may_lack_user_state),
		cmocka_unit_test(markers_in_the_chain_are_no_frames),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
