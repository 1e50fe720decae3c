// SPDX-License-Identifier: GPL-3.0-or-later
#include <elf.h>

#include "libstack/arch/x86.h"

/* clang-format off */
enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };
/* clang-format on */

static const uint8_t from_perf[] = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, EIP };

static struct frame_layout read_function(struct function_view view)
{
	static const uint8_t mov_esp_ebp[] = { 0x89, 0xe5 };
	return x86_read_function(view, sizeof(uint32_t),
				 cursor_over(mov_esp_ebp, sizeof(mov_esp_ebp)));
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
	.link_register = NO_REGISTER,
	.program_counter = EIP,
	.callee_saved =
		REGISTER_BIT(EBX) | REGISTER_BIT(EBP) | REGISTER_BIT(ESI) | REGISTER_BIT(EDI),
	.from_perf = from_perf,
	.perf_count = ARRAY_COUNT(from_perf),
	.keeps_frame_pointer = x86_keeps_frame_pointer,
	.read_function = read_function,
};
