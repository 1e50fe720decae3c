// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "libbase/tree_walk.h"
#include "tests/unit/support.h"

static void only_regular_files_are_opened(void **state)
{
	(void)state;
	struct stat status;
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_int_equal(file_open_regular(AT_FDCWD, "fifo", &status), -1);
	assert_int_equal(errno, ENXIO);
	assert_int_equal(file_open_regular(AT_FDCWD, ".", &status), -1);
	assert_int_equal(errno, EISDIR);

	char bytes[8];
	write_text("plain", "abcdef");
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, "plain", &status);
	assert_int_equal(status.st_size, 6);
	assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
	assert_int_equal(file_read_at(fd, bytes, sizeof(bytes), 4), 2);
	assert_memory_equal(bytes, "ef", 2);
	assert_false(file_write_all(fd, "x", 1));
}

static void whole_files_are_read_up_to_the_limit(void **state)
{
	(void)state;
	static const char large[200000] = "start";
	AUTO_BUFFER struct buffer out = { 0 };
	write_bytes("large", large, sizeof(large));

	assert_fails(file_read_whole("large", sizeof(large) - 1, &out), "longer than the limit");
	assert_ok(file_read_whole("large", sizeof(large), &out));
	assert_int_equal(out.bytes.count, sizeof(large));
	assert_memory_equal(out.bytes.items, large, sizeof(large));
	assert_ok(file_read_whole("/proc/self/status", MIB, &out));
	assert_contains(buffer_text(&out), "Pid:");
	assert_fails(file_read_whole("absent", MIB, &out), "cannot open absent: No such file");
}

static void a_line_ends_at_its_newline_or_its_room(void **state)
{
	(void)state;
	char line[6];
	write_text("two", "one\ntwo\n");
	write_text("long", "0123456789");
	assert_true(file_read_line("two", line, sizeof(line)));
	assert_string_equal(line, "one");
	assert_true(file_read_line("long", line, sizeof(line)));
	assert_string_equal(line, "01234");
	assert_false(file_read_line("absent", line, sizeof(line)));
	assert_string_equal(line, "");
}

static void removing_a_tree_follows_no_link_and_names_what_stays(void **state)
{
	(void)state;
	write_text("outside/kept", "");
	write_text("top/a/b/deep", "");
	write_text("top/file", "");
	assert_int_equal(symlink("../outside", "top/link"), 0);
	AUTO_CLOSE int top = open("top", O_PATH | O_CLOEXEC);

	assert_fails(tree_remove_content(top, 2), "a/b: Directory not empty");
	assert_int_equal(access("top/file", F_OK), -1);
	assert_ok(tree_remove_content(top, TREE_WALK_ANY_DEPTH));
	assert_int_equal(rmdir("top"), 0);
	assert_int_equal(access("outside/kept", F_OK), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(only_regular_files_are_opened),
		scratch_test(whole_files_are_read_up_to_the_limit),
		scratch_test(a_line_ends_at_its_newline_or_its_room),
		scratch_test(removing_a_tree_follows_no_link_and_names_what_stays),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
