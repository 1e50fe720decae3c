// SPDX-License-Identifier: GPL-3.0-or-later
/* Go's frames on x86-64, and on i386, where it keeps no frame pointer. */
#include <elf.h>

#include "libimage/runtimes/go_cpu.h"

enum {
	REX_W = 0x48,
	PUSH_RBP = 0x55,
	ARITHMETIC_IMM8 = 0x83,
	MOV_STORE = 0x89,
	MOV_LOAD = 0x8b,
	LEA = 0x8d,
	SP_NUMBER = 4, /* in a ModRM byte */

	ADD_RSP_IMM8_BYTES = 4,
	ADD_RSP_IMM32_BYTES = 7,
};

static bool has_bytes(const struct go_scan *scan, uint32_t at, const uint8_t *bytes, size_t size)
{
	return at <= scan->end && size <= scan->end - at &&
	       memcmp(scan->code.at + at, bytes, size) == 0;
}

/* Encodes an instruction whose operands are %rbp and the frame's record, and returns its size. */
static uint32_t encode_record_access(const struct go_scan *scan, uint8_t opcode, uint8_t bytes[8])
{
	uint32_t offset = (uint32_t)scan->frame.size - (uint32_t)sizeof(uint64_t);
	uint32_t mode = offset > INT8_MAX ? 2 : offset > 0;
	const uint8_t start[] = { REX_W, opcode, (uint8_t)(mode << 6 | 0x2c), 0x24 };

	offset = htole32(offset);
	memcpy(bytes, start, sizeof(start));
	memcpy(bytes + sizeof(start), &offset, sizeof(offset));
	return (uint32_t)sizeof(start) + mode * mode; /* the offset takes 0, 1 or 4 bytes */
}

/* The size of the instructions at `at` that set up the frame pointer, or 0. */
static uint32_t match_prologue(const struct go_scan *scan)
{
	static const uint8_t push_and_mov[] = { PUSH_RBP, REX_W, MOV_STORE, 0xe5 };
	if (scan->frame.size == sizeof(uint64_t) &&
	    has_bytes(scan, scan->at - 1, push_and_mov, sizeof(push_and_mov)))
		return sizeof(push_and_mov) - 1;

	/* Until Go 1.20, the whole frame is allocated first. */
	uint8_t store[8];
	uint8_t lea[8];
	uint32_t size = encode_record_access(scan, MOV_STORE, store);
	encode_record_access(scan, LEA, lea);
	return has_bytes(scan, scan->at, store, size) && has_bytes(scan, scan->at + size, lea, size)
		       ? 2 * size
		       : 0;
}

/* Until Go 1.20, %rbp is restored before the frame is freed. Gives the end of that, or `end`. */
static uint32_t find_early_restore(const struct go_scan *scan)
{
	static const uint8_t add_sizes[] = { ADD_RSP_IMM8_BYTES, ADD_RSP_IMM32_BYTES };
	uint8_t load[8];
	uint32_t size = encode_record_access(scan, MOV_LOAD, load);

	for (size_t i = 0; i < ARRAY_COUNT(add_sizes); i++) {
		uint32_t add = scan->end - add_sizes[i];
		if (scan->end - scan->at >= add_sizes[i] + size &&
		    has_bytes(scan, add - size, load, size))
			return add;
	}
	return scan->end;
}

/*
 * Finds the first byte in [at, end) that may be the opcode of a move to the stack pointer, or of
 * arithmetic on it that the frame's size omits. A false match only makes the switch seem earlier.
 */
static uint32_t find_sp_write(const struct go_scan *scan, uint32_t end)
{
	const uint8_t *code = scan->code.at;

	for (uint32_t at = scan->at; at + 1 < end; at++) {
		bool is_target = (code[at + 1] & 0xc7) == (0xc0 | SP_NUMBER);
		if ((code[at] == MOV_LOAD && (code[at + 1] >> 3 & 7) == SP_NUMBER) ||
		    (code[at] == MOV_STORE && is_target) ||
		    (code[at] == ARITHMETIC_IMM8 && is_target && at + 3 != scan->end))
			return at;
	}
	return end;
}

/* Moves to `end`, or into an earlier instruction that moves the stack pointer. */
static struct go_frame advance_to(struct go_scan *scan, uint32_t end)
{
	struct go_frame frame = scan->frame;
	uint32_t write = scan->may_move_sp && !frame.has_moved_sp ? find_sp_write(scan, end) : end;

	scan->frame.has_moved_sp |= write < end;
	scan->at = write < end ? write + 1 : end;
	return frame;
}

static struct go_frame advance_i386(struct go_scan *scan)
{
	return advance_to(scan, scan->end);
}

static struct go_frame advance_x86_64(struct go_scan *scan)
{
	struct go_frame frame = scan->frame;
	uint32_t prologue = frame.size > 0 && !frame.has_record ? match_prologue(scan) : 0;
	if (prologue) {
		scan->at += prologue;
		scan->frame.frame_pointer = GO_FP_ACTIVE;
		scan->frame.has_record = true;
		return frame;
	}

	/* Since Go 1.21, crosscall2() gets a prologue from the assembler, beside its own. */
	if (frame.has_record && frame.size > (int32_t)sizeof(uint64_t)) {
		struct go_scan inner = *scan;
		inner.frame.size -= (int32_t)sizeof(uint64_t);
		scan->frame.has_two_records |= match_prologue(&inner) != 0;
	}

	uint32_t end = frame.frame_pointer == GO_FP_ACTIVE ? find_early_restore(scan) : scan->end;
	advance_to(scan, end);
	if (scan->at == end && end != scan->end)
		scan->frame.frame_pointer = GO_FP_UNCHANGED;
	return frame;
}

const struct go_cpu go_cpu_x86_64 = {
	.machine = EM_X86_64,
	.word_size = 8,
	.has_frame_pointers = true,
	.stack_pointer = 7,
	.frame_pointer = 6,
	.program_counter = 16,
	.signal_context = { .frame_pointer = 120, .stack_pointer = 160, .program_counter = 168 },
	.advance = advance_x86_64,
};

const struct go_cpu go_cpu_i386 = {
	.machine = EM_386,
	.word_size = 4,
	.stack_pointer = 4,
	.frame_pointer = 5,
	.program_counter = 8,
	.signal_context = { .frame_pointer = 184, .stack_pointer = 188, .program_counter = 216 },
	.advance = advance_i386,
};
