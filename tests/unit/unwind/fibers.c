// SPDX-License-Identifier: GPL-3.0-or-later
/* The stubs at the end of a fiber on aarch64. tests/live/test_fibers.py runs those of x86. */
#include <stdio.h>

#include "libstack/image_row.h"
#include "tests/unit/elf/binaries.h"

enum role {
	ROLE_NONE,
	ROLE_EXIT,
	ROLE_ENTRY,
};

/* In each function, `RETURN` marks the return address. */
static const struct {
	const char *code;
	enum role role;
} stubs[] = {
	/* As in glibc and Boost.Context, and a function that only aborts. */
	{ "RETURN: mov x0, x19; cbnz x0, other; b other", ROLE_EXIT },
	{ "adr x1, 1f; ret; 1: RETURN: mov x0, #0; bl other", ROLE_EXIT },
	{ "RETURN: stp x29, x30, [sp, #-16]!; mov x29, sp; bl other", ROLE_EXIT },
	{ "ldr x0, [x29, #64]; blr x20; RETURN: bl other", ROLE_ENTRY },

	/* A tracer's hook, a signal trampoline, an ordinary function and two ordinary calls. */
	{ "RETURN: stp x0, x1, [sp, #-16]!; bl other; mov x30, x0; ldp x0, x1, [sp], #16; ret",
	  ROLE_NONE },
	{ "RETURN: mov x8, #139; svc #0", ROLE_NONE },
	{ "RETURN: add x0, x0, #1; ret", ROLE_NONE },
	{ "stp x29, x30, [sp, #-16]!; blr x20; RETURN: brk #0", ROLE_NONE },
	{ "bl other; RETURN: bl other", ROLE_NONE },
};

static void write_stubs(void)
{
	AUTO_BUFFER struct buffer text = { 0 };
	buffer_put_text(&text, "other: ret\n");
	for (size_t i = 0; i < ARRAY_COUNT(stubs); i++)
		buffer_printf(&text,
			      "#undef RETURN\n#define RETURN return%zu\n"
			      "nop; .type stub%zu, %%function; stub%zu: %s\n"
			      ".size stub%zu, . - stub%zu\n",
			      i, i, i, stubs[i].code, i, i);
	write_text("stubs.S", buffer_text(&text));
}

static void only_the_ends_of_fibers_are_marked(void **state)
{
	(void)state;
	write_stubs();
	if (!shell("clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared stubs.S -o "
		   "stubs"))
		skip_because("clang and lld cannot build for aarch64-linux-gnu here");

	AUTO_IMAGE struct image *image = load_image("stubs");
	for (size_t i = 0; i < ARRAY_COUNT(stubs); i++) {
		char label[32];
		snprintf(label, sizeof(label), "return%zu", i);
		struct elf_vaddr call = { listed_symbol("stubs", label).start.value - 1 };
		union row_builder builder = { 0 };
		image_row_build(image, NULL, call, true, &builder);
		if (builder.row.is_fiber_exit != (stubs[i].role == ROLE_EXIT) ||
		    builder.row.is_fiber_entry != (stubs[i].role == ROLE_ENTRY))
			fail_msg("misjudged: %s", stubs[i].code);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(only_the_ends_of_fibers_are_marked),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
