// SPDX-License-Identifier: GPL-3.0-or-later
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

/* A thread ran for 4 s: one on the first CPU, and three on the second. */
static void multiplexing_is_told_apart_from_time_on_other_cpus(void **state)
{
	(void)state;
	const struct event_reading first = { .enabled = 4 * SECOND, .running = SECOND };
	const struct event_reading second = { .enabled = 4 * SECOND, .running = 3 * SECOND };
	AUTO_BUFFER struct buffer note = { 0 };
	struct counter_share share = { 0 };

	counter_share_add(&share, first, first);
	counter_share_put_note(&note, &share, "cycles");
	assert_int_equal(note.bytes.count, 0);
	counter_share_add(&share, first, second);
	counter_share_put_note(&note, &share, "cycles");
	assert_contains(buffer_text(&note),
			"cycles was multiplexed: it had a counter for only 50%");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(each_online_cpu_is_sampled_by_its_own_pmu),
		scratch_test(cpus_that_come_or_go_are_noted_once),
		scratch_test(multiplexing_is_told_apart_from_time_on_other_cpus),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
