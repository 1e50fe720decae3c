// SPDX-License-Identifier: GPL-3.0-or-later
/* What x86-64 and i386 share: the shape of a frame. */
#pragma once

#include "libstack/arch/cpu.h"

enum {
	X86_CALL_ALIGNMENT = 16,

	/* i386 has no red zone, but its epilogues also leave stale rules for popped registers. */
	X86_RED_ZONE_BYTES = 128,
};

/* A frame with `pushed` bytes on top of its return address. */
static inline struct frame_layout x86_frameless(int32_t word_size, int32_t pushed)
{
	return (struct frame_layout){ .kind = LAYOUT_FRAMELESS,
				      .size = pushed + word_size,
				      .return_address = -word_size };
}

bool x86_keeps_frame_pointer(const struct cpu *cpu, const struct cfi_row *row);
