// SPDX-License-Identifier: GPL-3.0-or-later
/* Infers a frame's layout from the prologues and epilogues that JIT compilers emit on aarch64. */
#pragma once

#include "libstack/arch/cpu.h"

struct frame_layout aarch64_read_jit_code(struct jit_view view);
