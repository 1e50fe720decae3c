// SPDX-License-Identifier: GPL-3.0-or-later
/* Asks for the frame pointer's distance at the system call of functions written in assembly. */
#include "libstack/image_code.h"
#include "tests/unit/elf/binaries.h"

enum {
	UNKNOWN = -1
};

/* `hot` follows a prologue that sets the frame pointer. `cold` is a part of the same function. */
static struct fp_distance distance_in(const char *hot, const char *cold)
{
#ifndef __x86_64__
	skip_because("it is written for x86-64");
#endif
	assert_shell("echo '.intel_syntax noprefix\n"
		     ".type f, @function; f: .cfi_startproc; push rbp; .cfi_def_cfa_offset 16\n"
		     ".cfi_offset rbp, -16; mov rbp, rsp; .cfi_def_cfa_register rbp\n"
		     "%s; leave; ret; .cfi_endproc; .size f, . - f\n"
		     ".type f.cold, @function; f.cold: .cfi_startproc; .cfi_def_cfa rbp, 16\n"
		     ".cfi_offset rbp, -16; %s; ud2; .cfi_endproc; .size f.cold, . - f.cold' | "
		     "gcc -shared -nostdlib -xassembler - -Wa,--noexecstack -o f.so",
		     hot, cold);

	AUTO_IMAGE struct image *image = load_image("f.so");
	struct elf_vaddr at = listed_symbol("f.so", "f").start;
	for (uint8_t code[2];; at.value++) {
		assert_true(image_read_code(image, at, code, sizeof(code)));
		if (code[0] == 0x0f && code[1] == 0x05)
			break;
	}

	struct fp_distance distance;
	assert_ok(image_code_find_fp_distance(image, NULL, at, false, &distance));
	return distance;
}

static int64_t exact(const char *hot, const char *cold)
{
	struct fp_distance distance = distance_in(hot, cold);
	assert_int_equal(distance.slack, 0);
	return distance.is_known ? (int64_t)distance.min : UNKNOWN;
}

static void fixed_frames_are_measured(void **state)
{
	(void)state;
	assert_int_equal(exact("push rbx; sub rsp, 40; syscall", ""), 48);
	assert_int_equal(exact("push 1; push 2; call rax; syscall; add rsp, 16", ""), 16);
	assert_int_equal(exact("push rbx; push rax; call rdx; jz 1f; 1: syscall", ""), 16);
	assert_int_equal(exact("sub rsp, 32; jmp rax; ud2; syscall", ""), 32);
	assert_int_equal(exact("sub rsp, 32; jz f.cold; 1:", "push 1; syscall; pop rax; jmp 1b"),
			 40);
	assert_int_equal(exact("lea r11, [rsp - 0x8000]; 1: sub rsp, 0x1000; or qword ptr [rsp], 0;"
			       "cmp rsp, r11; jne 1b; sub rsp, 16; syscall",
			       ""),
			 0x8010);
}

static void a_function_past_the_limit_is_refused(void **state)
{
	(void)state;
	assert_int_equal(exact("sub rsp, 32; syscall; jmp 1f; .skip 262000, 0xcc; 1:", ""), 32);
	assert_int_equal(exact("sub rsp, 32; syscall; jmp 1f; .skip 262144, 0xcc; 1:", ""),
			 UNKNOWN);
}

static void one_path_of_variable_size_is_enough_to_refuse(void **state)
{
	(void)state;
	assert_int_equal(exact("jz 1f; sub rsp, rax; 1: syscall", ""), UNKNOWN);
	assert_int_equal(exact("1: syscall; sub rsp, 16; jz 1b", ""), UNKNOWN);
	assert_int_equal(exact("jz f.cold; 1: syscall", "sub rsp, rax; jmp 1b"), UNKNOWN);
	assert_int_equal(exact("1: syscall; jmp rax; sub rsp, rdx; jmp 1b", ""), UNKNOWN);
	assert_int_equal(exact("jz 1f; jmp rax; 1: sub rsp, 16; jmp rax; syscall", ""), UNKNOWN);
	assert_int_equal(exact("mov r11, rsp; sub r11, rax; 1: sub rsp, 0x1000; cmp rsp, r11;"
			       "jne 1b; syscall",
			       ""),
			 UNKNOWN);
}

/* The jump table may lead to the code after the call, and then nothing has been pushed. */
static void arguments_of_a_call_that_may_not_return_are_not_counted(void **state)
{
	(void)state;
	assert_int_equal(exact("jz 1f; jmp rax; 1: push 1; push 2; call rdx; syscall; jmp rax", ""),
			 UNKNOWN);
	assert_int_equal(exact("jz 1f; push 1; push 2; call rdx; 1: syscall; jz 2f; 2:", ""), 0);
}

static void alignment_gives_a_range(void **state)
{
	(void)state;
	struct fp_distance distance =
		distance_in("push rbx; and rsp, -64; sub rsp, 128; syscall", "");
	assert_true(distance.is_known);
	assert_int_equal(distance.min, 136);
	assert_int_equal(distance.slack, 56);
	assert_int_equal(exact("and rsp, -4096; syscall", ""), UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(fixed_frames_are_measured),
		scratch_test(a_function_past_the_limit_is_refused),
		scratch_test(one_path_of_variable_size_is_enough_to_refuse),
		scratch_test(arguments_of_a_call_that_may_not_return_are_not_counted),
		scratch_test(alignment_gives_a_range),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
