// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/arch/x86.h"

#include <dwarf.h>

enum {
	PUSH_FRAME_POINTER = 0x55,
	PUSH_CONSTANT = 0x68,
	PUSH_CONSTANT_SIZE = 5,
	INDIRECT_JUMP_SIZE = 6,
	RETURN = 0xc3,
	ENDBR_SIZE = 4,
};

/* How far a function has come in setting up its frame. */
enum frame_state {
	FRAME_UNKNOWN,
	FRAME_EMPTY,	/* the return address is on top of the stack */
	FRAME_ONE_WORD, /* one word has been pushed over it */
	FRAME_FP_BASED,
};

bool x86_keeps_frame_pointer(const struct cpu *cpu, const struct cfi_row *row)
{
	struct register_rule rule = cfi_row_rule(row, cpu->frame_pointer);

	if (rule.kind == RULE_OFFSET)
		return row->cfa.kind == RULE_REGISTER && row->cfa.source == cpu->frame_pointer &&
		       row->cfa.offset == 2 * cpu->word_size && rule.offset == -row->cfa.offset;
	if (rule.kind != RULE_EXPRESSION)
		return false;

	/* In a function that aligns its stack, gcc says "saved where the frame pointer points". */
	const struct operation *last = &row->operations[rule.offset + rule.length - 1];
	return last->code == DW_OP_breg0 + cpu->frame_pointer && !last->operand;
}

static size_t endbr_size(struct cursor code)
{
	const uint32_t endbr64 = 0xfa1e0ff3;
	const uint32_t endbr32 = 0xfb1e0ff3;
	uint32_t first = cursor_u32(&code);
	return first == endbr64 || first == endbr32 ? ENDBR_SIZE : 0;
}

static uint8_t byte_at(struct cursor code, size_t offset)
{
	cursor_bytes(&code, offset);
	return cursor_u8(&code);
}

/*
 * lld and mold emit no CFI for PLT stubs. A lazy-binding stub pushes its relocation index after its
 * first jump.
 */
static enum frame_state state_of_stub(struct function_view code)
{
	bool has_pushed = byte_at(code.start, INDIRECT_JUMP_SIZE) == PUSH_CONSTANT &&
			  !endbr_size(code.start) &&
			  code.offset >= INDIRECT_JUMP_SIZE + PUSH_CONSTANT_SIZE;
	return has_pushed ? FRAME_ONE_WORD : FRAME_EMPTY;
}

/* The end offset of the last occurrence of `bytes` that starts before `limit`, or 0 if none. */
static size_t end_of_last(struct cursor code, size_t limit, struct cursor bytes)
{
	for (size_t at = limit; at--;) {
		if (bytes.left <= code.left - at && memcmp(code.at + at, bytes.at, bytes.left) == 0)
			return at + bytes.left;
	}
	return 0;
}

/*
 * The function sets its frame pointer only on some paths. Past that instruction, blocks with and
 * without a frame are interleaved, so the state is known only if the frame pointer was set in the
 * prologue.
 */
static enum frame_state state_of_lazy_frame(struct function_view code, struct cursor set_fp)
{
	if (code.offset >= code.start.left)
		return FRAME_UNKNOWN;

	size_t after_mov = end_of_last(code.start, (size_t)code.offset + 1, set_fp);
	if (!after_mov)
		return FRAME_EMPTY;
	if (after_mov - set_fp.left == code.offset)
		return FRAME_ONE_WORD;
	if (end_of_last(code.start, MIN(code.offset, PROLOGUE_MAX_BYTES), set_fp))
		return FRAME_FP_BASED;
	return FRAME_UNKNOWN;
}

static enum frame_state read_state(struct function_view code, struct cursor set_fp)
{
	size_t entry = endbr_size(code.start);
	if (code.offset <= entry || byte_at(code.instruction, 0) == RETURN)
		return FRAME_EMPTY;
	if (code.is_plt_stub)
		return state_of_stub(code);
	if (code.has_lazy_frame)
		return state_of_lazy_frame(code, set_fp);

	/* Compilers move other instructions in before and between the push and the mov. */
	const uint8_t *first = code.start.at;
	const uint8_t *mov = first ? memmem(first, code.start.left, set_fp.at, set_fp.left) : NULL;
	const uint8_t *push =
		mov ? memrchr(first, PUSH_FRAME_POINTER, (size_t)(mov - first)) : NULL;
	if (!push)
		return FRAME_UNKNOWN;
	if (code.offset > (uint64_t)(mov - first))
		return FRAME_FP_BASED;
	return push == first + entry ? FRAME_ONE_WORD : FRAME_UNKNOWN;
}

struct frame_layout x86_read_function(struct function_view view, int32_t word_size,
				      struct cursor set_fp)
{
	switch (read_state(view, set_fp)) {
	case FRAME_EMPTY:
		return x86_frameless(word_size, 0);
	case FRAME_ONE_WORD:
		return x86_frameless(word_size, word_size);
	case FRAME_FP_BASED:
		return (struct frame_layout){ .kind = LAYOUT_FP_BASED };
	default:
		return (struct frame_layout){ .kind = LAYOUT_UNKNOWN };
	}
}
