// SPDX-License-Identifier: GPL-3.0-or-later
/* Functions in assembly that have no size, and the labels inside them. */
#include "tests/unit/elf/binaries.h"

static void require_x86_64(void)
{
#ifndef __x86_64__
	skip_because("it is written for x86-64");
#endif
}

/* The code from one symbol up to another is one function. */
static void check_extent(const struct image *image, const char *name, const char *next)
{
	struct image_function range = listed_symbol("library", name);
	range.size = listed_symbol("library", next).start.value - range.start.value;
	check_function(image, range, name);
}

static void nasm_labels_belong_to_their_function(void **state)
{
	(void)state;
	require_x86_64();
	if (!shell("command -v nasm >/dev/null"))
		skip_because("nasm is not installed");
	write_text("code.asm", "%macro spin 0\n%%again: dec ecx\njnz %%again\n%endmacro\n"
			       "global typed:function\nglobal untyped\nglobal last\n"
			       "typed: nop\n.rows: spin\ncall helper\ncall .part\n.part: ret\n"
			       "helper: nop\n.rows: spin\nret\n"
			       "untyped: nop\n.rows: spin\n.done: ret\n"
			       "last: ret\n");
	assert_shell("nasm -f elf64 code.asm && gcc -shared -z noexecstack code.o -o library");

	AUTO_IMAGE struct image *image = load_image("library");
	check_extent(image, "typed", "helper");
	check_extent(image, "helper", "untyped");
	check_extent(image, "untyped", "last");
}

static void gas_labels_are_functions_only_if_they_are_called(void **state)
{
	(void)state;
	require_x86_64();
	write_text("code.s", ".globl typed, last\n.type typed, @function\n.type sized, @function\n"
			     "typed: call helper\nlea callback(%rip), %rax\n"
			     "rows: dec %ecx\njnz rows\ndone: ret\n"
			     "helper: nop\ncolumns: dec %ecx\njnz columns\nret\n"
			     "callback: ret\n"
			     "sized: ret\n.size sized, 1\n"
			     "handler: ret\n"
			     "last: ret\n");
	assert_shell("gcc -shared -z noexecstack code.s -o library");

	AUTO_IMAGE struct image *image = load_image("library");
	check_extent(image, "typed", "helper");
	check_extent(image, "helper", "callback");
	check_extent(image, "callback", "sized");
	check_extent(image, "sized", "handler");
	check_extent(image, "handler", "last");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(nasm_labels_belong_to_their_function),
		scratch_test(gas_labels_are_functions_only_if_they_are_called),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
