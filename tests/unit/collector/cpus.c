// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/hotplug.h"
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

static void cpus_that_come_or_go_are_noted_once(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	AUTO_VECTOR cpu_vector known = { 0 };
	rig_init(&rig, (struct pipeline_options){ 0 });
	assert_ok(cpus_parse("0,2-3", &known));
	set_online("0-2\n");
	assert_ok(hotplug_check("sys", &known, rig.pipeline));
	assert_ok(hotplug_check("sys", &known, rig.pipeline));
	rig_finish(&rig);

	const struct profile *result = &rig.result;
	assert_int_equal(result->notes.count, 1 + 2);
	assert_contains(profile_text(result, result->notes.items[1].text), "CPU 3 went offline");
	assert_contains(profile_text(result, result->notes.items[2].text), "CPU 1 came online");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(each_online_cpu_is_sampled_by_its_own_pmu),
		scratch_test(cpus_that_come_or_go_are_noted_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
