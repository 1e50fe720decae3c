// SPDX-License-Identifier: GPL-3.0-or-later
/* The screen's pages and keys, without a terminal. */
#include <inttypes.h>

#include "report/data/load.h"
#include "report/screen/browser.h"
#include "report/views/callgraph.h"
#include "tests/unit/report/fixture.h"

#define ENTER "\n"
#define ESCAPE "\033"

struct scene {
	struct selection selection;
	struct dataset data;
	struct browser browser;
	struct buffer text;
};

static void scene_deinit(struct scene *scene)
{
	buffer_deinit(&scene->text);
	browser_deinit(&scene->browser);
	dataset_deinit(&scene->data);
}

#define SCENE(name, f)                                   \
	CLEANUP(scene_deinit) struct scene name = { 0 }; \
	show(&(name), f)

/* Shows what the fixture has now, as `top` does after each second. */
static void show(struct scene *scene, struct fixture *f)
{
	scene->selection = (struct selection){ .scope = SCOPE_STACK, .style.omits_inlines = true };
	dataset_deinit(&scene->data);
	memset(&scene->data, 0, sizeof(scene->data));
	assert_ok(dataset_from_profile(&scene->data, &scene->selection, &f->profile, false));
	assert_ok(browser_show(&scene->browser, &scene->data));
}

/* Returns the rows as "SELF TOTAL TEXT", with '>' before the cursor's. */
static const char *press(struct scene *scene, const char *keys)
{
	for (; *keys; keys++)
		assert_ok(browser_press(&scene->browser, *keys == *ENTER    ? PRESS_ENTER
							 : *keys == *ESCAPE ? PRESS_ESCAPE
									    : *keys));

	const struct page *page = browser_page(&scene->browser);
	buffer_clear(&scene->text);
	FOR_EACH(row, &page->rows)
		buffer_printf(&scene->text, "%s%" PRIu64 " %" PRIu64 " %*s%.1s%s\n",
			      row == page_current(page) ? ">" : "", row->self.samples,
			      row->total.samples, (int)row->indent, "", &row->mark, row->text);
	return buffer_text(&scene->text);
}

static void add_program(struct fixture *f)
{
	add_stack(f, "main parse parse read", 50, .pid = 7);
	add_stack(f, "main parse+lex", 30, .pid = 7, .tid = 8, .comm = "worker");
	add_stack(f, "main save read", 18, .pid = 9, .comm = "saver");
	add_stack(f, "main rare deep", 2, .pid = 9, .comm = "saver");
}

static void functions_have_two_orders(void **state)
{
	add_program(*state);
	SCENE(scene, *state);

	assert_string_equal(
		press(&scene, ""),
		">68 68 read\n30 80 parse\n2 2 deep\n0 100 main\n0 18 save\n0 2 rare\n");
	assert_contains(press(&scene, "o"), ">0 100 main\n30 80 parse\n68 68 read\n");
	assert_contains(press(&scene, "i"), "0 80 parse\n68 68 read\n30 30 lex\n");
}

static void a_search_selects_and_c_shows_the_callers(void **state)
{
	add_program(*state);
	SCENE(scene, *state);

	assert_string_equal(press(&scene, "/PARS" ENTER "c"), "30 80 parse\n"
							      "0 0 Callers\n"
							      ">30 80  main\n"
							      "0 50  parse\n"
							      "0 0 Callees\n"
							      "0 50  parse\n"
							      "50 50  read\n");
}

static void the_tree_opens_what_is_heavy_or_sought(void **state)
{
	add_program(*state);
	SCENE(scene, *state);

	assert_string_equal(press(&scene, "t"), ">0 100 -app\n"
						"0 100 -main\n"
						"30 80  -parse\n"
						"0 50   -parse\n"
						"50 50    read\n"
						"0 18  -save\n"
						"18 18    read\n"
						"0 2  +rare\n");
	assert_contains(press(&scene, "/deep" ENTER), "0 2  -rare\n>2 2    deep\n");
	assert_string_equal(press(&scene, "gj" ENTER), "0 100 -app\n>0 100 +main\n");
	press(&scene, "/nowhere" ENTER);
	assert_contains(buffer_text(&scene.browser.message), "Nothing on this page matches");
}

