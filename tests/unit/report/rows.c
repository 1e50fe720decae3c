// SPDX-License-Identifier: GPL-3.0-or-later
/* Which rows a report has, and their layout in text. */
#include <jansson.h>

#include "report/data/load.h"
#include "report/formats/records.h"
#include "report/formats/text_parts.h"
#include "report/views/report_table.h"
#include "report/views/table_builder.h"
#include "tests/unit/report/fixture.h"

/* As in a session from before causes had codes. */
#define STRIPPED "it is stripped, and no debug file was found"

#define PREAMBLE                                                                             \
	"CPU: Test CPU, speed 2245.78 MHz (estimated)\n"                                     \
	"Counted cpu-clock events (CPU time) with a unit mask of 0x00 (No unit mask) count " \
	"1000000\n"

static void save_sort(struct fixture *f)
{
	add(f, "/lib/libc.so.6", "msort", 400, .pid = 7);
	add(f, "/lib/libc.so.6", "msort", 35, .pid = 8, .cpu = CPU_UNKNOWN);
	add(f, "/bin/app", "next", 238, .pid = 7, .start = 0x1100);
	add(f, "/bin/app", "_ZN2ns7compareEii", 75, .pid = 7, .start = 0x1200, .address = 0x1207);
	save(f);
}

static void summary_has_opreports_layout(void **state)
{
	struct fixture *f = *state;
	save_sort(f);
	assert_string_equal(run(f, "--format=text"), PREAMBLE "cpu-clock:1000000|\n"
							      "  samples|      %|\n"
							      "------------------\n"
							      "      748 100.000 app\n"
							      "\tcpu-clock:1000000|\n"
							      "\t  samples|      %|\n"
							      "\t------------------\n"
							      "\t      435 58.1551 libc.so.6\n"
							      "\t      313 41.8449 app\n");
	assert_string_equal(f->err, "");
	assert_string_equal(run(f, "-n", "-f", "-t", "50%"),
			    "      748 100.000 /bin/app\n"
			    "\t      435 58.1551 /lib/libc.so.6\n");
}

static void symbols_have_opreports_layout(void **state)
{
	struct fixture *f = *state;
	save_sort(f);
	assert_string_equal(run(f, "-l"), PREAMBLE
			    "samples  %        image name               symbol name\n"
			    "435      58.1551  libc.so.6                msort\n"
			    "238      31.8182  app                      next\n"
			    "75       10.0267  app                      ns::compare(int, int)\n");
	assert_contains(run(f, "-l", "-D", "none"), " _ZN2ns7compareEii\n");
}

static void keys_become_columns_in_their_order(void **state)
{
	struct fixture *f = *state;
	save_sort(f);
	assert_string_equal(run(f, "--by=comm,pid,cpu"),
			    PREAMBLE "samples  %        comm             pid      cpu\n"
				     "713      95.3209  app              7        0\n"
				     "35        4.6791  app              8        -\n");
	assert_string_equal(run(f, "-n", "--by=address", "-i", "ns::*"),
			    "75       100.000  00001207\n");
}

static void symbols_are_selected_by_any_form_of_their_name(void **state)
{
	static const char *const forms[] = { "ns::compare", "ns::compare(int, int)",
					     "_ZN2ns7compareEii", "*comp*",
					     "ns::compare(int\\, int)" };
	struct fixture *f = *state;
	save_sort(f);
	for (size_t i = 0; i < ARRAY_COUNT(forms); i++)
		assert_string_equal(run(f, "-n", "--by=symbol", "-i", forms[i]),
				    "75       100.000  ns::compare(int, int)\n");
	assert_string_equal(run(f, "-n", "--by=symbol", "-i", "next, msort", "-e", "m*"),
			    "238      100.000  next\n");
}

static void events_stay_apart_and_shares_go_by_period(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "A", 100, .period = 1);
	add(f, "/bin/app", "B", 1, .period = 900);
	add(f, "/bin/app", "A", 3, .period = 5, .event = "page-faults");
	save(f);
	assert_string_equal(run(f, "-n", "--by=symbol"), "1        90.0000  0              0  B\n"
							 "100      10.0000  3        100.000  A\n");
	assert_string_equal(run(f, "-n", "--by=event"), "101      100.000  cpu-clock\n"
							"3        100.000  page-faults\n");
	assert_string_equal(run(f, "--format=csv", "--by=symbol"),
			    "event,symbol,samples,period,percent\n"
			    "cpu-clock,B,1,900,90.0000\n"
			    "cpu-clock,A,100,100,10.0000\n"
			    "page-faults,A,3,15,100.0000\n");
}

