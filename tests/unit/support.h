// SPDX-License-Identifier: GPL-3.0-or-later
/* What every unit test needs: cmocka, checks for errors, seeded chance and scratch files. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libbase/error.h"

#define assert_ok(call) check_ok(call, __FILE__, __LINE__)

/* The call must fail, and its message or its remedy must contain `text`. */
#define assert_fails(call, text) check_fails(call, text, __FILE__, __LINE__)

#define assert_contains(whole, part) check_contains(whole, part, __FILE__, __LINE__)

void check_ok(struct error *err, const char *file, int line);
void check_fails(struct error *err, const char *text, const char *file, int line);
void check_contains(const char *whole, const char *part, const char *file, int line);

/* Ends the test as skipped. The reason must be listed in tests/harness/needs.py. */
#define skip_because(reason) (print_message("%s\n", reason), skip())

/*
 * Lets 'make check' give each case a process of its own: with HOTBIN_CASE set, only that case runs,
 * and with HOTBIN_LIST_CASES set, the names are printed instead.
 */
int run_cases(const char *group, const struct CMUnitTest *cases, size_t count,
	      CMFixtureFunction setup, CMFixtureFunction teardown);

#undef cmocka_run_group_tests
#define cmocka_run_group_tests(cases, setup, teardown) \
	run_cases(#cases, cases, ARRAY_COUNT(cases), setup, teardown)

/* The same seed gives the same numbers on every machine. */
uint64_t random_next(uint64_t *seed);
uint32_t random_below(uint64_t *seed, uint32_t bound);

/* cmocka fixtures that make an empty directory the working directory, and remove it. */
int scratch_enter(void **state);
int scratch_leave(void **state);

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* These create the directories on the way. */
void write_bytes(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);
