// SPDX-License-Identifier: GPL-3.0-or-later
#include <elf.h>

#include "libstack/arch/x86.h"
#include "libstack/arch/x86_64_jit.h"

/* clang-format off */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };

static const uint8_t from_perf[] = {
	RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP,
	/* The flags, and six segment registers. */
	NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER,
	R8, R9, R10, R11, R12, R13, R14, R15,
};
/* clang-format on */

static struct frame_layout read_function(struct function_view view)
{
	static const uint8_t mov_rsp_rbp[] = { 0x48, 0x89, 0xe5 };
	return x86_read_function(view, sizeof(uint64_t),
				 cursor_over(mov_rsp_rbp, sizeof(mov_rsp_rbp)));
}

const struct cpu cpu_x86_64 = {
	.machine = EM_X86_64,
	.uname_pattern = "x86_64",
#ifdef __x86_64__
	.is_native = true,
#endif
	.compat = &cpu_i386,
	.word_size = 8,
	.call_alignment = X86_CALL_ALIGNMENT,
	.red_zone_bytes = X86_RED_ZONE_BYTES,
	.stack_pointer = RSP,
	.frame_pointer = RBP,
	.link_register = NO_REGISTER,
	.program_counter = RIP,
	.callee_saved = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(R12) |
			REGISTER_BIT(R13) | REGISTER_BIT(R14) | REGISTER_BIT(R15),
	.from_perf = from_perf,
	.perf_count = ARRAY_COUNT(from_perf),
	.keeps_frame_pointer = x86_keeps_frame_pointer,
	.read_function = read_function,
	.read_jit_code = x86_64_read_jit_code,
};
