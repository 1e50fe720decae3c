// SPDX-License-Identifier: GPL-3.0-or-later
/* Which program a perf map belongs to, when its process calls exec right after it was written. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libmaps/process.h"
#include "tests/unit/support.h"

enum {
	CODE = 0x10000
};

static void map_jit_code(struct process_table *table, struct task_ids ids)
{
	struct mmap_event event = { .start = { CODE }, .end = { CODE + 1 }, .path = "//anon" };
	struct mapping *mapping = NULL;

	assert_ok(mapping_cache_get(&table->mappings, &event, (struct map_origin){ 0 }, &mapping));
	assert_ok(process_table_map(table, ids, mapping));
	mapping_unref(mapping);
}

struct history {
	bool had_jit_code;
	int execs;
	int64_t written_at; /* in milliseconds after the last exec */
};

/* This process stands in for the profiled one. */
static bool last_program_has_names(struct history history)
{
	static const char line[] = "10000 1 name\n";
	const struct task_ids ids = { (uint32_t)getpid(), (uint32_t)getpid() };
	CLEANUP(process_table_deinit) struct process_table table = { .is_live = true };
	uint64_t exec_time = clock_now(CLOCK_MONOTONIC);
	uint64_t mtime = clock_now(CLOCK_REALTIME) + (uint64_t)history.written_at * MILLISECOND;

	assert_ok(process_table_exec(&table, ids, "first", 1));
	if (history.had_jit_code)
		map_jit_code(&table, ids);
	for (int i = 0; i < history.execs; i++)
		assert_ok(process_table_exec(&table, ids, "next", exec_time));
	map_jit_code(&table, ids);

	struct thread *thread;
	assert_ok(process_table_get(&table, ids, &thread));
	struct jit *jit = thread->process->jit;

	char path[sizeof("/tmp/") + PERF_MAP_NAME_SIZE];
	snprintf(path, sizeof(path), "/tmp/%s", jit->map.name);
	unlink(path); /* An earlier process with this pid may have left one. */
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	const struct timespec stamp = clock_timespec(mtime);
	assert_true(file_write_all(fd, line, strlen(line)));
	assert_int_equal(futimens(fd, (struct timespec[]){ stamp, stamp }), 0);

	bool has_grown;
	struct error *err = jit_poll(jit, PERF_MAP_READ_ALL, &has_grown);
	unlink(path);
	assert_ok(err);
	return jit_find(jit, (struct runtime_addr){ CODE }, exec_time).code != NULL;
}

static void names_never_outlive_their_program(void **state)
{
	(void)state;
	assert_false(last_program_has_names((struct history){ true, 1, -10 }));
	assert_false(last_program_has_names((struct history){ true, 2, -10 }));
	assert_true(last_program_has_names((struct history){ true, 1, 1000 }));
}

static void the_file_clock_may_lag_if_no_earlier_program_had_jit_code(void **state)
{
	(void)state;
	assert_true(last_program_has_names((struct history){ false, 1, -10 }));
	assert_false(last_program_has_names((struct history){ false, 1, -1000 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_never_outlive_their_program),
		cmocka_unit_test(the_file_clock_may_lag_if_no_earlier_program_had_jit_code),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
