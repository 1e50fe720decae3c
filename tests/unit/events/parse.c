// SPDX-License-Identifier: GPL-3.0-or-later
#include <string.h>

#include "collector/events/catalog.h"
#include "collector/events/parse.h"
#include "tests/unit/events/machine.h"

static const struct example {
	const char *typed;
	const char *name;
	uint32_t type;
	uint64_t config;
	uint64_t period; /* 0: by frequency */
	uint64_t frequency;
} examples[] = {
	{ NULL, "cycles", PERF_TYPE_HARDWARE, 0, 0, 1000 },
	{ "cpu_clk_unhalted:100000:0:1:1", "cycles", PERF_TYPE_HARDWARE, 0, 100000, 0 },
	{ "CPU_CLK_UNHALTED:5000:0x00:0", "cycles:u", PERF_TYPE_HARDWARE, 0, 5000, 0 },
	{ "cycles:5000::1:0", "cycles:k", PERF_TYPE_HARDWARE, 0, 5000, 0 },
	{ " CPU-Clock:U:FREQ=99 ", "cpu-clock:u", PERF_TYPE_SOFTWARE, 0, 0, 99 },
	{ "perf::cpu-clock:u=0", "cpu-clock:k", PERF_TYPE_SOFTWARE, 0, 0, 1000 },
	{ "cs:uk:period=0x10", "context-switches", PERF_TYPE_SOFTWARE, 3, 16, 0 },
	{ "cs/period=9/u", "context-switches:u", PERF_TYPE_SOFTWARE, 3, 9, 0 },
	{ "alignment-faults", "alignment-faults", PERF_TYPE_SOFTWARE, 7, 0, 1000 },
	{ "FAULTS:1", "page-faults", PERF_TYPE_SOFTWARE, 2, 1, 0 },
	{ "PERF_COUNT_HW_CACHE_L1D:MISS:READ", "l1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000,
	  0, 1000 },
	{ "r00C0:u", "rc0:u", PERF_TYPE_RAW, 0xc0, 0, 1000 },
	{ "skl::INST_RETIRED:ANY_P:u:period=100000", "INST_RETIRED:ANY_P:u", PERF_TYPE_RAW, 0xc0,
	  100000, 0 },
	{ "SKL::inst_retired.any_p:c=2:i", "INST_RETIRED:ANY_P:i=1:c=2", PERF_TYPE_RAW, 0x28000c0,
	  0, 1000 },
	{ "skl::BR_INST_RETIRED:9000:0x08", "BR_INST_RETIRED:NEAR_RETURN", PERF_TYPE_RAW, 0x8c4,
	  9000, 0 },
	{ "skl::BR_INST_RETIRED:9000:cond:0:1", "BR_INST_RETIRED:CONDITIONAL:u", PERF_TYPE_RAW,
	  0x1c4, 9000, 0 },
	{ "skl::BR_INST_RETIRED:9000:4", "BR_INST_RETIRED:0x4", PERF_TYPE_RAW, 0x4c4, 9000, 0 },
};

/* libpfm4 holds only the tables of the architecture that it was built for. */
static bool knows_skylake(void)
{
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
	assert_ok(catalog_start());
	return pfm_get_pmu_info(PFM_PMU_INTEL_SKL, &pmu) == PFM_SUCCESS;
}

static void both_syntaxes_give_one_name_and_the_right_encoding(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	for (const struct example *example = examples; example < examples + ARRAY_COUNT(examples);
	     example++) {
		if (example->typed && strcasestr(example->typed, "skl::") && !knows_skylake())
			continue;
		assert_ok(parse(&list, example->typed));
		const struct perf_event_attr *attr = first_attr(&list);
		assert_string_equal(list.events.items[0].name, example->name);
		check_encoding(list.events.items[0].encodings.items, example->type, example->config,
			       "0-1");
		assert_int_equal(attr->size, sizeof(*attr));
		assert_int_equal(attr->freq, !example->period);
		assert_int_equal(attr->sample_period, example->period + example->frequency);
		assert_int_equal(attr->exclude_kernel, strstr(example->name, ":u") != NULL);
		assert_int_equal(attr->exclude_user, strstr(example->name, ":k") != NULL);
	}
}

