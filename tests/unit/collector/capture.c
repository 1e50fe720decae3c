// SPDX-License-Identifier: GPL-3.0-or-later
/* The parts of BPF capture and of snapshots that need no kernel. */
#include "collector/sources/bpf/decode.h"
#include "collector/sources/bpf/record_ring.h"
#include "collector/sources/rings/sizing.h"
#include "collector/sources/snapshots/sleeping_stack.h"
#include "tests/unit/support.h"

static void the_rings_of_256_cpus_fit_in_128_mib(void **state)
{
	(void)state;
	const struct sampler_options options = { .program = &(struct sample_program){ 0 } };
	const size_t cpus = 256;
	const size_t control_pages = 2 * 4096;
	size_t samples = sizing_sample_ring(&options, cpus);
	size_t each = samples + sizing_sideband_ring(&options, samples) + control_pages;

	assert_int_equal(cpus * each + record_ring_size_for(cpus * 100000), 114 * MIB);
}

struct made_record {
	struct capture_sample sample;
	uint64_t chain[3];
	uint8_t stack[512];
};

static struct made_record made_wait(void)
{
	return (struct made_record){
		.sample = { .header = { .time = 50,
					.kind = CAPTURE_WAIT,
					.thread = { 7, 8, .times.since = 50 } },
			    .waited = { [STATE_PREEMPTED] = 3, [STATE_BLOCKED] = 40 },
			    .chain_bytes = 24,
			    .stack_bytes = 500,
			    .stack_skip = 100,
			    .bytes_below_sp = 128,
			    .word_size = 8,
			    .register_mask = 3 },
		.chain = { (uint64_t)PERF_CONTEXT_KERNEL, 0x5001, 0x6001 },
	};
}

static void a_wait_is_the_threads_times_and_a_sample_for_each_state(void **state)
{
	(void)state;
	const struct made_record made = made_wait();
	struct decoded_records records;

	assert_true(capture_decode(&(struct decoder){ .time_offset = 1000 },
				   cursor_over(&made, sizeof(made)), &records));
	assert_int_equal(records.count, 3);
	assert_int_equal(records.items[0].thread.times.since, 1050);
	for (size_t i = 1; i < records.count; i++) {
		const struct sample *sample = &records.items[i].sample;
		assert_int_equal(records.items[i].time, 1050);
		assert_int_equal(sample->period, made.sample.waited[sample->state]);
		assert_int_equal(sample->mode, MODE_KERNEL);
		assert_int_equal(sample->ip.value, 0x5000);
		assert_ptr_equal(sample->stack.at, made.stack + 100);
		assert_int_equal(sample->stack.left, 400);
	}
}

static void a_short_record_or_an_unknown_event_is_refused(void **state)
{
	(void)state;
	struct made_record made = made_wait();
	const struct decoder decoder = { 0 };
	struct decoded_records records;

	for (size_t size = 0; size < offsetof(struct made_record, stack) + made.sample.stack_bytes;
	     size++)
		assert_false(capture_decode(&decoder, cursor_over(&made, size), &records));
	made.sample.header.kind = CAPTURE_EVENT;
	assert_false(capture_decode(&decoder, cursor_over(&made, sizeof(made)), &records));
}

static void each_form_of_the_syscall_line(void **state)
{
	(void)state;
	struct runtime_addr sp;
	struct runtime_addr pc;

	assert_true(
		parse_syscall_line("230 0x0 0x0 0x1 0x2 0x3 0x4 0x7ffc0010 0x401000\n", &sp, &pc));
	assert_true(sp.value == 0x7ffc0010 && pc.value == 0x401000);
	assert_true(parse_syscall_line("-1 0x7ffc0020 0x402000\n", &sp, &pc));
	assert_true(sp.value == 0x7ffc0020 && pc.value == 0x402000);
	assert_false(parse_syscall_line("running\n", &sp, &pc));
	assert_false(parse_syscall_line("-1 0x7ffc0020", &sp, &pc));
	assert_false(parse_syscall_line("", &sp, &pc));
}

static void kernel_frames_are_found_by_name_and_size(void **state)
{
	(void)state;
	CLEANUP(kernel_addresses_deinit) struct kernel_addresses addresses = { 0 };
	AUTO_BUFFER struct buffer chain = { 0 };
	char known[] =
		"[<0>] wait+0x8/0x40\n[<0>] alias+0x4/0x100\n[<0>] in_module+0x2/0x30 [disk]\n";
	char unknown[] = "[<0>] wait+0x8/0x40\n[<0>] wait+0x8/0x41\n";
	const uint64_t expected[] = { 0x1128, 0x1024, 0x9002 };

	write_text("kallsyms",
		   "0000000000001000 t wait\n0000000000001020 T entry\n0000000000001020 t alias\n"
		   "0000000000001120 t wait\n0000000000001160 T last\n0000000000009000 t "
		   "in_module\t[disk]\n");
	assert_ok(kernel_addresses_load(&addresses, "kallsyms"));
	assert_ok(kernel_addresses_parse_stack(&addresses, known, &chain));
	assert_ok(kernel_addresses_parse_stack(&addresses, unknown, &chain));
	assert_int_equal(chain.bytes.count, sizeof(expected));
	assert_memory_equal(chain.bytes.items, expected, sizeof(expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_rings_of_256_cpus_fit_in_128_mib),
		cmocka_unit_test(a_wait_is_the_threads_times_and_a_sample_for_each_state),
		cmocka_unit_test(a_short_record_or_an_unknown_event_is_refused),
		cmocka_unit_test(each_form_of_the_syscall_line),
		scratch_test(kernel_frames_are_found_by_name_and_size),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
