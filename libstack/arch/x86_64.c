// SPDX-License-Identifier: GPL-3.0-or-later
#include <elf.h>

#include "libstack/arch/x86.h"

/* clang-format off */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };

static const uint8_t from_perf[] = {
	RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP,
	/* The flags, and six segment registers. */
	NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER,
	R8, R9, R10, R11, R12, R13, R14, R15,
};
/* clang-format on */

static enum frame_state read_frame_state(struct code_view code)
{
	static const uint8_t mov_rsp_rbp[] = { 0x48, 0x89, 0xe5 };
	return x86_read_frame_state(code, cursor_over(mov_rsp_rbp, sizeof(mov_rsp_rbp)));
}

const struct cpu cpu_x86_64 = {
	.machine = EM_X86_64,
	.word_size = 8,
	.stack_pointer = RSP,
	.frame_pointer = RBP,
	.program_counter = RIP,
	.callee_saved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
	.from_perf = from_perf,
	.perf_count = ARRAY_COUNT(from_perf),
	.read_frame_state = read_frame_state,
};