static void the_events_that_skip_libpfm_agree_with_it(void **state)
{
	(void)state;
	static const char *const pairs[] = { "cycles:pp", "perf::cycles:precise=2", "cpu-clock:u",
					     "perf::cpu-clock.u" };
	AUTO_EVENTS struct event_list ours = { 0 };
	AUTO_EVENTS struct event_list theirs = { 0 };
	for (size_t i = 0; i < ARRAY_COUNT(pairs); i += 2) {
		assert_ok(parse(&ours, pairs[i]));
		assert_ok(parse(&theirs, pairs[i + 1]));
		assert_string_equal(ours.events.items[0].name, theirs.events.items[0].name);

		/* libpfm4 clears exclude_hv if it knows this CPU, and the CPU has no such mode. */
		struct perf_event_attr expected = *first_attr(&theirs);
		expected.exclude_hv = 1;
		assert_memory_equal(first_attr(&ours), &expected, sizeof(expected));
	}
}

static void unit_masks_are_kept_and_suggested(void **state)
{
	(void)state;
	if (!knows_skylake())
		skip_because("libpfm4 lacks Skylake");
	AUTO_EVENTS struct event_list list = { 0 };
	assert_ok(parse(&list, "skl::br_inst_retired:near_call"));
	assert_int_equal(list.events.items[0].unit_mask, 2);
	assert_string_equal(list.events.items[0].unit_mask_name, "NEAR_CALL");
	assert_contains(list.events.items[0].description, "Branch instructions");

	assert_fails(parse(&list, "skl::BR_INST_RETIRED:NEAR_CAL"), "did you mean 'NEAR_CALL'");
	assert_fails(parse(&list, "skl::BR_INST_RETIRD"), "did you mean 'BR_INST_RETIRED'");
	assert_fails(parse(&list, "slk::INST_RETIRED"), "'skl'");
}

static void the_request_gives_the_rate_where_the_event_does_not(void **state)
{
	(void)state;
	const char *specs[] = { "cpu-clock,faults:700", "cs" };
	struct event_request request = { .specs = specs, .spec_count = 2, .frequency = 250 };
	AUTO_EVENTS struct event_list list;
	assert_ok(event_list_parse(&list, &request));
	assert_int_equal(list.events.count, 3);
	assert_int_equal(first_attr(&list)->sample_freq, 250);
	assert_int_equal(list.events.items[1].encodings.items[0].attr.sample_period, 700);

	event_list_deinit(&list);
	request.counting = true;
	assert_ok(event_list_parse(&list, &request));
	assert_false(first_attr(&list)->freq || first_attr(&list)->sample_period);
}

static void mistakes_are_explained(void **state)
{
	(void)state;
	static const char *const mistakes[][2] = {
		{ "", "no name" },
		{ "cycles,", "no name" },
		{ "perf::", "no name" },
		{ "cycles:", "nothing follows a colon" },
		{ "cpu-clok", "did you mean 'cpu-clock'" },
		{ "cpu_clk_unhaltd:1000", "did you mean 'CPU_CLK_UNHALTED'" },
		{ "zzzzzzzz", "hotbin list" },
		{ "cpu-clock:perod=5", "did you mean 'period'" },
		{ "cycles:period=0", "whole number from 1" },
		{ "cycles:period=1e6", "not '1e6'" },
		{ "cycles:99999999999999999999", "the count takes" },
		{ "cycles:period=5:freq=5", "two rates" },
		{ "cycles:pppp", "highest precision" },
		{ "cycles:1000:u", "expected a unit mask, not 'u'" },
		{ "cycles:1000:0:2", "takes 0 or 1" },
		{ "cycles:1000:0:0:0", "nothing would count" },
		{ "cycles:1000:0:1:1:1", "more than five fields" },
		{ "cpu-clock:100000:3", "no unit mask or modifier '0x3'" },
		{ "cycles,CPU_CLK_UNHALTED:5000", "asks for cycles a second time" },
		{ "cs,context-switches", "a second time" },
	};
	AUTO_EVENTS struct event_list list = { 0 };
	for (size_t i = 0; i < ARRAY_COUNT(mistakes); i++)
		assert_fails(parse(&list, mistakes[i][0]), mistakes[i][1]);
	assert_ok(parse(&list, "cycles:u,cycles:k"));
}

