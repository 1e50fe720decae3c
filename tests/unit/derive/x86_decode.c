// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Compares the x86 decoder with objdump: each instruction's size, and whether it writes to the
 * register that is its last operand. With files as arguments, it compares those.
 */
#include <inttypes.h>
#include <link.h>
#include <stdio.h>

#include "libbase/text.h"
#include "libstack/image_code.h"
#include "tests/unit/elf/binaries.h"

enum {
	MAX_SHOWN = 20,
	RBP = 6, /* the DWARF numbers of x86-64 */
	RSP = 7,
};

struct totals {
	uint64_t instructions;
	uint64_t differences;
};

static uint64_t written_registers(const struct instruction *instruction)
{
	uint64_t written = instruction->clobbered;
	for (size_t i = 0; i < instruction->effect_count; i++) {
		if (instruction->effects[i].kind != EFFECT_STORE)
			written |= REGISTER_BIT(instruction->effects[i].reg);
	}
	return written;
}

static bool has_any(const char *text, const char *const *words)
{
	while (*words && !strstr(text, *words))
		words++;
	return *words != NULL;
}

/* `text` is in AT&T syntax, where the destination comes last. */
static bool has_right_writes(const struct instruction *instruction, const char *text)
{
	static const char *const callee_saved[][6] = {
		[3] = { ",%rbx\n", ",%ebx\n", ",%bx\n", ",%bl\n", ",%bh\n" },
		[RBP] = { ",%rbp\n", ",%ebp\n", ",%bp\n", ",%bpl\n" },
		[RSP] = { ",%rsp\n", ",%esp\n" },
		[12] = { ",%r12\n", ",%r12d\n", ",%r12w\n", ",%r12b\n" },
		[15] = { ",%r15\n", ",%r15d\n", ",%r15w\n", ",%r15b\n" },
	};
	static const char *const only_reading[] = { "cmp ", "test ", "bt ", NULL };
	static const char *const naming_sp[] = { "sp", "push", "pop", "leave", "enter", NULL };
	static const char *const naming_bp[] = { "bp", "leave", "enter", NULL };
	uint64_t written = written_registers(instruction);

	for (size_t number = 0; number < ARRAY_COUNT(callee_saved); number++) {
		if (has_any(text, callee_saved[number]) && instruction->flow != FLOW_PADDING &&
		    has_any(text, only_reading) == (bool)(written & REGISTER_BIT(number)))
			return false;
	}
	return (!(written & REGISTER_BIT(RSP)) || has_any(text, naming_sp)) &&
	       (!(written & REGISTER_BIT(RBP)) || has_any(text, naming_bp));
}

/* A line is "ADDRESS:\tBYTES\tTEXT". */
static void compare_line(struct code_reader *reader, const char *line, struct totals *totals)
{
	char *end;
	struct elf_vaddr address = { strtoull(line, &end, 16) };
	const char *text = text_starts_with(end, ":\t") ? strchr(end + 2, '\t') : NULL;
	if (!text || strstr(text, "(bad)") || strstr(text, ".byte"))
		return;

	size_t digits = 0;
	for (const char *at = end + 2; at < text; at++)
		digits += *at != ' ';

	/* objdump joins FWAIT to the instruction after it. */
	bool has_wait = text_starts_with(end + 2, "9b ") && digits > 2;
	address.value += has_wait;

	struct instruction instruction;
	bool is_64bit = reader->source.cpu == &cpu_x86_64;
	bool agrees =
		code_reader_decode(reader, address, &instruction) &&
		(text_starts_with(end + 2, "00 00") || instruction.size == digits / 2 - has_wait) &&
		(!is_64bit || has_right_writes(&instruction, text));
	totals->instructions++;
	if (!agrees && totals->differences++ < MAX_SHOWN)
		print_error("%s", line);
}

