// SPDX-License-Identifier: GPL-3.0-or-later
/* The system's C library, whose debug file is found by build id and decompressed in parallel. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

#include "tests/unit/debug/specimen.h"

static void public_functions_have_their_names_and_lines(void **state)
{
	(void)state;
	void *libc = dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD);
	struct link_map *map;
	assert_non_null(libc);
	assert_int_equal(dlinfo(libc, RTLD_DI_LINKMAP, &map), 0);

	if (!shell("test -e /usr/lib/debug/.build-id/$(readelf -n '%s' | "
		   "sed -n 's|.*Build ID: \\(..\\)|\\1/|p').debug",
		   map->l_name))
		skip_because("the C library has no separate debug file");

	struct image *image = load_image(map->l_name);
	struct specimen specimen = { 0 };
	specimen_record(&specimen, map->l_name);
	const char *functions[][2] = {
		{ "puts", "/ioputs.c" },
		{ "malloc", "/malloc.c" },
		{ "free", "/malloc.c" },
		{ "__libc_start_main", "/libc-start.c" },
	};
	for (size_t i = 0; i < ARRAY_COUNT(functions); i++) {
		struct elf_vaddr start = { (uintptr_t)dlsym(libc, functions[i][0]) - map->l_addr };
		assert_string_equal(name_at(image, start.value), functions[i][0]);
		struct position_chain chain = specimen_chain(&specimen, start);
		assert_true(chain.count > 0);
		assert_contains(chain.items[chain.count - 1].file, functions[i][1]);
	}
	dlclose(libc);

	assert_int_equal(lines_state(&specimen.lines, specimen.image), LINES_READY);
	specimen_deinit(&specimen);
	image_unref(image);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(public_functions_have_their_names_and_lines),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
