// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads the state of a frame from the prologues and epilogues that JIT compilers emit on x86-64. */
#pragma once

#include "libstack/cpu.h"

enum layout_kind {
	LAYOUT_UNKNOWN,
	LAYOUT_FP_BASED,  /* the frame pointer points at this frame */
	LAYOUT_FRAMELESS, /* the return address is `words` above the stack pointer */
};

struct frame_layout {
	enum layout_kind kind;
	int32_t words;
	bool has_saved_fp; /* the caller's frame pointer is only in the word below that */
};

struct generated_view {
	struct cursor code; /* all of it */
	uint64_t offset;
	bool is_caller;		  /* the offset is within a call */
	bool is_linked_by_helper; /* as in V8's baseline code, which calls out for its prologue */
};

struct frame_layout x86_64_read_layout(struct generated_view view);

/* The code of a Python perf trampoline of that size, or nothing. */
struct cursor x86_64_python_trampoline(uint64_t size);
