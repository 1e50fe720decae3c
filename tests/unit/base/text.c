// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/text.h"

#include <string.h>

#include "libbase/json.h"
#include "libbase/suggestions.h"
#include "tests/unit/support.h"

static void check_put(void (*put)(struct buffer *, const char *), const char *text,
		      const char *expected)
{
	AUTO_BUFFER struct buffer out = { 0 };
	put(&out, text);
	assert_string_equal(buffer_text(&out), expected);
}

static void only_harmful_bytes_are_escaped(void **state)
{
	(void)state;
	check_put(text_escape, "größe<日本>🔥", "größe<日本>🔥");
	check_put(text_escape, "\033[2J\n\177", "\\x1b[2J\\x0a\\x7f");
	check_put(text_escape, "\xc2\x9b", "\\xc2\\x9b");
	check_put(text_escape, "\xe2\x80\xac", "\\xe2\\x80\\xac");
	check_put(text_escape, "\xc0\xaf", "\\xc0\\xaf");
	check_put(text_escape, "\xed\xa0\x80", "\\xed\\xa0\\x80");
	check_put(text_escape, "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80");
	check_put(text_escape, "x\xe6\x97", "x\\xe6\\x97");
}

static void safe_text_needs_no_second_pass(void **state)
{
	(void)state;
	uint64_t seed = 3;
	for (int step = 0; step < 3000; step++) {
		char text[12] = "";
		for (size_t i = 0; i + 1 < sizeof(text); i++)
			text[i] = (char)random_next(&seed);

		AUTO_BUFFER struct buffer safe = { 0 };
		text_escape(&safe, text);
		FOR_EACH(byte, &safe.bytes)
			assert_true(*byte >= ' ' && *byte != 0x7f);
		check_put(text_escape, buffer_text(&safe), buffer_text(&safe));
	}
}

static void shell_words_are_quoted_only_as_needed(void **state)
{
	(void)state;
	check_put(text_shell_quote, "./a-b_c", "./a-b_c");
	check_put(text_shell_quote, "", "''");
	check_put(text_shell_quote, "it's $x", "'it'\\''s $x'");
	check_put(text_shell_quote, "a\n'\\", "$'a\\012\\047\\134'");
}

static void numbers_are_read_whole_or_not_at_all(void **state)
{
	(void)state;
	static const char *const bad[] = { "",	 "-1", "+1",  " 1",
					   "1 ", "0x", "1e3", "18446744073709551616" };
	uint64_t value;
	for (size_t i = 0; i < ARRAY_COUNT(bad); i++)
		assert_false(text_to_u64(bad[i], 0, &value));
	assert_true(text_to_u64("18446744073709551615", 10, &value) && value == UINT64_MAX);
	assert_true(text_to_u64("0XfF", 0, &value) && value == 255);
	assert_true(text_to_u64("010", 0, &value) && value == 10);

	double real;
	assert_true(text_to_double(".5", &real) && real == 0.5);
	assert_false(text_to_double(".", &real) || text_to_double("1.2.3", &real) ||
		     text_to_double("nan", &real) || text_to_double("-1", &real));
}

static void paths_come_apart(void **state)
{
	(void)state;
	assert_string_equal(text_base_name("/usr/bin/sort"), "sort");
	assert_string_equal(text_base_name("sort"), "sort");
	assert_true(text_ends_with("libc.so", ".so"));
	assert_false(text_ends_with("so", ".so"));
}

static void check_suggestion(const char *wanted, const char *expected)
{
	static const char *const names[] = { "report", "record",    "record",
					     "list",   "cpu-clock", "task-clock" };
	struct suggestions suggestions = { .wanted = wanted };
	for (size_t i = 0; i < ARRAY_COUNT(names); i++)
		suggestions_add_candidate(&suggestions, names[i]);
	struct error *err = suggestions_add_hint(&suggestions, error_new("unknown"));
	assert_string_equal(err->hint ? err->hint : "", expected);
	error_destroy(err);
}

static void the_nearest_names_come_first_and_once(void **state)
{
	(void)state;
	check_suggestion("lsit", "did you mean 'list'?");
	check_suggestion("recort", "did you mean 'report' or 'record'?");
	check_suggestion("record_", "did you mean 'record' or 'report'?");
	check_suggestion("CPU_CLOCK", "did you mean 'cpu-clock'?");
	check_suggestion("clock", "did you mean 'cpu-clock' or 'task-clock'?");
	check_suggestion("zebra", "");
	check_suggestion("", "");
}

static void width_is_in_terminal_columns(void **state)
{
	(void)state;
	assert_int_equal(text_width("plain", 4), 4);
	assert_int_equal(text_width("日本x", strlen("日本x")), 5);
	assert_int_equal(text_width("e\xcc\x81", 3), 1);
	assert_int_equal(text_width("\xe6\x97", 2), 2);
}

static void json_has_its_commas_lines_and_escapes(void **state)
{
	(void)state;
	AUTO_BUFFER struct buffer out = { 0 };
	struct json json = json_writer(&out, JSON_SPACED);

	json_begin_object(&json, NULL);
	json_set_multiline(&json);
	json_begin_array(&json, "empty");
	json_set_multiline(&json);
	json_end_array(&json);
	json_begin_array(&json, "texts");
	json_write_string(&json, NULL, "\"\n");
	json_write_escaped(&json, NULL, "\t");
	json_end_array(&json);
	json_end_object(&json);
	assert_string_equal(buffer_text(&out),
			    "{\n  \"empty\": [],\n  \"texts\": [\"\\\"\\\\x0a\", \"\\t\"]\n}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_harmful_bytes_are_escaped),
		cmocka_unit_test(safe_text_needs_no_second_pass),
		cmocka_unit_test(shell_words_are_quoted_only_as_needed),
		cmocka_unit_test(numbers_are_read_whole_or_not_at_all),
		cmocka_unit_test(width_is_in_terminal_columns),
		cmocka_unit_test(json_has_its_commas_lines_and_escapes),
		cmocka_unit_test(paths_come_apart),
		cmocka_unit_test(the_nearest_names_come_first_and_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