static void compare_file(const char *path, struct totals *totals)
{
	AUTO_IMAGE struct image *image = load_image(path);
	AUTO_FREE char *command = NULL;
	AUTO_FREE char *line = NULL;
	struct code_reader reader;

	code_reader_init(&reader, image_code_source(image));
	assert_true(asprintf(&command, "objdump -d --insn-width=15 '%s'", path) > 0);
	FILE *listing = popen(command, "r"); // NOLINT(cert-env33-c)
	assert_non_null(listing);
	for (size_t room = 0; getline(&line, &room, listing) > 0;)
		compare_line(&reader, line, totals);
	assert_int_equal(pclose(listing), 0);
}

static void require_x86_64(void)
{
#ifndef __x86_64__
	skip_because("it is written for x86-64");
#endif
}

static int compare_if_libc(struct dl_phdr_info *library, size_t size, void *totals)
{
	(void)size;
	if (strstr(library->dlpi_name, "/libc.so"))
		compare_file(library->dlpi_name, totals);
	return 0;
}

/* glibc has string functions for each generation of vector instructions. */
static void the_c_library_decodes_as_objdump_says(void **state)
{
	struct totals totals = { 0 };

	(void)state;
	require_x86_64();
	dl_iterate_phdr(compare_if_libc, &totals);
	assert_true(totals.instructions > 50000);
	assert_int_equal(totals.differences, 0);
}

static void check_assembly(const char *flags, const char *code)
{
	struct totals totals = { 0 };

	require_x86_64();
	write_text("code.s", code);
	assert_shell("gcc %s -shared -nostdlib -z noexecstack code.s -o library", flags);
	compare_file("library", &totals);
	assert_true(totals.instructions > 10);
	assert_int_equal(totals.differences, 0);
}

static void rare_instructions_decode_as_objdump_says(void **state)
{
	(void)state;
	check_assembly(
		"-m64",
		"enter $16, $0; leave; movabs 0x1122334455667788, %al; mov $1, %ch\n"
		"testw $1, (%rax); testb $1, 8(%rsp); imul $300, %bp, %bp; pushw $1\n"
		"mulx %rax, %rbp, %rbx; blsr %rax, %r12; rorx $3, %rax, %rbp\n"
		"crc32b %al, %ebp; movbe (%rax), %rbp; adcx %rax, %r15; pextrq $1, %xmm4, %rbx\n"
		"vpaddd %zmm20, %zmm5, %zmm4{%k1}; kmovq %k4, %rbp; kortestq %k4, %k5\n"
		"vcvttsd2usi %xmm4, %rbp; vmovq %xmm5, %xmm4; vmovq %xmm4, %rbp; vzeroupper\n"
		"vaddph %zmm1, %zmm5, %zmm4; vprotd $3, %xmm5, %xmm4; pfadd %mm5, %mm4\n"
		"rdrand %rbp; rdfsbase %rbx; cvttps2pi %xmm5, %mm4; fstcw (%rax)\n");
}

static void i386_instructions_decode_as_objdump_says(void **state)
{
	(void)state;
	check_assembly("-m32",
		       "inc %eax; pusha; popa; les (%eax), %ebx; bound %eax, (%ebx)\n"
		       "mov 2(%bx,%si), %eax; addr16 mov 0x1234, %eax; mov 0x12345678, %al\n"
		       "ljmp $8, $0; aam; push %es; vpxor %ymm1, %ymm2, %ymm3\n"
		       "vpxord %zmm1, %zmm2, %zmm3; ret $4\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_c_library_decodes_as_objdump_says),
		scratch_test(rare_instructions_decode_as_objdump_says),
		scratch_test(i386_instructions_decode_as_objdump_says),
	};
	if (argc == 1)
		return cmocka_run_group_tests(tests, NULL, NULL);

	struct totals totals = { 0 };
	for (int i = 1; i < argc; i++)
		compare_file(argv[i], &totals);
	printf("%" PRIu64 " instructions, %" PRIu64 " differences\n", totals.instructions,
	       totals.differences);
	return totals.differences != 0;
}
