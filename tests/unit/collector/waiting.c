// SPDX-License-Identifier: GPL-3.0-or-later
/* Samples that wait for an image, while the records after them are processed. */
#include "collector/pipeline/waiting_samples.h"

#include <unistd.h>

#include "libbase/clock.h"
#include "tests/unit/collector/rig.h"
#include "tests/unit/elf/binaries.h"

struct wanted_code {
	struct runtime_addr address;
	struct rig *rig;
	uint64_t time;
};

static struct error *map_if_it_holds(void *context, const struct mmap_event *event)
{
	const struct wanted_code *code = context;
	uint32_t pid = (uint32_t)getpid();

	if (event->start.value <= code->address.value && code->address.value < event->end.value)
		rig_add(code->rig, (struct record){ .type = RECORD_MAP,
						    .time = code->time,
						    .ids = { pid, pid },
						    .map = *event });
	return NULL;
}

static void a_waiting_sample_keeps_the_process_that_it_had(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ .is_live = true });

	uint32_t pid = (uint32_t)getpid();
	uintptr_t here = (uintptr_t)getppid; /* a fresh build would be loaded as it is mapped */
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	rig_add(&rig, made_exec(now, pid, "before"));
	assert_ok(procfs_for_each_map(pid, map_if_it_holds,
				      &(struct wanted_code){ { here }, &rig, now + 1 }));
	rig_add(&rig, made_sample(now + 2, pid, here));
	rig_add(&rig, made_exec(now + 3, pid, "after"));
	rig_add(&rig, made_map(now + 4, pid, "[other]", here, 1));
	rig_add(&rig, made_sample(now + 5, pid, here));
	assert_ok(pipeline_advance(rig.pipeline, now + 5));

	/* The later sample has not waited, and the earlier one outlasts a change of profile. */
	rig_rotate(&rig);
	assert_int_equal(rig.result.counts.count, 1);
	assert_int_equal(rig_weight_in(&rig, "[other]").samples, 1);
	rig_finish(&rig);
	assert_int_equal(rig.result.counts.count, 1);
	assert_contains(profile_text(&rig.result, rig.result.symbols.items[1].name), "getppid");
	assert_string_equal(profile_text(&rig.result, rig.result.tasks.items[1].comm), "before");
}

static const struct sample *add_with_stack(struct waiting_samples *waiting, struct image *awaited)
{
	static const uint8_t stack[32 * KIB];
	const struct thread thread = { .process = &(struct process){ .pid = 1 } };
	struct record record = made_sample(1, 1, 0);

	record.sample.stack = cursor_over(stack, sizeof(stack));
	assert_ok(waiting_samples_add(waiting, &record, &thread, awaited));
	return &waiting->samples.items[waiting->samples.count - 1]->record.sample;
}

static void a_slow_image_costs_only_its_own_samples_their_stacks(void **state)
{
	(void)state;
	CLEANUP(waiting_samples_deinit) struct waiting_samples waiting = { 0 };
	char images[8]; /* only their addresses are used */

	while (!add_with_stack(&waiting, (struct image *)&images[0])->stack_was_dropped)
		continue;
	assert_in_range(waiting.bytes, 32 * MIB, 33 * MIB);
	assert_int_equal(add_with_stack(&waiting, (struct image *)&images[1])->stack.left,
			 32 * KIB);

	for (size_t i = 0; !waiting_samples_are_too_many(&waiting); i++)
		add_with_stack(&waiting, (struct image *)&images[i % sizeof(images)]);
	assert_in_range(waiting.bytes, 128 * MIB, 129 * MIB);
}

/* Each takes a little over a MiB while it waits. */
static void add_large_samples(struct rig *rig, uint64_t time, uintptr_t address, size_t count)
{
	static const uint8_t registers[MIB];
	struct record record = made_sample(time, (uint32_t)getpid(), address);

	record.sample.registers = cursor_over(registers, sizeof(registers));
	for (size_t i = 0; i < count; i++)
		rig_add(rig, record);
	assert_ok(pipeline_advance(rig->pipeline, time));
	assert_ok(pipeline_advance(rig->pipeline, time)); /* this one looks at those that wait */
	rig_rotate(rig);
}

static void samples_stop_waiting_once_they_take_too_much_memory(void **state)
{
	(void)state;
	assert_shell("printf '#!/bin/sh\\nexec sleep 60' >stalled && chmod +x stalled");
	AUTO_FREE char *parser = strdup(getenv("HOTBIN_PARSER"));
	setenv("HOTBIN_PARSER", "./stalled", true);
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ .is_live = true });

	uintptr_t here = (uintptr_t)getppid;
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	rig_add(&rig, made_exec(now, (uint32_t)getpid(), "self"));
	assert_ok(procfs_for_each_map((uint32_t)getpid(), map_if_it_holds,
				      &(struct wanted_code){ { here }, &rig, now + 1 }));
	add_large_samples(&rig, now + 2, here, 127);
	assert_int_equal(rig.result.counts.count, 0);

	add_large_samples(&rig, now + 3, here, 1);
	assert_int_equal(rig.result.counts.count, 1);
	assert_int_equal(rig.result.counts.items[0].weight.samples, 128);
	assert_int_equal(profile_leaf(&rig.result, rig.result.counts.items[0].site.node)->symbol,
			 0);
	setenv("HOTBIN_PARSER", parser, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_waiting_sample_keeps_the_process_that_it_had),
		cmocka_unit_test(a_slow_image_costs_only_its_own_samples_their_stacks),
		scratch_test(samples_stop_waiting_once_they_take_too_much_memory),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
