// SPDX-License-Identifier: GPL-3.0-or-later
#include "tests/unit/elf/binaries.h"

#define BUILD_ID "-Wl,--build-id=0xab12345678"
#define TREE_FILE "root/usr/lib/debug/.build-id/ab/12345678.debug"

/* Leaves a stripped `program`, its good.debug, and the stale.debug of a similar build. */
static struct image_function split(const char *id, const char *stale_id)
{
	write_program();
	assert_shell("gcc -w -rdynamic %s program.c -o full && "
		     "gcc -w -rdynamic %s -Dhot=stale program.c -o old && "
		     "objcopy --only-keep-debug full program.debug && "
		     "objcopy --only-keep-debug old stale.debug && "
		     "objcopy --strip-all --add-gnu-debuglink=program.debug full program && "
		     "mv program.debug good.debug && mkdir .debug",
		     id, stale_id);
	return listed_symbol("full", "hot");
}

static void check_hot(struct image_function hot, const char *name)
{
	AUTO_IMAGE struct image *image = open_image("program", "root");
	load(image);
	check_function(image, hot, name);
	check_function(image, listed_symbol("full", "decoy"), "decoy");
	assert_int_equal(!image_cause(image).code, strcmp(name, "hot") == 0);
}

static void check_link(const char *id, const char *stale_id)
{
	struct image_function hot = split(id, stale_id);
	assert_shell("cp stale.debug program.debug");
	check_hot(hot, "(unnamed)");
	assert_shell("cp good.debug .debug/program.debug");
	check_hot(hot, "hot");
}

static void a_link_is_checked_by_build_id(void **state)
{
	(void)state;
	check_link(BUILD_ID, "-Wl,--build-id");
}

static void a_link_is_checked_by_crc(void **state)
{
	(void)state;
	check_link("-Wl,--build-id=none", "-Wl,--build-id=none");
}

static void the_build_id_tree_is_searched_under_the_root(void **state)
{
	(void)state;
	struct image_function hot = split(BUILD_ID, "-Wl,--build-id");
	assert_shell("install -D stale.debug " TREE_FILE);
	check_hot(hot, "(unnamed)");
	assert_shell("install -D good.debug " TREE_FILE);
	check_hot(hot, "hot");
}

static void what_is_no_debug_file_is_passed_over(void **state)
{
	(void)state;
	struct image_function hot = split(BUILD_ID, "-Wl,--build-id");
	write_text(TREE_FILE, "text");
	assert_shell("mkfifo program.debug && cp good.debug .debug/program.debug");
	check_hot(hot, "hot");
}

static void packed_symbols_complete_the_dynamic_ones(void **state)
{
	(void)state;
	struct image_function hot = split(BUILD_ID, "-Wl,--build-id");
	assert_shell("objcopy -S -K hot good.debug mini && xz -0 mini && cp program bare && "
		     "objcopy --add-section .gnu_debugdata=mini.xz bare program");
	check_hot(hot, "hot");

	assert_shell("truncate -s 100 mini.xz && "
		     "objcopy --add-section .gnu_debugdata=mini.xz bare program");
	check_hot(hot, "(unnamed)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_link_is_checked_by_build_id),
		scratch_test(a_link_is_checked_by_crc),
		scratch_test(the_build_id_tree_is_searched_under_the_root),
		scratch_test(what_is_no_debug_file_is_passed_over),
		scratch_test(packed_symbols_complete_the_dynamic_ones),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
