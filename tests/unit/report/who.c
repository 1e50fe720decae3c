// SPDX-License-Identifier: GPL-3.0-or-later
/* Selecting and grouping by name, user and parent, on made-up sessions. */
#include "tests/unit/report/fixture.h"

#define rows(f, ...) run(f, "--format=csv", "--no-header", __VA_ARGS__)

static void add_server(struct fixture *f)
{
	add(f, "/bin/redis-check-rdb", "serve", 50, .pid = 7, .comm = "redis-server", .period = 1,
	    .application = "/bin/redis-check-rdb", .user = "redis", .uid = 105, .parent_pid = 1,
	    .parent_comm = "systemd");
	for (uint32_t pid = 100; pid < 130; pid++)
		add(f, "/bin/app", "match", 1, .pid = pid, .comm = "a-name-cut-shor", .period = 1,
		    .user = "root", .parent_pid = 99, .parent_comm = "backup.sh");
	add(f, "/bin/app", "old", 20, .pid = 8, .period = 1);
	save(f);
}

static void short_processes_are_charged_to_their_parent(void **state)
{
	struct fixture *f = *state;
	add_server(f);

	assert_string_equal(
		run(f, "--by=parent", "--format=csv"),
		"parent_pid,parent_comm,samples,period,percent\n"
		"1,systemd,50,50,50.0000\n99,backup.sh,30,30,30.0000\n,,20,20,20.0000\n");
	assert_contains(run(f, "--by=parent", "--format=json"),
			"{\"parent_pid\": null, \"parent_comm\": null, \"samples\": 20,");
	assert_string_equal(rows(f, "--by=user"),
			    "redis,50,50,50.0000\nroot,30,30,30.0000\n,20,20,20.0000\n");
}

static void names_and_users_select(void **state)
{
	struct fixture *f = *state;
	add_server(f);

	assert_string_equal(rows(f, "--by=symbol", "comm:redis*"), "serve,50,50,100.0000\n");
	assert_string_equal(rows(f, "--by=symbol", "comm:a-name-cut-short"),
			    "match,30,30,100.0000\n");
	assert_string_equal(rows(f, "--by=symbol", "user:red?s"), "serve,50,50,100.0000\n");
	assert_string_equal(rows(f, "--by=symbol", "user:105"), "serve,50,50,100.0000\n");
	assert_string_equal(rows(f, "--by=symbol", "user:0"), "match,30,30,100.0000\n");
}

static void a_miss_says_what_there_is(void **state)
{
	struct fixture *f = *state;
	add_server(f);

	run(f, "redis-server");
	assert_int_equal(f->status, 1);
	assert_contains(f->err, "write comm:redis-server");
	run(f, "comm:redis-sever");
	assert_contains(f->err, "redis-server");
	run(f, "user:nobody");
	assert_contains(f->err, "'hotbin report --by user' lists them");
	run(f, "--by=pid:5");
	assert_int_equal(f->status, 2);
}

static void a_session_without_users_says_so(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "old", 20, .pid = 8);
	save(f);

	run(f, "user:root");
	assert_int_equal(f->status, 1);
	assert_contains(f->err, "the session has no users");
	run(f, "user:0");
	assert_contains(f->err, "the session has no users");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(short_processes_are_charged_to_their_parent),
		report_test(names_and_users_select),
		report_test(a_miss_says_what_there_is),
		report_test(a_session_without_users_says_so),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