static void namesakes_stay_apart(void **state)
{
	struct fixture *f = *state;
	add(f, "/a/lib.so", "init", 4, .start = 0x100);
	add(f, "/a/lib.so", "init", 3, .start = 0x200);
	add(f, "/b/lib.so", "init", 2, .start = 0x100, .build_id = "aa");
	add(f, "/b/lib.so", "init", 1, .start = 0x100, .build_id = "bb");
	save(f);
	assert_string_equal(run(f, "-n", "-l"),
			    "4        40.0000  /a/lib.so                init\n"
			    "3        30.0000  /a/lib.so                init\n"
			    "2        20.0000  /b/lib.so@aa             init\n"
			    "1        10.0000  /b/lib.so@bb             init\n");
	assert_contains(run(f, "--format=json", "--by=image"),
			"{\"image\": \"/b/lib.so\", \"build\": \"aa\", \"samples\": 2,");
	assert_contains(f->out, "{\"image\": \"/a/lib.so\", \"samples\": 7,");
}

static void nameless_code_has_rows_and_reasons(void **state)
{
	struct fixture *f = *state;
	for (uint64_t i = 0; i < 2; i++) {
		add(f, "[kernel]", NULL, 20, .address = UINT64_MAX - i, .kind = IMAGE_KERNEL,
		    .problem = "kallsyms hides its addresses");
		add(f, "/bin/app", NULL, 15, .start = 0x1100, .address = 0x1104 + i);
		add(f, NULL, NULL, 10, .address = 0x7000 + i);
	}
	add(f, "/bin/app", NULL, 9, .start = 0x1200);
	add(f, "/bin/app", NULL, 1, .address = 0x1303);
	save(f);
	assert_string_equal(run(f, "-n", "-l"),
			    "40       40.0000  [kernel]                 [kernel]\n"
			    "30       30.0000  app                      app+0x1100\n"
			    "20       20.0000  [unknown]                [unknown]\n"
			    "9         9.0000  app                      app+0x1200\n"
			    "1         1.0000  app                      app+0x1303\n");
	assert_contains(f->err, "20 samples (20.00%) unmapped");
	assert_contains(f->err, "80 samples (80.00%) unnamed");
	assert_contains(f->err, "[kernel]: kallsyms hides its addresses (40 samples)");
}

static void a_few_samples_in_stripped_code_take_one_line(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "main", 9);
	add(f, "/bin/tool", NULL, 1, .problem = STRIPPED);
	save(f);
	run(f, "-l");
	assert_string_equal(f->err,
			    "hotbin: 1 sample (10.00%) unnamed: in code that has no symbol; "
			    "1 in the stripped /bin/tool\n");

	add(f, "/bin/tool", NULL, 9, .problem = STRIPPED);
	save(f);
	run(f, "-l");
	assert_contains(f->err, "/bin/tool: " STRIPPED " (10 samples)");
	assert_contains(f->err, "install debug packages");

	add(f, "/bin/app", "main", 2000);
	save(f);
	run(f, "-l");
	assert_string_equal(f->err, "hotbin: 10 samples (0.50%) unnamed: in code that has no "
				    "symbol; 10 in the stripped /bin/tool\n");
}

static void a_comma_parts_names_unless_brackets_enclose_it(void **state)
{
	static const char *const names[] = {
		"operator<", "operator>", "A::operator<<(int, int)", "B<1, 2>::f", "open(", "z",
	};
	struct fixture *f = *state;
	AUTO_BUFFER struct buffer list = { 0 };
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		add(f, "/bin/app", names[i], 1, .start = i);
		buffer_printf(&list, "%s%s", i ? "," : "", names[i]);
	}
	add(f, "/bin/app", "other", 10, .start = 100);
	save(f);

	assert_contains(run(f, "--format=json", "-i", buffer_text(&list)), "\"selected\": 6}");
	assert_string_equal(f->err, "");
}

