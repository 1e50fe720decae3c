// SPDX-License-Identifier: GPL-3.0-or-later
/* Makes up sessions, and runs `hotbin report` on them in the test's scratch directory. */
#pragma once

#include "libbase/buffer.h"
#include "libsession/profile.h"
#include "tests/unit/support.h"

struct fixture {
	struct profile profile;
	void *scratch;
	struct buffer out_bytes;
	struct buffer err_bytes;

	/* Of the last run. */
	int status;
	const char *out;
	const char *err;
};

int fixture_enter(void **state);
int fixture_leave(void **state);

#define report_test(test) cmocka_unit_test_setup_teardown(test, fixture_enter, fixture_leave)

/* Samples at one place. Whatever is left out gets a plain value. */
struct made_hits {
	const char *image; /* NULL for unmapped samples */
	const char *symbol;
	uint64_t samples;
	uint64_t period; /* of each sample */
	uint64_t start;	 /* of the symbol or unwind range; with no symbol, 0 means no range */
	uint64_t address;
	enum image_kind kind;
	const char *build_id;
	const char *problem;
	const char *event;
	const char *application;
	const char *comm;
	uint32_t pid;
	uint32_t tid; /* the pid by default */
	uint32_t cpu;
	enum run_state state; /* if it is given, the event is wall-clock time */
	uint64_t time; /* if it is given, the samples are also one trace item that ends then */

	struct clock_link link; /* if it is given, that of the trace item, or else of the count */
	uint32_t second;
	const char *user;
	uint32_t uid;
	uint32_t parent_pid;
	const char *parent_comm;

	/*
	 * In place of `symbol`: "main work+inlined leaf", outermost first. All are on line 7 of
	 * `image`, but for three forms. "py::f:x.py#12" is interpreted, in the pid's own [jit].
	 * "eval@/bin/python" is in that file, and "memcpy@/lib/libc.so!" has no line there.
	 */
	const char *stack;
	enum stack_end end; /* of `stack`; whole by default */
};

#define add(fixture, path, name, count, ...) \
	add_hits(fixture,                    \
		 (struct made_hits){         \
			 .image = (path), .symbol = (name), .samples = (count), __VA_ARGS__ })

#define add_stack(fixture, names, count, ...) \
	add(fixture, "/bin/app", NULL, count, .kind = IMAGE_JIT, .stack = (names), __VA_ARGS__)

#define add_no_stack(fixture, count, ...) \
	add(fixture, NO_STACK_NAME, NO_STACK_NAME, count, .kind = IMAGE_NO_STACK, __VA_ARGS__)

void add_hits(struct fixture *fixture, struct made_hits hits);

/* Moves what was added into the session `name`, with or without its end marker. */
void save_as(struct fixture *fixture, const char *name, bool is_whole);
void save(struct fixture *fixture);

#define run(fixture, ...) run_report(fixture, (const char *[]){ "report", __VA_ARGS__, NULL })

/* The same on a terminal of 120 columns, with no colour. The output must be under 4 KiB. */
#define run_on_terminal(fixture, ...) \
	run_report_on_terminal(fixture, (const char *[]){ "report", __VA_ARGS__, NULL })

#define fold(fixture, ...) \
	run_report(fixture, (const char *[]){ "export", "--format=folded", __VA_ARGS__, NULL })

/* `argv` starts with the subcommand and ends with NULL. Returns stdout. */
const char *run_report(struct fixture *fixture, const char **argv);
const char *run_report_on_terminal(struct fixture *fixture, const char **argv);
