// SPDX-License-Identifier: GPL-3.0-or-later
#include <elf.h>

#include "libstack/arch/x86.h"
#include "libstack/arch/x86_decode.h"

/* clang-format off */
enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };
/* clang-format on */

static const uint8_t from_perf[] = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, EIP };

static const struct x86_mode mode = {
	.word_size = 4,
	.dwarf_numbers = { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI },
};

/* The registers in a `struct sigcontext` that is `start` bytes above the stack pointer. */
#define SIGCONTEXT_AT(start)                                                      \
	{                                                                         \
		[EDI] = (start) + 16, [ESI] = (start) + 20, [EBP] = (start) + 24, \
		[ESP] = (start) + 28, [EBX] = (start) + 32, [EDX] = (start) + 36, \
		[ECX] = (start) + 40, [EAX] = (start) + 44, [EIP] = (start) + 56  \
	}

static const uint16_t saved_by_rt_signal[] = SIGCONTEXT_AT(160);
static const uint16_t saved_before_pop[] = SIGCONTEXT_AT(4);
static const uint16_t saved_after_pop[] = SIGCONTEXT_AT(0);

/* mov $SYS_rt_sigreturn, %eax; int $0x80 */
static const uint8_t rt_sigreturn_code[] = { 0xb8, 0xad, 0x00, 0x00, 0x00, 0xcd, 0x80 };

/* Without SA_SIGINFO: pop %eax; mov $SYS_sigreturn, %eax; int $0x80 */
static const uint8_t sigreturn_code[] = { 0x58, 0xb8, 0x77, 0x00, 0x00, 0x00, 0xcd, 0x80 };

static const struct signal_trampoline signal_trampolines[] = {
	{ { .at = rt_sigreturn_code, .left = sizeof(rt_sigreturn_code) }, saved_by_rt_signal },
	{ { .at = sigreturn_code + 1, .left = sizeof(sigreturn_code) - 1 }, saved_after_pop },
	{ { .at = sigreturn_code, .left = sizeof(sigreturn_code) }, saved_before_pop },
};

static bool decode(struct cursor code, struct elf_vaddr address, struct instruction *instruction)
{
	return x86_decode(&mode, code, address, instruction);
}

const struct cpu cpu_i386 = {
	.machine = EM_386,
	.uname_pattern = "i*86",
#ifdef __i386__
	.is_native = true,
#endif
	.word_size = 4,
	.call_alignment = X86_CALL_ALIGNMENT,
	.red_zone_bytes = X86_RED_ZONE_BYTES,
	.stack_pointer = ESP,
	.frame_pointer = EBP,
	.system_call_result = EAX,
	.link_register = NO_REGISTER,
	.program_counter = EIP,
	.callee_saved =
		REGISTER_BIT(EBX) | REGISTER_BIT(EBP) | REGISTER_BIT(ESI) | REGISTER_BIT(EDI),
	.from_perf = from_perf,
	.perf_count = ARRAY_COUNT(from_perf),
	.keeps_frame_pointer = x86_keeps_frame_pointer,
	.decode = decode,
	.instruction_alignment = 1,
	.pushes_arguments = true,
	.signal_trampolines = signal_trampolines,
	.signal_trampoline_count = ARRAY_COUNT(signal_trampolines),
};
