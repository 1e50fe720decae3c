// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/open_in_root.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "libbase/file.h"
#include "tests/unit/support.h"

/* The inode that was found, or the negated errno. */
static int64_t outcome(int found)
{
	AUTO_CLOSE int handle = found;
	struct stat status;
	return handle < 0 || fstat(handle, &status) < 0 ? -errno : (int64_t)status.st_ino;
}

static void no_path_leaves_the_root(void **state)
{
	(void)state;
	assert_int_equal(mkdir("root", 0700), 0);
	assert_int_equal(mkdir("root/a", 0700) | mkdir("outside", 0700), 0);
	int64_t file = outcome(creat("root/file", 0600));
	assert_int_equal(symlink("/file", "root/a/absolute") | symlink("../../..", "root/a/up") |
				 symlink("loop", "root/loop"),
			 0);

	const struct {
		const char *path;
		int64_t outcome;
	} cases[] = {
		{ "/file", file },	     { "../../file", file },
		{ "a/absolute", file },	     { "/a/up/a/.././/file", file },
		{ "a/up/outside", -ENOENT }, { "/loop", -ELOOP },
		{ "file/..", -ENOTDIR },
	};
	AUTO_CLOSE int root = open("root", O_PATH | O_CLOEXEC);
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		assert_int_equal(outcome(open_in_root("root", cases[i].path)), cases[i].outcome);
		assert_int_equal(outcome(open_in_root_by_walking(root, cases[i].path)),
				 cases[i].outcome);
	}
}

static void magic_links_lead_nowhere(void **state)
{
	(void)state;
	AUTO_CLOSE int root = open("/proc/self", O_PATH | O_CLOEXEC);
	assert_true(outcome(open_in_root("/proc/self", "exe")) < 0);
	assert_int_equal(outcome(open_in_root_by_walking(root, "exe")), -ENOENT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(no_path_leaves_the_root),
		cmocka_unit_test(magic_links_lead_nowhere),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