static void two_builds_in_one_session_are_compared(void **state)
{
	struct fixture *f = *state;
	add(f, "/old/app", "work", 100, .application = "/old/app");
	add(f, "/new/app", "work", 300, .application = "/new/app");
	save(f);

	assert_string_equal(run(f, "-n", "-l", "--format=csv", "{ /old/app }", "{ /new/app }"),
			    "/new/app,work,100,100000000,100.0000,300,300000000,100.0000,0.0000,"
			    "0.0000,200000000,200.0000,grew\n");
}

static void percentages_are_rounded_as_by_printf(void **state)
{
	(void)state;
	for (uint64_t part = 1; part < 16000; part++) {
		AUTO_BUFFER struct buffer ours = { 0 };
		AUTO_BUFFER struct buffer theirs = { 0 };
		put_percent(&ours, (struct weight){ 1, part }, (struct weight){ 1, 16000 });
		buffer_printf(&theirs, "%7.4f", 100.0 * (double)part / 16000);
		assert_string_equal(buffer_text(&ours), buffer_text(&theirs));
	}
}

static void decimals_are_those_of_printf(void **state)
{
	uint64_t seed = 5;
	(void)state;

	for (int i = 0; i < 20000; i++) {
		double value = ((double)random_below(&seed, 1 << 20) - 1000) /
			       (double)(i % 2 ? 1 + random_below(&seed, 1 << 28) : 32);
		value *= i % 100 ? 1 : 1e15;
		AUTO_BUFFER struct buffer ours = { 0 };
		AUTO_BUFFER struct buffer theirs = { 0 };
		put_decimal(&ours, value, i % 5);
		buffer_printf(&theirs, "%.*f", i % 5, value);
		assert_string_equal(buffer_text(&ours), buffer_text(&theirs));
	}
}

static void tiny_shares_are_those_of_printf(void **state)
{
	(void)state;

	for (uint64_t whole = 100000000; whole < UINT64_C(1) << 50; whole *= 20) {
		for (uint64_t part = 1; part < 1000; part++) {
			AUTO_BUFFER struct buffer ours = { 0 };
			AUTO_BUFFER struct buffer theirs = { 0 };
			put_percent(&ours, (struct weight){ 1, part }, (struct weight){ 1, whole });
			buffer_printf(&theirs, "%7.1e", 100.0 * (double)part / (double)whole);
			assert_string_equal(buffer_text(&ours), buffer_text(&theirs));
		}
	}
}

static void appended_runs_and_named_sessions_add_up(void **state)
{
	struct fixture *f = *state;
	save_sort(f);
	save_sort(f);
	add(f, "/lib/libc.so.6", "msort", 5);
	save_as(f, "previous", true);
	assert_contains(run(f, "-l"), "\n870 ");
	assert_contains(run(f, "-l", "session:previous"), "\n5 ");
	assert_contains(run(f, "-l", "session:previous,current,current"), "\n875 ");
}

static json_int_t sum_rows(const char *report)
{
	json_t *root = json_loads(report, JSON_REJECT_DUPLICATES, NULL);
	json_t *rows = json_object_get(root, "rows");
	json_int_t sum = 0;
	for (size_t i = 0; i < json_array_size(rows); i++)
		sum += json_integer_value(json_object_get(json_array_get(rows, i), "samples"));
	json_decref(root);
	return sum;
}

static void rows_add_up_under_any_keys(void **state)
{
	static const char *const images[] = { NULL, "/bin/app", "/a/lib.so", "/b/lib.so" };
	static const char *const symbols[] = { NULL, "f", "g" };
	struct fixture *f = *state;
	uint64_t seed = 1;
	uint64_t total = 0;

	for (int i = 0; i < 200; i++) {
		struct made_hits hits = {
			.image = images[random_below(&seed, ARRAY_COUNT(images))]
		};
		hits.symbol =
			hits.image ? symbols[random_below(&seed, ARRAY_COUNT(symbols))] : NULL;
		hits.samples = random_next(&seed) >> 28;
		hits.address = random_below(&seed, 8);
		hits.pid = random_below(&seed, 3);
		hits.cpu = random_below(&seed, 2);
		hits.link = (struct clock_link){ 1, 1 };
		hits.second = random_below(&seed, 3);
		hits.parent_pid = random_below(&seed, 2);
		hits.event = i % 3 ? NULL : "cycles";
		hits.state = i % 5 ? STATE_NONE : (enum run_state)random_below(&seed, RUN_STATES);
		add_hits(f, hits);
		total += hits.samples;
	}
	save(f);

	assert_int_equal(sum_rows(run(f, "--format=json")), total);
	for (int i = 0; i < 40; i++) {
		AUTO_BUFFER struct buffer keys = { 0 };
		for (int more = i % 4; more >= 0; more--)
			buffer_printf(&keys, "%s%s", key_word(random_below(&seed, KEY_KINDS)),
				      more ? "," : "");
		assert_int_equal(sum_rows(run(f, "--format=json", "--by", buffer_text(&keys))),
				 total);
	}
}

