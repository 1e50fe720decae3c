// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Go's frames on aarch64. Unlike C, Go saves the link register at the very bottom of a frame, and
 * the frame pointer in the word below the stack pointer.
 */
#include <elf.h>

#include "libimage/runtimes/go_cpu.h"

enum {
	INSTRUCTION_BYTES = 4,
	FP = 29,
};

#define SET_UP_FP UINT32_C(0xd10023fd)	   /* sub x29, sp, #8 */
#define RESTORE_FP UINT32_C(0xf85f83fd)	   /* ldur x29, [sp, #-8] */
#define RESTORE_FP_LR UINT32_C(0xa97ffbfd) /* ldp x29, x30, [sp, #-8] */

static bool is_call(uint32_t instruction)
{
	return (instruction & 0xfc000000) == 0x94000000 || /* bl */
	       (instruction & 0xfffffc1f) == 0xd63f0000;   /* blr */
}

/* mov sp, xN */
static bool moves_to_sp(uint32_t instruction)
{
	return (instruction & 0xfffffc1f) == 0x9100001f;
}

/* ldr x30, [sp], #N */
static bool pops_frame(uint32_t instruction)
{
	return (instruction & 0xffe00fff) == 0xf84007fe;
}

/* add x29, sp, #N, by which a leaf computes its caller's frame pointer. */
static bool recomputes_fp(uint32_t instruction)
{
	return (instruction & 0xff8003ff) == 0x910003fd;
}

/* The ways in which the runtime and the compiler write to x29. */
static bool writes_fp(uint32_t instruction)
{
	return (instruction & 0x1f) == FP &&
	       ((instruction & 0xffc00000) == 0xf9400000 || /* ldr */
		(instruction & 0xbf800000) == 0x91000000 || /* add, sub */
		(instruction & 0xffe0ffe0) == 0xaa0003e0 || /* mov */
		(instruction & 0xff800000) == 0xd2800000);  /* movz */
}

/* Returns whether the instruction has changed the frame's state. */
static bool execute(struct go_scan *scan, uint32_t instruction)
{
	struct go_frame *frame = &scan->frame;

	/* The table has the effect of a range's last instruction on the stack pointer. */
	if (scan->may_move_sp && scan->at != scan->end) {
		frame->has_moved_sp |= moves_to_sp(instruction);
		if (pops_frame(instruction)) {
			frame->size = 0;
			frame->frame_pointer = GO_FP_UNCHANGED;
		}
		if (moves_to_sp(instruction) || pops_frame(instruction))
			return true;
	}
	if (frame->size <= 0)
		return false;

	if (instruction == SET_UP_FP) {
		frame->frame_pointer = GO_FP_ACTIVE;
		frame->has_record = true;
	} else if (instruction == RESTORE_FP || instruction == RESTORE_FP_LR ||
		   recomputes_fp(instruction)) {
		frame->frame_pointer = GO_FP_UNCHANGED;
	} else if (frame->has_record && writes_fp(instruction)) {
		frame->frame_pointer = GO_FP_CLOBBERED;
	} else {
		return false;
	}
	return true;
}

static struct go_frame advance(struct go_scan *scan)
{
	struct go_frame frame = scan->frame;
	uint32_t start = scan->at;

	while (scan->end - scan->at >= INSTRUCTION_BYTES) {
		struct cursor in = cursor_over(scan->code.at + scan->at, INSTRUCTION_BYTES);
		uint32_t instruction = cursor_u32(&in);
		bool loses_return = !frame.size && is_call(instruction);
		if (loses_return && scan->at != start)
			return frame;

		scan->at += INSTRUCTION_BYTES;
		if (loses_return) {
			/* Compiled code calls only morestack() so, which restores the register. */
			frame.has_lost_return = true;
			scan->frame.has_lost_return = scan->may_move_sp;
			return frame;
		}
		if (execute(scan, instruction))
			return frame;
	}
	scan->at = scan->end;
	return frame;
}

const struct go_cpu go_cpu_aarch64 = {
	.machine = EM_AARCH64,
	.word_size = 8,
	.has_frame_pointers = true,
	.stack_pointer = 31,
	.frame_pointer = FP,
	.link_register = 30,
	.program_counter = 32,
	.injected_bytes = 16,
	.advance = advance,
};
