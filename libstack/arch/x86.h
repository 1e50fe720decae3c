// SPDX-License-Identifier: GPL-3.0-or-later
/* What the two kinds of x86 share: the few instructions that set up a frame. */
#pragma once

#include "libstack/cpu.h"

/* `link` is the encoding of "mov %esp, %ebp" at the CPU's word size. */
enum frame_state x86_read_frame_state(struct code_view code, struct cursor link);
