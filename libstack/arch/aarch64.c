// SPDX-License-Identifier: GPL-3.0-or-later
#include <elf.h>

#include "libstack/arch/aarch64_decode.h"
#include "libstack/arch/aarch64_jit.h"

enum {
	FIRST_CALLEE_SAVED = 19,
	WORD_BYTES = 8,

	/* In the kernel's struct rt_sigframe, x0 to x30, sp and pc follow each other from here. */
	SIGNAL_FRAME_REGISTERS = 312,
};

/* clang-format off */
#define EACH_REGISTER(f) \
	f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), \
	f(14), f(15), f(16), f(17), f(18), f(19), f(20), f(21), f(22), f(23), f(24), f(25), f(26), \
	f(27), f(28), f(AARCH64_FP), f(AARCH64_LR), f(AARCH64_SP), f(AARCH64_PC)
/* clang-format on */

#define SAME_NUMBER(number) (number)
#define SIGNAL_FRAME_SLOT(number) (SIGNAL_FRAME_REGISTERS + WORD_BYTES * (number))

static const uint8_t from_perf[] = { EACH_REGISTER(SAME_NUMBER) };
static const uint16_t signal_frame_slots[] = { EACH_REGISTER(SIGNAL_FRAME_SLOT) };

/*
 * mov x8, #__NR_rt_sigreturn; svc #0. In the vDSO, this has no CFI since Linux 5.8. Before that,
 * its CFI led to the interrupted function's link register, and skipped the function itself.
 */
static const uint8_t sigreturn_code[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };

static const struct signal_trampoline signal_trampolines[] = {
	{ .code = { .at = sigreturn_code, .left = sizeof(sigreturn_code) },
	  .saved_at = signal_frame_slots },
};

/* gcc bases the CFA on the stack pointer even if it keeps a frame pointer: see cfi_refine.h. */
static bool keeps_frame_pointer(const struct cpu *cpu, const struct cfi_row *row)
{
	struct register_rule saved_fp = cfi_row_rule(row, cpu->frame_pointer);
	struct register_rule return_address = cfi_row_rule(row, cpu->program_counter);

	return row->cfa.kind == RULE_REGISTER && row->cfa.source == cpu->frame_pointer &&
	       saved_fp.kind == RULE_OFFSET && return_address.kind == RULE_OFFSET &&
	       (int64_t)row->cfa.offset + saved_fp.offset == 0 &&
	       (int64_t)row->cfa.offset + return_address.offset == WORD_BYTES;
}

const struct cpu cpu_aarch64 = {
	.machine = EM_AARCH64,
	.uname_pattern = "aarch64",
#ifdef __aarch64__
	.is_native = true,
#endif
	.word_size = WORD_BYTES,
	.call_alignment = 16,
	.signs_return_addresses = true,
	.has_movable_frame_record = true,
	.stack_pointer = AARCH64_SP,
	.frame_pointer = AARCH64_FP,
	.system_call_result = 0, /* x0 */
	.link_register = AARCH64_LR,
	.program_counter = AARCH64_PC,
	.callee_saved = REGISTER_BIT(AARCH64_LR) - REGISTER_BIT(FIRST_CALLEE_SAVED),
	.from_perf = from_perf,
	.perf_count = ARRAY_COUNT(from_perf),
	.from_ptrace = from_perf,
	.ptrace_count = ARRAY_COUNT(from_perf),
	.keeps_frame_pointer = keeps_frame_pointer,
	.decode = aarch64_decode,
	.instruction_alignment = AARCH64_INSTRUCTION_BYTES,
	.signal_trampolines = signal_trampolines,
	.signal_trampoline_count = ARRAY_COUNT(signal_trampolines),
	.read_jit_code = aarch64_read_jit_code,
};
