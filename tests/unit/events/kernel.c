// SPDX-License-Identifier: GPL-3.0-or-later
/* Events that sysfs and tracefs describe. */
#include "tests/unit/events/machine.h"

#define DEVICES "sys/bus/event_source/devices/"
#define TRACEFS "sys/kernel/tracing/events/"

static void make_amd(void)
{
	write_text(DEVICES "cpu/type", "4\n");
	write_text(DEVICES "cpu/format/event", "config:0-7,32-35\n");
	write_text(DEVICES "cpu/format/umask", "config:8-15\n");
	write_text(DEVICES "cpu/format/inv", "config:23\n");
	write_text(DEVICES "cpu/format/ldlat", "config1:0-63\n");
	write_text(DEVICES "cpu/format/filter", "config3:4-11\n");
	write_text(DEVICES "cpu/format/broken", "config:9-3\n");
	write_text(DEVICES "cpu/events/misses", "event=0x64,umask=0x09\n");
	write_text(DEVICES "cpu/events/loads", "event=0xcd,ldlat=?\n");
}

static void terms_fill_the_bits_that_their_formats_name(void **state)
{
	(void)state;
	static const struct {
		const char *typed;
		const char *name;
		uint64_t config;
	} examples[] = {
		{ "cpu/event=0x3c,umask=0/", "cpu/event=0x3c,umask=0/", 0x3c },
		{ "cpu/event=0x28f,umask=3,inv/u", "cpu/event=0x28f,umask=3,inv/:u", 0x20080038f },
		{ "cpu/misses/:k", "cpu/misses/:k", 0x964 },
		{ "cpu/umask=2,MISSES,period=9/", "cpu/umask=2,MISSES/", 0xb64 },
		{ "cpu/config=0x1234,name='mine'/:500", "mine", 0x1234 },
		{ "cpu/r1a8/", "cpu/r1a8/", 0x1a8 },
		{ "misses:u", "misses:u", 0x964 },
		{ "Loads/ldlat=3,inv/", "Loads/ldlat=3,inv/", 0x8000cd },
		{ "r1a8/name=mine/k", "mine", 0x1a8 },
	};
	AUTO_EVENTS struct event_list list = { 0 };
	make_amd();
	for (size_t i = 0; i < ARRAY_COUNT(examples); i++) {
		assert_ok(parse(&list, examples[i].typed));
		assert_string_equal(list.events.items->name, examples[i].name);
		check_encoding(list.events.items->encodings.items, 4, examples[i].config, "0-1");
	}
	assert_ok(parse(&list, "cpu/loads,ldlat=30,period=7/upp,cs"));
	assert_int_equal(list.events.count, 2);
	assert_int_equal(first_attr(&list)->config1, 30);
	assert_int_equal(first_attr(&list)->sample_period, 7);
	assert_int_equal(first_attr(&list)->precise_ip, 2);
	assert_true(first_attr(&list)->exclude_kernel);
	assert_ok(parse(&list, "cpu/filter=0x21/"));
	assert_int_equal(list.events.items->config3, 0x210);
}

static void mistakes_in_terms_are_explained(void **state)
{
	(void)state;
	static const char *const mistakes[][2] = {
		{ "cpu/event=1", "its second slash" },
		{ "/event=1/", "lacks a PMU" },
		{ "cpuu/event=1/", "did you mean 'cpu'" },
		{ "cpu/evnt=1/", "did you mean 'event'" },
		{ "cpu/umask=256/", "at most 0xff" },
		{ "cpu/umask=x/", "takes a number" },
		{ "cpu/inv,,/", "empty term" },
		{ "cpu/loads/", "needs a value for ldlat" },
		{ "cpu/loads,misses,ldlat=1/", "two events" },
		{ "cpu/broken/", "does not support the format" },
		{ "cpu/misses/x", "no modifier 'x'" },
		{ "cpu/misses,period=1/:5", "two rates" },
		{ "cpu/name=/", "one name" },
		{ "cpu/faults/", "no event or term 'faults'" },
		{ "misses:5:3", "no unit masks" },
		{ "inv", "no such event" },
		{ "cycles/call-graph=fp/", "no term 'call-graph=fp'" },
		{ "{cycles,cs}", "leave out the braces" },
		{ "mem:0x1000/8:w", "breakpoints are not supported" },
		{ "cs:uD", ":pinned" },
	};
	AUTO_EVENTS struct event_list list = { 0 };
	make_amd();
	for (size_t i = 0; i < ARRAY_COUNT(mistakes); i++)
		assert_fails(parse(&list, mistakes[i][0]), mistakes[i][1]);
}