static void weights_take_memory_only_where_samples_fell(void **state)
{
	enum {
		THREADS = 500
	};
	struct fixture *f = *state;
	for (uint32_t tid = 1; tid <= THREADS; tid++) {
		char name[16];
		snprintf(name, sizeof(name), "f%u", tid);
		add(f, "/bin/app", name, tid, .pid = tid, .cpu = tid % 4, .start = 0x100ULL * tid);
	}
	save(f);

	CLEANUP(selection_deinit) struct selection selection = { 0 };
	CLEANUP(dataset_deinit) struct dataset data = { 0 };
	CLEANUP(report_table_deinit) struct report_table table = { 0 };
	struct view view = { .column_keys = { { KEY_TID, KEY_CPU }, 2 } };
	view_add_level(&view, KEY_SYMBOL);
	assert_null(dataset_load(&data, &selection));
	assert_null(report_table_build(&table, &data, &view));

	assert_int_equal(table.classes.count, THREADS);
	uint32_t cells = table.weights.row_starts.items[table.rows.count];
	assert_int_equal(cells, 2 * THREADS); /* each row, and the root */
	const struct row *heaviest = report_table_root(&table)->children.items[0];
	assert_int_equal(weight_in_class(heaviest->weights, THREADS - 1).samples, THREADS);
	assert_int_equal(weight_in_class(heaviest->weights, 0).samples, 0);
}

static void a_sparse_matrix_agrees_with_a_dense_one(void **state)
{
	enum {
		ROWS = 40,
		CLASSES = 30
	};
	(void)state;
	uint64_t seed = 1;
	uint64_t dense[ROWS + 1][CLASSES] = { 0 };
	CLEANUP(weight_matrix_deinit) struct weight_matrix matrix = { 0 };

	for (uint64_t samples = 1; samples < 600; samples++) {
		uint32_t row = random_below(&seed, ROWS / 2) * 2;
		size_t class = random_below(&seed, CLASSES);
		dense[row][class] += samples;
		assert_null(weight_matrix_add(&matrix, row, class, (struct weight){ samples, 0 }));
	}
	assert_null(weight_matrix_finish(&matrix));
	for (uint32_t row = 0; row <= ROWS; row++) {
		for (size_t class = 0; class < CLASSES; class ++)
			assert_int_equal(
				weight_in_class(weight_matrix_row(&matrix, row), class).samples,
				dense[row][class]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(summary_has_opreports_layout),
		report_test(symbols_have_opreports_layout),
		report_test(keys_become_columns_in_their_order),
		report_test(symbols_are_selected_by_any_form_of_their_name),
		report_test(events_stay_apart_and_shares_go_by_period),
		report_test(namesakes_stay_apart),
		report_test(nameless_code_has_rows_and_reasons),
		report_test(a_few_samples_in_stripped_code_take_one_line),
		report_test(a_comma_parts_names_unless_brackets_enclose_it),
		report_test(two_builds_in_one_session_are_compared),
		cmocka_unit_test(percentages_are_rounded_as_by_printf),
		cmocka_unit_test(decimals_are_those_of_printf),
		cmocka_unit_test(tiny_shares_are_those_of_printf),
		report_test(appended_runs_and_named_sessions_add_up),
		report_test(rows_add_up_under_any_keys),
		report_test(weights_take_memory_only_where_samples_fell),
		cmocka_unit_test(a_sparse_matrix_agrees_with_a_dense_one),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
