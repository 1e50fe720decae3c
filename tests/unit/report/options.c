// SPDX-License-Identifier: GPL-3.0-or-later
/* Details, extra columns, sorting and merging, on made-up samples. */
#include "libbase/command.h"
#include "report/names/elide.h"
#include "tests/unit/report/fixture.h"

static void save_sort(struct fixture *f)
{
	add(f, "/lib/libc.so", "msort", 50, .start = 0x3f960);
	add(f, "/bin/app", "next", 10, .start = 0x1100);
	add(f, "/bin/app", "compare", 30, .start = 0x1200, .address = 0x1207);
	add(f, "/bin/app", "compare", 10, .start = 0x1200, .address = 0x1202);
	save(f);
}

static void columns_have_opreports_layout(void **state)
{
	struct fixture *f = *state;
	save_sort(f);
	assert_contains(run(f, "-l", "-g", "-a", "-w"),
			"\nvma      samples  cum. samples  %        cum. %     linenr info      "
			"           image name               symbol name\n"
			"0003f960 50       50            50.0000  50.0000    (no location "
			"information)   libc.so                  msort\n"
			"00001200 40       90            40.0000  90.0000    (no location "
			"information)   app                      compare\n");
	assert_contains(run(f, "-a", "--format=csv"),
			"compare,40,40000000,40.0000,90,90000000,90.0");
}

static void details_go_by_address_as_shares_of_their_function(void **state)
{
	struct fixture *f = *state;
	save_sort(f);
	assert_string_equal(run(f, "-nd", "-t", "40", "-r"),
			    "00001200 40       40.0000  app                      compare\n"
			    "  00001202 10       25.0000\n"
			    "  00001207 30       75.0000\n"
			    "0003f960 50       50.0000  libc.so                  msort\n"
			    "  0003f960 50       100.000\n");
	assert_contains(run(f, "-d", "-%"), "  00001207 30       30.0000\n");
}

static void assert_order(struct fixture *f, const char *option, const char *first,
			 const char *second, const char *third)
{
	const char *text = run(f, "-ln", option);
	assert_contains(text, first);
	assert_contains(strstr(text, first), second);
	assert_contains(strstr(text, second), third);
}

static void rows_sort_by_each_key(void **state)
{
	struct fixture *f = *state;
	save_sort(f);
	assert_order(f, "-ssample", "msort", "compare", "next");
	assert_order(f, "-r", "next", "compare", "msort");
	assert_order(f, "-svma", "next", "compare", "msort");
	assert_order(f, "-ssymbol", "compare", "msort", "next");
	assert_order(f, "-simage", "compare", "next", "msort");
	assert_order(f, "-simage,vma", "next", "compare", "msort");
}

static void sources_show_and_sort(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main zeta+inlined", 3);
	add_stack(f, "main beta", 1);
	save(f);
	assert_string_equal(
		run(f, "-ng", "-s", "debug"),
		"1        25.0000  beta.c:7                    app                      beta\n"
		"3        75.0000  zeta.c:7                    app                      zeta\n");
	assert_contains(run(f, "-dg"), "100.000  inlined.c:7 (in inlined)\n");
	assert_contains(run(f, "-c", "-g", "-i", "beta"), "  1        100.000  main.c:7 ");
	assert_contains(run(f, "-c", "-%", "-i", "beta"), "  1        25.0000  app ");
}

static void libraries_merge_across_applications(void **state)
{
	struct fixture *f = *state;
	add(f, "/lib/libc.so", "msort", 3);
	add(f, "/lib/libc.so", "msort", 1, .application = "/bin/other");
	save(f);
	assert_contains(run(f, "-%"), "\t        1 25.0000 libc.so\n");
	assert_string_equal(run(f, "-n", "-m", "lib"), "        4 100.000 libc.so\n");
}