static void any_mix_of_pieces_is_an_event_or_a_usage_error(void **state)
{
	(void)state;
	static const char *const pieces[] = { "cycles", "cs",	   "skl::", "INST_RETIRED",
					      "r1",	":",	   ":",	    ":",
					      "::",	".",	   ",",	    "=",
					      "u",	"k",	   "0",	    "1",
					      "0x",	"period=", "freq=", " ",
					      "\xff" };
	AUTO_EVENTS struct event_list list = { 0 };
	uint64_t seed = 5;
	for (int step = 0; step < 1500; step++) {
		AUTO_BUFFER struct buffer text = { 0 };
		buffer_put_text(&text, pieces[step % 5]);
		for (uint32_t left = random_below(&seed, 6); left; left--)
			buffer_put_text(&text, pieces[random_below(&seed, ARRAY_COUNT(pieces))]);
		struct error *err = parse(&list, buffer_text(&text));
		if (err)
			assert_int_equal(err->kind, ERROR_USAGE);
		else
			assert_true(first_attr(&list)->sample_period > 0);
		error_destroy(err);
	}
}

static void cpu_lists_may_have_gaps(void **state)
{
	(void)state;
	static const char *const bad[] = { "3-1", "0,", ",0", "0-", "a", "0 1", "0-99999999" };
	AUTO_VECTOR cpu_vector cpus = { 0 };
	set_online("3,0,2-3,1024\n");
	assert_ok(cpus_online("sys", &cpus));
	assert_int_equal(cpus.count, 4);
	assert_memory_equal(cpus.items, ((int[]){ 0, 2, 3, 1024 }), 4 * sizeof(int));
	for (size_t i = 0; i < ARRAY_COUNT(bad); i++)
		assert_fails(cpus_parse(bad[i], &cpus), "not a list of CPUs");
	assert_fails(cpus_online("absent", &cpus), "needs sysfs");
}

static void each_core_of_a_hybrid_cpu_gets_its_own_pmu(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	make_hybrid();
	assert_ok(parse(&list, "instructions,rc0,cpu-clock"));
	const struct event *events = list.events.items;
	assert_int_equal(events[0].encodings.count, 2);
	check_encoding(&events[0].encodings.items[0], PERF_TYPE_HARDWARE, 0x400000001, "0,2,3");
	check_encoding(&events[0].encodings.items[1], PERF_TYPE_HARDWARE, 0xa00000001, "4,5,7");
	check_encoding(&events[1].encodings.items[0], 4, 0xc0, "0,2,3");
	check_encoding(&events[1].encodings.items[1], 10, 0xc0, "4,5,7");
	assert_int_equal(events[2].encodings.count, 1);
	check_encoding(&events[2].encodings.items[0], PERF_TYPE_SOFTWARE, 0, "0,2-5,7");

	set_online("4-5\n");
	assert_ok(parse(&list, "cycles"));
	assert_int_equal(list.events.items[0].encodings.count, 1);
	check_encoding(list.events.items[0].encodings.items, PERF_TYPE_HARDWARE, 0xa00000000,
		       "4-5");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(both_syntaxes_give_one_name_and_the_right_encoding),
		scratch_test(the_events_that_skip_libpfm_agree_with_it),
		scratch_test(unit_masks_are_kept_and_suggested),
		scratch_test(the_request_gives_the_rate_where_the_event_does_not),
		scratch_test(mistakes_are_explained),
		scratch_test(any_mix_of_pieces_is_an_event_or_a_usage_error),
		scratch_test(cpu_lists_may_have_gaps),
		scratch_test(each_core_of_a_hybrid_cpu_gets_its_own_pmu),
	};
	setenv("LIBPFM_ENCODE_INACTIVE", "1", true);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
