// SPDX-License-Identifier: GPL-3.0-or-later
#include <elf.h>

#include "libstack/arch/x86.h"
#include "libstack/arch/x86_64_jit.h"
#include "libstack/arch/x86_decode.h"

/* clang-format off */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };

static const uint8_t from_perf[] = {
	RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP,
	/* The flags, and six segment registers. */
	NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER,
	R8, R9, R10, R11, R12, R13, R14, R15,
};

static const uint8_t from_ptrace[] = {
	R15, R14, R13, R12, RBP, RBX, R11, R10, R9, R8, RAX, RCX, RDX, RSI, RDI,
	NO_REGISTER /* orig_rax */, RIP, NO_REGISTER /* cs */, NO_REGISTER /* the flags */, RSP,
};

static const struct x86_mode mode = {
	.word_size = 8,
	.dwarf_numbers = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
			   R8, R9, R10, R11, R12, R13, R14, R15 },
};

/* The stack pointer points at a `struct ucontext`, whose `struct sigcontext` starts at 40. */
static const uint16_t saved_by_signal[] = {
	[R8] = 40, [R9] = 48, [R10] = 56, [R11] = 64, [R12] = 72, [R13] = 80, [R14] = 88, [R15] = 96,
	[RDI] = 104, [RSI] = 112, [RBP] = 120, [RBX] = 128, [RDX] = 136, [RAX] = 144, [RCX] = 152,
	[RSP] = 160, [RIP] = 168,
};
/* clang-format on */

/* mov $SYS_rt_sigreturn, %rax; syscall */
static const uint8_t sigreturn_code[] = { 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05 };

/* The same with %eax. */
static const uint8_t short_sigreturn_code[] = { 0xb8, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05 };

static const struct signal_trampoline signal_trampolines[] = {
	{ { .at = sigreturn_code, .left = sizeof(sigreturn_code) }, saved_by_signal },
	{ { .at = short_sigreturn_code, .left = sizeof(short_sigreturn_code) }, saved_by_signal },
};

static bool decode(struct cursor code, struct elf_vaddr address, struct instruction *instruction)
{
	return x86_decode(&mode, code, address, instruction);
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
	.preserves_red_zone = true,
	.stack_pointer = RSP,
	.frame_pointer = RBP,
	.system_call_result = RAX,
	.link_register = NO_REGISTER,
	.program_counter = RIP,
	.callee_saved = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(R12) |
			REGISTER_BIT(R13) | REGISTER_BIT(R14) | REGISTER_BIT(R15),
	.from_perf = from_perf,
	.perf_count = ARRAY_COUNT(from_perf),
	.from_ptrace = from_ptrace,
	.ptrace_count = ARRAY_COUNT(from_ptrace),
	.keeps_frame_pointer = x86_keeps_frame_pointer,
	.decode = decode,
	.instruction_alignment = 1,
	.signal_trampolines = signal_trampolines,
	.signal_trampoline_count = ARRAY_COUNT(signal_trampolines),
	.read_jit_code = x86_64_read_jit_code,
};
