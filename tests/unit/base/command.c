// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/command.h"

#include <errno.h>

#include "libbase/buffer.h"
#include "tests/unit/support.h"

static const struct poptOption options[] = {
	{ "append", 'a', POPT_ARG_NONE, NULL, 'a', "", NULL },
	{ "events", 'e', POPT_ARG_STRING, NULL, 'e', "", "SPEC" },
	POPT_TABLEEND,
};

static struct error *note_option(void *seen, int key, const char *argument)
{
	buffer_printf(seen, "-%c%s ", key, argument ? argument : "");
	return NULL;
}

/* The options and then the operands must read as `expected`. */
static struct error *parse(bool wraps, const char **argv, const char *expected)
{
	struct command command = {
		.name = "hotbin try",
		.options = options,
		.on_option = note_option,
		.wraps_command = wraps,
	};
	int argc = 0;
	while (argv[argc])
		argc++;

	AUTO_BUFFER struct buffer seen = { 0 };
	CLEANUP(command_line_deinit) struct command_line line = { 0 };
	TRY(command_parse(&command, argc, argv, &seen, &line));
	for (size_t i = 0; i < line.operand_count; i++)
		buffer_printf(&seen, "[%s]", line.operands[i]);
	assert_string_equal(buffer_text(&seen), expected);
	return NULL;
}

#define ARGV(...) ((const char *[]){ "try", __VA_ARGS__, NULL })

static void options_and_operands_may_mix(void **state)
{
	(void)state;
	assert_ok(parse(false, ARGV("x", "-aefoo", "--events=bar", "--", "-a"),
			"-a -efoo -ebar [x][-a]"));
}

static void a_wrapped_command_keeps_its_own_words(void **state)
{
	(void)state;
	assert_ok(parse(true, ARGV("-a", "make", "-e", "--", "--help", "", "!#:+"),
			"-a [make][-e][--][--help][][!#:+]"));
}

static void an_empty_argument_is_an_argument(void **state)
{
	(void)state;
	assert_ok(parse(true, ARGV("-e", "", "make"), "-e [make]"));
	assert_ok(parse(true, ARGV("--events=", "make"), "-e [make]"));
}

static void bad_options_get_a_remedy(void **state)
{
	(void)state;
	assert_fails(parse(false, ARGV("--evnets=x"), ""), "did you mean '--events'?");
	assert_fails(parse(false, ARGV("-z"), ""), "'hotbin try --help'");
	assert_fails(parse(false, ARGV("-e"), ""), "missing argument");
}

static void arguments_are_checked(void **state)
{
	(void)state;
	static const char *const formats[] = { "text", "json" };
	uint64_t number;
	size_t index;
	assert_ok(command_number("-F", "10", 1, 10, &number));
	assert_int_equal(number, 10);
	assert_fails(command_number("-F", "11", 1, 10, &number), "from 1 to 10, not '11'");
	assert_ok(command_choice("--format", "JSON", formats, 2, &index));
	assert_int_equal(index, 1);
	assert_fails(command_choice("--format", "jsno", formats, 2, &index),
		     "did you mean 'json'?");
}

static void errors_gather_context_and_decide_the_status(void **state)
{
	(void)state;
	assert_null(error_context(NULL, "unused"));
	assert_fails(error_context(error_errno(ENOENT, "inner"), "outer"),
		     "outer: inner: No such file");
	assert_fails(error_first(error_new("first"), error_new("second")), "first");
	assert_null(error_ignore_unless_oom(error_new("harmless")));
	assert_fails(error_ignore_unless_oom(error_context(error_no_memory(), "x")),
		     "out of memory");

	assert_int_equal(command_finish(NULL), STATUS_SUCCESS);
	assert_int_equal(command_finish(error_usage("wrong usage, on purpose")), STATUS_USAGE);
	assert_int_equal(command_finish(error_errno(EPIPE, "silent")), STATUS_FAILURE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_and_operands_may_mix),
		cmocka_unit_test(a_wrapped_command_keeps_its_own_words),
		cmocka_unit_test(an_empty_argument_is_an_argument),
		cmocka_unit_test(bad_options_get_a_remedy),
		cmocka_unit_test(arguments_are_checked),
		cmocka_unit_test(errors_gather_context_and_decide_the_status),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