static void narrowing_holds_until_it_is_undone(void **state)
{
	add_program(*state);
	SCENE(scene, *state);

	assert_contains(press(&scene, "p"), ">0 80 7 ");
	assert_string_equal(press(&scene, "/saver" ENTER ENTER),
			    ">18 18 read\n2 2 deep\n0 20 main\n0 18 save\n0 2 rare\n");
	assert_string_equal(press(&scene, "xT/worker" ENTER ENTER), ">30 30 parse\n0 30 main\n");
	assert_contains(press(&scene, ESCAPE), ">68 68 read\n");
	press(&scene, "S");
	assert_contains(buffer_text(&scene.browser.message), "only with --wall");
}

static void a_state_narrows_too(void **state)
{
	add_stack(*state, "main work", 10, .state = STATE_RUNNING);
	add_stack(*state, "main lock", 90, .state = STATE_BLOCKED);
	SCENE(scene, *state);

	assert_string_equal(press(&scene, "S"), ">0 90 blocked\n0 10 running\n");
	assert_string_equal(press(&scene, "j" ENTER), ">10 10 work\n0 10 main\n");
}

static void python_and_waits_start_with_libraries_charged(void **state)
{
	add_stack(*state, "py::f:a.py#3 eval@/bin/python hash@/bin/python", 70, .pid = 7);
	SCENE(scene, *state);

	assert_string_equal(press(&scene, ""), ">70 70 py::f:a.py\n");
	assert_contains(press(&scene, "l"), ">70 70 hash\n");
	show(&scene, *state);
	assert_contains(press(&scene, ""), ">70 70 hash\n");

	add_stack(*state, "lock futex@/lib/libc.so.6", 90, .state = STATE_BLOCKED);
	SCENE(waits, *state);
	assert_string_equal(press(&waits, "e"), ">90 90 lock\n");
}

static void native_code_starts_with_libraries_shown(void **state)
{
	add_stack(*state, "main parse+lex memcpy@/lib/libc.so.6", 9);
	SCENE(scene, *state);

	assert_contains(press(&scene, ""), ">9 9 memcpy\n");
	assert_string_equal(press(&scene, "l"), ">9 9 parse\n0 9 main\n");
	assert_contains(press(&scene, "i"), ">9 9 lex\n");
}

static void events_are_shown_one_at_a_time(void **state)
{
	add_stack(*state, "work", 10);
	add_stack(*state, "touch", 3, .event = "page-faults");
	SCENE(scene, *state);

	assert_string_equal(press(&scene, ""), ">10 10 work\n");
	assert_string_equal(press(&scene, "e"), ">3 3 touch\n");
	assert_string_equal(press(&scene, "e"), ">10 10 work\n");
}

static void the_cursor_keeps_its_function_when_the_order_changes(void **state)
{
	add_program(*state);
	SCENE(scene, *state);

	press(&scene, "/deep" ENTER);
	add_stack(*state, "main new", 500, .pid = 7);
	add_stack(*state, "main rare deep", 98, .pid = 9);
	show(&scene, *state);
	assert_contains(press(&scene, ""), "500 500 new\n>100 100 deep\n");
	assert_contains(press(&scene, "h"), ">500 500 new\n");
}

static void an_interpreted_function_shows_its_lines(void **state)
{
	write_text("x.py", "def f():\n\tg()\n\th()\n");
	add_stack(*state, "py::f:x.py#2 eval@/bin/python!", 10, .pid = 7);
	add_stack(*state, "py::f:x.py#3 py::f:x.py#3 eval@/bin/python!", 30, .pid = 7);
	SCENE(scene, *state);

	assert_contains(press(&scene, "l/py::f" ENTER "a"), "0 0      1  def f():\n"
							    "0 10      2      g()\n"
							    ">0 30      3      h()\n");
	assert_contains(press(&scene, "l"), ">30 30      3      h()\n");
}

static void code_without_its_file_says_why(void **state)
{
	add(*state, "/nowhere/app", "work", 10, .start = 0x1000, .build_id = "abcd");
	SCENE(scene, *state);

	assert_contains(press(&scene, "a"), "/nowhere/app: ");
	assert_contains(press(&scene, ""), "10 10 (on no known line)");
}

