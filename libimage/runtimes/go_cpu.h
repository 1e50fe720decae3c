// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What Go's frames look like on one kind of CPU. Go's table gives the size of the frame at each
 * instruction. What has become of the frame pointer is read from the few instructions that Go's
 * assembler puts into prologues and epilogues.
 */
#pragma once

#include "libbase/cursor.h"

enum go_frame_pointer {
	GO_FP_UNCHANGED, /* it has the caller's value */
	GO_FP_ACTIVE,	 /* it points at this frame's record, which has the caller's value */
	GO_FP_CLOBBERED, /* the record has the caller's value, and the register has another */
};

/* The state of a frame before an instruction. */
struct go_frame {
	int32_t size; /* without a return address that the call pushed */
	enum go_frame_pointer frame_pointer;
	bool has_record;      /* the prologue, at a lower address, sets up a frame pointer */
	bool has_two_records; /* it has done so a second time */
	bool has_moved_sp; /* an instruction at a lower address does so without changing `size` */
	bool has_lost_return; /* a call overwrites the link register, which was not saved */
};

/* A pass over one function, in the order of addresses. */
struct go_scan {
	struct cursor code; /* all of the function */
	bool may_move_sp;
	uint32_t at;
	uint32_t end; /* where the frame's size changes next */
	struct go_frame frame;
};

struct go_cpu {
	uint16_t machine; /* e_machine */
	uint8_t word_size;
	bool has_frame_pointers;

	/* DWARF numbers. */
	uint8_t stack_pointer;
	uint8_t frame_pointer;
	uint8_t link_register; /* 0 if a call pushes the return address */
	uint8_t program_counter;

	/* What a signal handler pushes, beside the return address, to inject a call. */
	uint8_t injected_bytes;

	/* Offsets from the stack pointer once a handler has returned; 0 if Go has no trampoline. */
	struct {
		uint16_t frame_pointer;
		uint16_t stack_pointer;
		uint16_t program_counter;
	} signal_context;

	/*
	 * Moves `at` forward, to `end` at most, over instructions that all start in the state that
	 * it returns. It leaves the state of the next instruction in `frame`.
	 */
	struct go_frame (*advance)(struct go_scan *scan);
};

extern const struct go_cpu go_cpu_aarch64;
extern const struct go_cpu go_cpu_i386;
extern const struct go_cpu go_cpu_x86_64;