static void cpu_stands_for_the_core_types_that_have_the_event(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	make_hybrid();
	write_text(DEVICES "cpu_core/events/slots", "config=0x400\n");
	assert_ok(parse(&list, "cpu/slots/,cpu/config=5/"));
	const struct event *events = list.events.items;
	assert_int_equal(events[0].encodings.count, 1);
	check_encoding(events[0].encodings.items, 4, 0x400, "0,2-3");
	assert_int_equal(events[1].encodings.count, 2);
	check_encoding(events[1].encodings.items, 10, 5, "4-5,7");
	assert_fails(parse(&list, "uncore_imc/config=1/"), "cannot be sampled");

	assert_ok(parse(&list, "slots,cpu_atom/cycles/,cpu_core/L1-dcache-load-misses/"));
	events = list.events.items;
	check_encoding(events[0].encodings.items, 4, 0x400, "0,2-3");
	check_encoding(events[1].encodings.items, PERF_TYPE_HARDWARE, 0xa00000000, "4-5,7");
	check_encoding(events[2].encodings.items, PERF_TYPE_HW_CACHE, 0x400010000, "0,2-3");
}

static void only_the_instances_of_one_pmu_are_added_up(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	write_text(DEVICES "uncore_cha_2/type", "20\n");
	write_text(DEVICES "uncore_cha_2/events/ticks", "config=1\n");
	write_text(DEVICES "uncore_cha_10/type", "21\n");
	write_text(DEVICES "uncore_cha_10/events/ticks", "config=1\n");
	assert_ok(parse(&list, "ticks,cha/ticks/,ch*/ticks/"));
	FOR_EACH(event, &list.events) {
		assert_int_equal(event->encodings.count, 2);
		check_encoding(&event->encodings.items[1], 21, 1, "0-1");
	}

	write_text(DEVICES "uncore_iio/type", "22\n");
	write_text(DEVICES "uncore_iio/events/ticks", "config=2\n");
	assert_fails(parse(&list, "ticks"), "as in uncore_iio/ticks/");
	assert_fails(parse(&list, "uncore_*/ticks/"), "uncore_cha_2 or uncore_iio");
}

static void tracepoints_are_found_by_name_or_glob(void **state)
{
	(void)state;
	AUTO_EVENTS struct event_list list = { 0 };
	assert_fails(parse(&list, "made:up_*"), "mount -t tracefs");
	write_text("sys/kernel/debug/tracing/events/made/old/id", "3\n");
	assert_ok(parse(&list, "made:old"));

	write_text(TRACEFS "enable", "0\n");
	write_text(TRACEFS "made/enable", "0\n");
	write_text(TRACEFS "made/up_two/id", "12\n");
	write_text(TRACEFS "made/up_one/id", "11\n");
	assert_ok(parse(&list, "MADE:up_two"));
	assert_string_equal(list.events.items->name, "made:up_two");
	check_encoding(list.events.items->encodings.items, PERF_TYPE_TRACEPOINT, 12, "0-1");
	assert_false(first_attr(&list)->freq);
	assert_int_equal(first_attr(&list)->sample_period, 1);

	assert_ok(parse(&list, "*:*:100,cs:u"));
	assert_int_equal(list.events.count, 3);
	assert_string_equal(list.events.items->name, "made:up_one");
	assert_int_equal(first_attr(&list)->sample_period, 100);

	assert_ok(parse(&list, "made:up_one/period=7/u"));
	assert_string_equal(list.events.items->name, "made:up_one:u");
	assert_int_equal(first_attr(&list)->sample_period, 7);

	assert_fails(parse(&list, "made:up_onr"), "did you mean 'made:up_one'");
	assert_fails(parse(&list, "made:x*"), "no such event or tracepoint");
	assert_fails(parse(&list, "made:up_one:x"), "no modifier 'x'");
	assert_fails(parse(&list, "made:up_one:5:3"), "no unit masks");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(terms_fill_the_bits_that_their_formats_name),
		scratch_test(mistakes_in_terms_are_explained),
		scratch_test(cpu_stands_for_the_core_types_that_have_the_event),
		scratch_test(only_the_instances_of_one_pmu_are_added_up),
		scratch_test(tracepoints_are_found_by_name_or_glob),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
