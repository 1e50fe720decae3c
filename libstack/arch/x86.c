// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/arch/x86.h"

enum {
	PUSH_FRAME_POINTER = 0x55,
	PUSH_CONSTANT = 0x68,
	PUSH_CONSTANT_SIZE = 5,
	INDIRECT_JUMP_SIZE = 6,
	RETURN = 0xc3,
	ENDBR_SIZE = 4,
};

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

/* lld and mold write no rules for stubs. A lazy one pushes its number after its first jump. */
static enum frame_state state_of_stub(struct code_view code)
{
	bool has_pushed = byte_at(code.start, INDIRECT_JUMP_SIZE) == PUSH_CONSTANT &&
			  !endbr_size(code.start) &&
			  code.offset >= INDIRECT_JUMP_SIZE + PUSH_CONSTANT_SIZE;
	return has_pushed ? FRAME_ONE_WORD : FRAME_EMPTY;
}

/* The offset after the last `bytes` that start before `limit`, or 0. */
static size_t end_of_last(struct cursor code, size_t limit, struct cursor bytes)
{
	for (size_t at = limit; at--;) {
		if (bytes.left <= code.left - at && memcmp(code.at + at, bytes.at, bytes.left) == 0)
			return at + bytes.left;
	}
	return 0;
}

/* After a link, code of both kinds is mixed, unless the link is the function's first act. */
static enum frame_state state_on_demand(struct code_view code, struct cursor link)
{
	if (code.offset >= code.start.left)
		return FRAME_UNKNOWN;

	size_t linked = end_of_last(code.start, (size_t)code.offset + 1, link);
	if (!linked)
		return FRAME_EMPTY;
	if (linked - link.left == code.offset)
		return FRAME_ONE_WORD;
	if (end_of_last(code.start, MIN(code.offset, CODE_VIEW_BYTES), link))
		return FRAME_FP_BASED;
	return FRAME_UNKNOWN;
}

enum frame_state x86_read_frame_state(struct code_view code, struct cursor link)
{
	size_t entry = endbr_size(code.start);
	if (code.offset <= entry || code.opcode == RETURN)
		return FRAME_EMPTY;
	if (code.is_plt_stub)
		return state_of_stub(code);
	if (code.links_on_demand)
		return state_on_demand(code, link);

	/* Compilers move other instructions in before and between the push and the link. */
	const uint8_t *first = code.start.at;
	const uint8_t *linking = first ? memmem(first, code.start.left, link.at, link.left) : NULL;
	const uint8_t *push =
		linking ? memrchr(first, PUSH_FRAME_POINTER, (size_t)(linking - first)) : NULL;
	if (!push)
		return FRAME_UNKNOWN;
	if (code.offset > (uint64_t)(linking - first))
		return FRAME_FP_BASED;
	return push == first + entry ? FRAME_ONE_WORD : FRAME_UNKNOWN;
}
