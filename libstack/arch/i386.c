// SPDX-License-Identifier: GPL-3.0-or-later
#include <elf.h>

#include "libstack/arch/x86.h"

/* clang-format off */
enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };
/* clang-format on */

static const uint8_t from_perf[] = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, EIP };

static enum frame_state read_frame_state(struct code_view code)
{
	static const uint8_t mov_esp_ebp[] = { 0x89, 0xe5 };
	return x86_read_frame_state(code, cursor_over(mov_esp_ebp, sizeof(mov_esp_ebp)));
}

const struct cpu cpu_i386 = {
	.machine = EM_386,
	.word_size = 4,
	.stack_pointer = ESP,
	.frame_pointer = EBP,
	.program_counter = EIP,
	.callee_saved = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
	.from_perf = from_perf,
	.perf_count = ARRAY_COUNT(from_perf),
	.read_frame_state = read_frame_state,
};
