// SPDX-License-Identifier: GPL-3.0-or-later
#include <unistd.h>

#include "collector/record/hotplug.h"
#include "collector/sources/rings/multiplexing.h"
#include "libbase/clock.h"
#include "tests/unit/collector/rig.h"
#include "tests/unit/events/machine.h"

static void each_online_cpu_is_sampled_by_its_own_pmu(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	make_hybrid();
	set_online("0,2-3\n");
	write_text("sys/bus/event_source/devices/cpu_core/cpus", "0-2\n");
	write_text("sys/bus/event_source/devices/cpu_atom/cpus", "3-4\n");
	assert_ok(parse(&list, "rc0"));

	const uint32_t pmus[] = { 4, 0, 4, 10, 0 };
	for (size_t cpu = 0; cpu < ARRAY_COUNT(pmus); cpu++) {
		const struct event_encoding *encoding =
			cpus_encoding_for(list.events.items, (int)cpu);
		assert_int_equal(encoding ? encoding->attr.type : 0, pmus[cpu]);
	}
}

static struct error *add_cpu(struct source *source, int cpu, bool *is_sampled)
{
	(void)source;
	*is_sampled = cpu == 1;
	return NULL;
}

static void cpus_that_come_or_go_are_noted_once(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	AUTO_VECTOR cpu_vector known = { 0 };
	rig_init(&rig, (struct pipeline_options){ 0 });
	assert_ok(cpus_parse("0,2-3", &known));
	struct source source = { .type = &(struct source_type){ .add_cpu = add_cpu },
				 .pipeline = rig.pipeline };
	set_online("0-2,4\n");
	assert_ok(hotplug_check("sys", &known, &source));
	assert_ok(hotplug_check("sys", &known, &source));
	rig_finish(&rig);

	const struct profile *result = &rig.result;
	assert_int_equal(result->notes.count, 1 + 3);
	assert_contains(profile_text(result, result->notes.items[1].text), "CPU 3 went offline");
	assert_contains(profile_text(result, result->notes.items[2].text),
			"CPU 1 came online during the recording, and was sampled");
	assert_contains(profile_text(result, result->notes.items[3].text),
			"CPU 4 came online during the recording, and was not sampled");
}

/* Makes the event's next read give these times, in seconds. */
static void next_reading(int write_end, uint64_t enabled, uint64_t running)
{
	const uint64_t values[] = { 0, enabled * SECOND, running * SECOND, 0 };
	assert_int_equal(write(write_end, values, sizeof(values)), sizeof(values));
}

/*
 * A thread runs for 20 s on one CPU, and for 30 s on others. Sampling starts after 4 s of those 20,
 * and is paused for 6 more.
 */
static void check_multiplexing(bool is_system_wide, uint64_t running, const char *expected)
{
	AUTO_EVENTS struct event_list list = { 0 };
	AUTO_RIG struct rig rig;
	int sampling[2];
	int sideband[2];
	assert_ok(parse(&list, "instructions"));
	assert_int_equal(pipe(sampling) | pipe(sideband), 0);
	rig_init(&rig, (struct pipeline_options){ 0 });

	const struct cpu_rings rings = { 0 };
	struct open_event open[] = {
		{ .fd = sampling[0], .event = 0, .rings = &rings },
		{ .fd = sideband[0], .event = SIDEBAND_EVENT, .rings = &rings, .attr.task = 1 },
	};
	struct sampler sampler = { .options.events = &list };
	sampler.open.items = open;
	sampler.open.count = ARRAY_COUNT(open);

	CLEANUP(multiplexing_deinit) struct multiplexing multiplexing;
	assert_ok(multiplexing_init(&multiplexing, &sampler, is_system_wide, false));
	next_reading(sideband[1], 10, 4);
	multiplexing_resume(&multiplexing);
	next_reading(sideband[1], 20, 9);
	multiplexing_pause(&multiplexing);
	multiplexing_pause(&multiplexing);
	next_reading(sideband[1], 40, 15);
	multiplexing_resume(&multiplexing);
	next_reading(sideband[1], 50, 20);
	next_reading(sampling[1], 40, running);
	assert_ok(multiplexing_check(&multiplexing, rig.pipeline));
	rig_finish(&rig);

	const struct profile *result = &rig.result;
	assert_int_equal(result->notes.count, expected ? 2 : 1);
	if (expected)
		assert_contains(profile_text(result, result->notes.items[1].text), expected);
	for (size_t end = 0; end < 2; end++) {
		close(sampling[end]);
		close(sideband[end]);
	}
}

static void multiplexing_is_told_apart_from_pauses_and_other_cpus(void **state)
{
	(void)state;
	check_multiplexing(false, 10, NULL);
	check_multiplexing(false, 3, "instructions was multiplexed: it had a counter for only 30%");
	check_multiplexing(true, 40, NULL);
	check_multiplexing(true, 10, "for only 25%");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(each_online_cpu_is_sampled_by_its_own_pmu),
		scratch_test(cpus_that_come_or_go_are_noted_once),
		scratch_test(multiplexing_is_told_apart_from_pauses_and_other_cpus),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
