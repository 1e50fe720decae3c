// SPDX-License-Identifier: GPL-3.0-or-later
/* Defines frames in JIT code: in [jit] with a name, bytes and lines, or else in [anon]. */
#pragma once

#include "libmaps/jit/code.h"
#include "libsession/profile.h"
#include "libstack/runtimes/runtime_frame.h"

struct jit_location {
	uint32_t pid;
	struct jit_code *code; /* NULL if no code-load record covers the address */
	struct runtime_addr address;
	uint32_t flags; /* enum frame_flag */
};

/* `generation` is not 0, and differs for each profile that the code is defined in. */
MUST_CHECK struct error *jit_frame_define(struct profile *profile, uint64_t generation,
					  struct jit_location location, frame_id *frame);

/* The same for a frame that a runtime has read from the process. */
MUST_CHECK struct error *jit_frame_define_described(struct profile *profile, uint32_t pid,
						    const struct runtime_frame *described,
						    frame_id *frame);