static void unit_masks_merge_only_within_an_event(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "main", 3, .event = "skl::L2:HIT");
	add(f, "/bin/app", "main", 2, .event = "skl::L2:MISS");
	add(f, "/bin/app", "main", 1, .event = "skl::L3:MISS");
	FOR_EACH_DEFINED(event, &f->profile.events)
		event->unit_mask = table_index(&f->profile.events, event);
	save(f);
	assert_string_equal(run(f, "-n", "--by=event", "-m", "unitmask"),
			    "5        100.000  skl::L2\n"
			    "1        100.000  skl::L3:MISS\n");
	assert_contains(run(f, "-m", "unitmask", "event:skl::L2*", "{}", "{}"),
			"Compared skl::L2 events: 5 samples before, 5 after");
}

static void generated_code_joins_loads_and_names_its_owner(void **state)
{
	struct fixture *f = *state;
	add(f, "[jit]", "hot", 2, .kind = IMAGE_JIT, .start = 0x100, .pid = 7);
	add(f, "[jit]", "hot", 1, .kind = IMAGE_JIT, .start = 0x900, .pid = 7);
	add(f, "[jit]", "hot", 1, .kind = IMAGE_JIT, .start = 0x100, .pid = 8);
	save(f);
	assert_string_equal(run(f, "-ln"), "3        75.0000  [jit]@7                  hot\n"
					   "1        25.0000  [jit]@8                  hot\n");
	assert_contains(run(f, "-l", "--by=pid"), "3        75.0000  7        [jit]  ");
	assert_contains(run(f, "-l", "--format=json"), "\"[jit]\", \"image_pid\": 8,");
	assert_contains(run(f, "-d"), "\n00000900 1 ");
	assert_contains(run(f, "-Xd"), "<bytes id=\"0\">90C3</bytes>");
}

static void an_unknown_speed_is_left_out(void **state)
{
	struct fixture *f = *state;
	f->profile.runs.items[1].cpu_khz = 0;
	save_sort(f);
	assert_contains(run(f, "-l"), "CPU: Test CPU\nCounted ");
}

static void senseless_combinations_get_their_reason(void **state)
{
	static const char *const cases[][3] = {
		{ "-c", "-d", "not instructions" },   { "--inclusive", "-a", "overlap" },
		{ "--tree", "-r", "be used with" },   { "-X", "-a", "no place" },
		{ "-X", "-%", "no percentages" },     { "-d", "--by=line", "split them already" },
		{ "--by=pid", "-svma", "'address'" }, { "-s", "symbl", "did you mean" },
		{ "-m", "libs", "did you mean" },
	};
	struct fixture *f = *state;
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		run(f, cases[i][0], cases[i][1]);
		assert_contains(f->err, cases[i][2]);
		assert_int_equal(f->status, STATUS_USAGE);
	}
}

static void abridged_names_keep_what_tells_most(void **state)
{
	static const char *const cases[][2] = {
		{ "fits<int>(long)", "fits<int>(long)" },
		{ "map<pair<int, long>, less<int> >::at(int)", "map<...>::at(...)" },
		{ "s<int, long, char>::operator<<(int)", "s<...>::operator<<(...)" },
		{ "<Vec<Option<usize>> as Drop>::drop", "<Vec<...> as Drop>::drop" },
		{ "org.example.deeply.nested.Parser.parse", "...nested.Parser.parse" },
	};
	(void)state;
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		AUTO_BUFFER struct buffer out = { 0 };
		elide_name(cases[i][0], 25, &out);
		assert_string_equal(buffer_text(&out), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(columns_have_opreports_layout),
		report_test(details_go_by_address_as_shares_of_their_function),
		report_test(rows_sort_by_each_key),
		report_test(sources_show_and_sort),
		report_test(libraries_merge_across_applications),
		report_test(unit_masks_merge_only_within_an_event),
		report_test(generated_code_joins_loads_and_names_its_owner),
		report_test(an_unknown_speed_is_left_out),
		report_test(senseless_combinations_get_their_reason),
		cmocka_unit_test(abridged_names_keep_what_tells_most),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