static void add_random_stacks(struct fixture *f, uint64_t *seed)
{
	for (int i = 0; i < 300; i++) {
		AUTO_BUFFER struct buffer stack = { 0 };
		for (uint32_t depth = 1 + random_below(seed, 8); depth--;)
			buffer_printf(&stack, "%c%s", 'a' + random_below(seed, 6),
				      depth ? " " : "");
		add_stack(f, buffer_text(&stack), 1 + random_below(seed, 9),
			  .pid = random_below(seed, 3),
			  .application = random_below(seed, 2) ? "/bin/one" : "/bin/two",
			  .end = random_below(seed, 5) ? STACK_WHOLE : STACK_COPY_ENDED);
	}
}

/* The rows after `heading` are the edges, in any order. */
static const struct screen_row *assert_edges(const struct report_table *table,
					     const struct screen_row *heading,
					     const struct call_edge_list *edges)
{
	size_t count = 0;

	FOR_EACH(edge, edges) {
		if (edge->is_self)
			continue;
		const struct screen_row *row = heading + 1;
		while (row->function != row_value(table, edge->other, KEY_SYMBOL))
			row++;
		assert_int_equal(row->total.samples, weight_in_class(edge->weights, 0).samples);
		count++;
	}
	return heading + 1 + MAX(count, 1);
}

static void every_figure_is_that_of_the_call_graph(void **state)
{
	uint64_t seed = 16;
	add_random_stacks(*state, &seed);
	SCENE(scene, *state);

	const struct view view = { .kind = VIEW_CALLGRAPH,
				   .levels[0] = { { KEY_SYMBOL }, 1 },
				   .depth = 1 };
	CLEANUP(report_table_deinit) struct report_table table = { 0 };
	assert_ok(callgraph_build(&table, &scene.data, &view));
	assert_int_equal(browser_page(&scene.browser)->rows.count,
			 report_table_root(&table)->children.count);

	FOR_EACH(each, &report_table_root(&table)->children) {
		struct page *list = browser_page(&scene.browser);
		for (ptrdiff_t i = 0;
		     page_current(list)->function != row_value(&table, *each, KEY_SYMBOL); i++)
			page_move_to(list, i);
		assert_int_equal(page_current(list)->self.samples,
				 weight_in_class((*each)->weights, 0).samples);
		assert_int_equal(page_current(list)->total.samples,
				 weight_in_class((*each)->totals, 0).samples);

		press(&scene, "c");
		const struct page *calls = browser_page(&scene.browser);
		const struct screen_row *callees =
			assert_edges(&table, &calls->rows.items[1], &(*each)->callers);
		assert_ptr_equal(assert_edges(&table, callees, &(*each)->callees),
				 calls->rows.items + calls->rows.count);
		press(&scene, ESCAPE);
	}
}

static void no_run_of_keys_loses_the_cursor(void **state)
{
	static const char keys[] = "ftpTSw?cajkgGhxoeilnN/ab s" ENTER ENTER ESCAPE;
	uint64_t seed = 17;
	add_random_stacks(*state, &seed);
	SCENE(scene, *state);

	for (int i = 0; i < 3000; i++) {
		press(&scene, (char[]){ keys[random_below(&seed, sizeof(keys) - 1)], '\0' });
		if (!random_below(&seed, 50))
			show(&scene, *state);

		const struct page *page = browser_page(&scene.browser);
		assert_true(page->cursor < MAX(page->rows.count, 1));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(functions_have_two_orders),
		report_test(a_search_selects_and_c_shows_the_callers),
		report_test(the_tree_opens_what_is_heavy_or_sought),
		report_test(narrowing_holds_until_it_is_undone),
		report_test(a_state_narrows_too),
		report_test(python_and_waits_start_with_libraries_charged),
		report_test(native_code_starts_with_libraries_shown),
		report_test(events_are_shown_one_at_a_time),
		report_test(the_cursor_keeps_its_function_when_the_order_changes),
		report_test(an_interpreted_function_shows_its_lines),
		report_test(code_without_its_file_says_why),
		report_test(every_figure_is_that_of_the_call_graph),
		report_test(no_run_of_keys_loses_the_cursor),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
