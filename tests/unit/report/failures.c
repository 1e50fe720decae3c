// SPDX-License-Identifier: GPL-3.0-or-later
/* What the report says when there is nothing to show, or nowhere to show it. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/command.h"
#include "libbase/file.h"
#include "libsession/directory.h"
#include "libsession/writer.h"
#include "tests/unit/report/fixture.h"

static void assert_refused(const struct fixture *f, enum exit_status status, const char *reason)
{
	assert_contains(f->err, reason);
	assert_int_equal(f->status, status);
	assert_string_equal(f->out, "");
}

static void save_two(struct fixture *f)
{
	add(f, "/bin/app", "compare", 5);
	add(f, "/bin/app", "next", 5);
	save(f);
}

static void wrong_usage_gets_the_nearest_choice(void **state)
{
	static const char *const cases[][3] = {
		{ "--by", "pid,symbl", "did you mean" },
		{ "--by", "pid,", "the choices are" },
		{ "--format", "yaml", "text, xml, json, csv" },
		{ "-D", "clever", "smart" },
		{ "-t", "101", "0 to 100" },
		{ "-t", "%", "0 to 100" },
		{ "-i", "a,,b", "commas" },
		{ "-X", "--by=pid", "--format=json" },
		{ "-l", "sesion:previous", "did you mean" },
		{ "-l", "--as-oprofil", "--help' lists the options" },
		{ "-l", "session:", "takes names" },
	};
	struct fixture *f = *state;
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		run(f, cases[i][0], cases[i][1]);
		assert_refused(f, STATUS_USAGE, cases[i][2]);
	}
}

static void an_empty_session_says_why(void **state)
{
	struct fixture *f = *state;
	run(f, "-l");
	assert_refused(f, STATUS_FAILURE, "hotbin record");

	save(f);
	assert_contains(run(f, "--format=json"), "\"rows\": []");
	assert_contains(f->err, "higher --frequency");
	assert_int_equal(f->status, STATUS_SUCCESS);
	run(f, "-X");
	assert_refused(f, STATUS_FAILURE, "no samples");

	f->profile.stats[STAT_FILTERED] = 9;
	save(f);
	run(f, "-l");
	assert_contains(f->err, "wider --filter");
}

static void an_empty_selection_says_why(void **state)
{
	struct fixture *f = *state;
	save_two(f);
	run(f, "-i", "compair");
	assert_refused(f, STATUS_FAILURE, "did you mean");
	assert_contains(f->err, "compare");
	run(f, "-e", "*");
	assert_refused(f, STATUS_FAILURE, "none of the 10 samples");
	run(f, "-l", "-t", "51");
	assert_refused(f, STATUS_FAILURE, "lower --threshold");

	assert_contains(run(f, "-l", "-i", "compair,next"), "next");
	assert_contains(f->err, "matches 'compair'");
}

static void a_session_directory_is_not_taken_for_an_image(void **state)
{
	struct fixture *f = *state;
	save_two(f);
	assert_int_equal(rename(SESSION_DEFAULT_DIRECTORY, "app"), 0);

	run(f, "-d", "app");
	assert_refused(f, STATUS_USAGE, "--session-dir=app");
	assert_contains(run(f, "--session-dir=app", "-l", "app"), "compare");
}

static void a_damaged_session_gives_what_precedes_the_damage(void **state)
{
	struct fixture *f = *state;
	save_two(f);
	save_two(f);
	AUTO_BUFFER struct buffer file = { 0 };
	assert_ok(file_read_whole("hotbin_data/current", MIB, &file));
	file.bytes.items[file.bytes.count * 3 / 4] ^= 1;
	write_bytes("hotbin_data/current", file.bytes.items, file.bytes.count);

	assert_contains(run(f, "-l"), "\n5 ");
	assert_contains(f->err, "'current' is damaged");
	assert_contains(run(f, "--format=json"), "\"damaged\": true");
	assert_contains(f->out, "\"complete\": false");
}

static void a_live_session_is_told(void **state)
{
	struct fixture *f = *state;
	CLEANUP(session_output_close) struct session_output output = SESSION_OUTPUT_CLOSED;
	CLEANUP(session_writer_deinit) struct session_writer writer = { 0 };
	assert_ok(session_output_open(&output, "live", false));
	assert_ok(session_writer_init(&writer, output.fd));
	add(f, "/bin/app", "main", 5);
	assert_ok(session_writer_flush(&writer, &f->profile));
	assert_ok(session_output_publish(&output));

	assert_contains(run(f, "--session-dir=live", "-l"), "main");
	assert_string_equal(
		f->err,
		"hotbin: the session is still being recorded: these are its samples so far\n");
	assert_contains(run(f, "--session-dir=live", "--format=json"), "\"live\": true");
}

static void an_output_file_costs_nothing_on_failure(void **state)
{
	struct fixture *f = *state;
	save_two(f);
	assert_string_equal(run(f, "-n", "--by=comm", "-o", "report"), "");
	run(f, "-o", "report", "-i", "absent");
	char line[80];
	assert_true(file_read_line("report", line, sizeof(line)));
	assert_string_equal(line, "10       100.000  app");

	run(f, "-o", "hotbin_data/current");
	assert_refused(f, STATUS_FAILURE, "is a session");
	assert_contains(run(f, "-l"), "compare");
}

static void a_full_disk_is_an_error_and_a_closed_pipe_is_quiet(void **state)
{
	static const char *const formats[] = { "text", "xml", "json", "csv" };
	struct fixture *f = *state;
	for (uint64_t i = 0; i < 3000; i++)
		add(f, "/bin/app", "function", 1, .start = i);
	save(f);

	int ends[2];
	assert_int_equal(pipe(ends), 0);
	file_close(&ends[0]);
	AUTO_BUFFER struct buffer closed = { 0 };
	buffer_printf(&closed, "/dev/fd/%d", ends[1]);
	sighandler_t handler = signal(SIGPIPE, SIG_IGN);

	for (size_t i = 0; i < ARRAY_COUNT(formats); i++) {
		run(f, "-l", "--format", formats[i], "-o", "/dev/full");
		assert_int_equal(f->status, STATUS_FAILURE);
		assert_string_equal(f->err,
				    "hotbin: cannot write /dev/full: No space left on device\n");
		run(f, "-l", "--format", formats[i], "-o", buffer_text(&closed));
		assert_int_equal(f->status, STATUS_FAILURE);
		assert_string_equal(f->err, "");
	}
	(void)signal(SIGPIPE, handler);
	file_close(&ends[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(wrong_usage_gets_the_nearest_choice),
		report_test(an_empty_session_says_why),
		report_test(an_empty_selection_says_why),
		report_test(a_session_directory_is_not_taken_for_an_image),
		report_test(a_damaged_session_gives_what_precedes_the_damage),
		report_test(a_live_session_is_told),
		report_test(an_output_file_costs_nothing_on_failure),
		report_test(a_full_disk_is_an_error_and_a_closed_pipe_is_quiet),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
