// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/cgroups.h"

#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/support.h"

static const char *path_of(struct cgroups *cgroups, const char *directory)
{
	struct stat status;
	const char *path = NULL;

	assert_int_equal(stat(directory, &status), 0);
	assert_ok(cgroups_path(cgroups, status.st_ino, (uint32_t)getpid(), &path));
	return path;
}

static void a_group_that_its_thread_has_left_is_found(void **state)
{
	(void)state;
	CLEANUP(cgroups_deinit) struct cgroups cgroups = { .sought_mount = true };
	buffer_put_text(&cgroups.mount, "mount");
	write_text("mount/web/deep/cgroup.procs", "");
	write_text("mount/other/cgroup.procs", "");

	assert_string_equal(path_of(&cgroups, "mount/web/deep"), "/web/deep");
	assert_string_equal(path_of(&cgroups, "mount/other"), "/other");
	assert_string_equal(path_of(&cgroups, "mount"), "/");
	assert_string_equal(path_of(&cgroups, "."), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_group_that_its_thread_has_left_is_found),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
