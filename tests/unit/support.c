// SPDX-License-Identifier: GPL-3.0-or-later
#include "tests/unit/support.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void check_ok(struct error *err, const char *file, int line)
{
	if (err)
		_assert_true(false, err->message, file, line);
}

void check_contains(const char *whole, const char *part, const char *file, int line)
{
	if (!whole || !strstr(whole, part))
		_assert_string_equal(whole ? whole : "(nothing)", part, file, line);
}

void check_fails(struct error *err, const char *text, const char *file, int line)
{
	if (!err || !err->hint || !strstr(err->hint, text))
		check_contains(err ? err->message : NULL, text, file, line);
	error_destroy(err);
}

/* A test program lies under tests/ in the build tree, and not beside the parser. */
static void locate_parser(void)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	char *last = NULL;
	for (char *at = self; at && (at = strstr(at, "/tests/")); at++)
		last = at;

	AUTO_FREE char *path = NULL;
	if (last && asprintf(&path, "%.*s/hotbin-parse", (int)(last - self), self) > 0)
		setenv("HOTBIN_PARSER", path, false);
}

int run_cases(const char *group, const struct CMUnitTest *cases, size_t count,
	      CMFixtureFunction setup, CMFixtureFunction teardown)
{
	if (getenv("HOTBIN_LIST_CASES")) {
		for (size_t i = 0; i < count; i++)
			print_message("%s\n", cases[i].name);
		return 0;
	}
	locate_parser();
	cmocka_set_test_filter(getenv("HOTBIN_CASE"));
	return _cmocka_run_group_tests(group, cases, count, setup, teardown);
}

/* SplitMix64. */
uint64_t random_next(uint64_t *seed)
{
	uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
	bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
	return bits ^ (bits >> 31);
}

uint32_t random_below(uint64_t *seed, uint32_t bound)
{
	return (uint32_t)(random_next(seed) % bound);
}

int scratch_enter(void **state)
{
	const char *parent = getenv("TMPDIR");
	char *path;
	if (asprintf(&path, "%s/hotbin-test-XXXXXX", parent ? parent : "/tmp") < 0)
		return -1;
	*state = path;
	return mkdtemp(path) ? chdir(path) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

int scratch_leave(void **state)
{
	AUTO_FREE char *path = *state;
	return chdir("/") < 0 ? -1 : nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void write_bytes(const char *path, const void *bytes, size_t size)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *parent = strndup(path, (size_t)(slash - path));
		mkdir(parent, 0755);
	}

	FILE *file = fopen(path, "we");
	assert_non_null(file);
	assert_int_equal(size ? fwrite(bytes, 1, size, file) : 0, size);
	assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text)
{
	write_bytes(path, text, strlen(text));
}
