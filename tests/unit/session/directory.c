// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/directory.h"

#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libsession/rotation.h"
#include "tests/unit/session/made_up.h"

#define AUTO_OUTPUT CLEANUP(session_output_close)

static void record(bool append, int64_t samples)
{
	AUTO_OUTPUT struct session_output output;
	assert_ok(session_output_open(&output, "data", append));
	write_run(output.fd, "main", samples);
	assert_ok(session_output_publish(&output));
}

static struct session_reading check_session(const char *name, uint64_t samples, uint64_t cut_short)
{
	AUTO_PROFILE struct profile profile = empty_profile();
	struct session_reading reading = { 0 };
	assert_ok(session_load("data", name, &profile, &reading));
	assert_int_equal(samples_in(&profile, NULL), samples);
	assert_int_equal(profile.stats[STAT_CUT_SHORT], cut_short);
	return reading;
}

static struct error *try_open(const char *directory, bool append)
{
	AUTO_OUTPUT struct session_output output;
	return session_output_open(&output, directory, append);
}

static struct error *try_load(const char *directory, const char *name)
{
	AUTO_PROFILE struct profile profile = empty_profile();
	return session_load(directory, name, &profile, &(struct session_reading){ 0 });
}

static void recording_moves_current_and_appending_does_not(void **state)
{
	(void)state;
	record(true, 1);
	record(false, 20);
	record(true, 300);
	check_session("previous", 1, 0);
	check_session("current", 320, 0);
	record(false, 4000);
	check_session("./data/previous", 320, 0);
	check_session("current", 4000, 0);
}

static void a_recording_that_never_starts_leaves_no_trace(void **state)
{
	(void)state;
	assert_ok(try_open("data", false));
	assert_int_equal(access("data", F_OK), -1);

	record(false, 1);
	record(false, 2);
	write_text("data/.draft", "left by a writer that was killed");
	assert_ok(try_open("data", false));
	assert_ok(try_open("data", true));
	check_session("previous", 1, 0);
	check_session("current", 2, 0);
	assert_int_equal(access("data/.draft", F_OK), -1);
}

static void one_writer_is_admitted_and_readers_see_it(void **state)
{
	(void)state;
	AUTO_OUTPUT struct session_output output;
	assert_ok(session_output_open(&output, "data", false));
	assert_fails(try_open("data", false), "already recording into data");
	write_run(output.fd, "main", 5);
	assert_ok(session_output_publish(&output));
	assert_true(check_session("current", 5, 0).status.is_live);

	session_output_close(&output);
	assert_false(check_session("current", 5, 0).status.is_live);
	assert_ok(try_open("data", true));
}

static void appending_drops_a_torn_tail_and_keeps_the_rest(void **state)
{
	(void)state;
	record(false, 1);
	uint64_t size = check_session("current", 1, 0).status.file_bytes;
	assert_int_equal(truncate("data/current", (off_t)size - 3), 0);
	record(true, 20);
	struct session_reading reading = check_session("current", 21, 1);
	assert_int_equal(reading.status.whole_bytes, reading.status.file_bytes);
}

static void appending_to_a_damaged_session_changes_nothing(void **state)
{
	(void)state;
	AUTO_BUFFER struct buffer file = { 0 };
	record(false, 1);
	assert_ok(file_read_whole("data/current", MIB, &file));
	file.bytes.items[file.bytes.count - 1] ^= 1;
	write_bytes("data/current", file.bytes.items, file.bytes.count);

	assert_fails(try_open("data", true), "record without --append");
	assert_int_equal(check_session("current", 1, 1).status.file_bytes, file.bytes.count);
}

static void bad_places_get_a_remedy(void **state)
{
	(void)state;
	write_text("file", "");
	assert_fails(try_open("file", false), "--session-dir");
	assert_fails(try_open("no/parent", false), "cannot create");
	assert_fails(try_load("absent", "current"), "hotbin record");
	assert_fails(try_load("file", "current"), "the directory that holds 'current'");

	record(false, 1);
	assert_fails(try_load("data", "curent"), "did you mean 'current'?");
	assert_int_equal(mkfifo("data/fifo", 0600), 0);
	assert_fails(try_load("data", "fifo"), "cannot open the session");
}

static void the_newest_sessions_are_kept_when_the_clock_steps_back(void **state)
{
	(void)state;
	static const uint64_t starts[] = { 50, 51, 10, 11 };
	CLEANUP(rotation_deinit) struct rotation rotation = { 0 };
	AUTO_OUTPUT struct session_output output;

	write_text("data/1970-01-01T00-00-59.000Z", "from an earlier recording");
	assert_ok(session_output_open(&output, "data", false));
	for (size_t i = 0; i < ARRAY_COUNT(starts); i++) {
		assert_ok(rotation_add_session(&rotation, &output, starts[i] * SECOND));
		assert_ok(session_output_publish(&output));
		assert_ok(rotation_prune(&rotation, &output, 3));
		assert_ok(session_output_next(&output));
		assert_int_equal(access("data/1970-01-01T00-00-59.000Z", F_OK) == 0, i < 2);
	}
	assert_int_not_equal(access("data/1970-01-01T00-00-50.000Z", F_OK), 0);
	assert_int_equal(access("data/1970-01-01T00-00-51.000Z", F_OK), 0);
	assert_int_equal(access("data/1970-01-01T00-00-10.000Z", F_OK), 0);
	assert_int_equal(access("data/1970-01-01T00-00-11.000Z", F_OK), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(recording_moves_current_and_appending_does_not),
		scratch_test(a_recording_that_never_starts_leaves_no_trace),
		scratch_test(one_writer_is_admitted_and_readers_see_it),
		scratch_test(appending_drops_a_torn_tail_and_keeps_the_rest),
		scratch_test(appending_to_a_damaged_session_changes_nothing),
		scratch_test(bad_places_get_a_remedy),
		scratch_test(the_newest_sessions_are_kept_when_the_clock_steps_back),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
