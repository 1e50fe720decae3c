// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/arch/x86_64_jit.h"

#include "libstack/arch/x86.h"

enum {
	WORD = 8,
	PROLOGUE_SEARCH_BYTES = 256, /* inline cache and deoptimization checks come first */
	STUB_MAX_BYTES = 256,
	EPILOGUE_MAX_INSTRUCTIONS = 4,
	FRAME_MAX_BYTES = 1 << 20,
};

/* An instruction: its first bytes, none of them 0, and the size of the operand that follows. */
struct form {
	const char *opcode;
	size_t operand_size;
};

#define ENDBR "\xf3\x0f\x1e\xfa"
#define PUSH_RBP "\x55"
#define MOV_RBP_RSP "\x48\x89\xe5"
#define MOV_RBP_RSP_HOTSPOT "\x48\x8b\xec"
#define SUB_RSP_8 "\x48\x83\xec"
#define SUB_RSP_32 "\x48\x81\xec"

static struct cursor from_offset(struct cursor code, uint64_t offset)
{
	cursor_bytes(&code, offset);
	return code;
}

/* Moves past the instruction, if that is what comes next. */
static bool consume(struct cursor *code, const char *opcode, size_t operand_size)
{
	size_t size = strlen(opcode);
	if (code->failed || code->left < size + operand_size || memcmp(code->at, opcode, size) != 0)
		return false;
	cursor_bytes(code, size + operand_size);
	return true;
}

static bool consume_any(struct cursor *code, const struct form *forms)
{
	for (; forms->opcode; forms++) {
		if (consume(code, forms->opcode, forms->operand_size))
			return true;
	}
	return false;
}

static bool contains(struct cursor code, const char *bytes)
{
	return memmem(code.at, code.left, bytes, strlen(bytes)) != NULL;
}

static struct frame_layout frameless(uint64_t bytes, bool has_saved_fp)
{
	if (bytes % WORD || bytes > FRAME_MAX_BYTES)
		return (struct frame_layout){ .kind = LAYOUT_UNKNOWN };

	struct frame_layout layout = x86_frameless(WORD, (int32_t)bytes);
	layout.saved_fp = has_saved_fp ? -2 * WORD : 0;
	return layout;
}

/* Whether the code returns without touching the stack pointer. */
static bool is_about_to_return(struct cursor code)
{
	static const struct form stack_neutral[] = {
		{ "\x49\x3b\xa7", 4 }, /* cmp rsp, [r15 + n]: HotSpot polls for a safepoint */
		{ "\x49\x3b\x67", 1 }, /* the same, shorter */
		{ "\x0f\x87", 4 },     /* ja */
		{ "\x48\x83\xf9", 1 }, /* cmp rcx, n: V8 looks for extra arguments */
		{ "\x7f", 1 },	       /* jg */
		{ "\x0f\x8f", 4 },     /* the same, longer */
		{ NULL, 0 },
	};
	for (int i = 0; i < EPILOGUE_MAX_INSTRUCTIONS && consume_any(&code, stack_neutral); i++)
		continue;
	return consume(&code, "\xc3", 0) || consume(&code, "\xc2", 2);
}

/* push rbp; mov rbp, rsp */
static bool read_pushing_prologue(struct cursor code, int64_t pc_offset,
				  struct frame_layout *layout)
{
	if (!consume(&code, PUSH_RBP MOV_RBP_RSP, 0) &&
	    !consume(&code, PUSH_RBP MOV_RBP_RSP_HOTSPOT, 0))
		return false;
	if (pc_offset <= 1)
		*layout = frameless(pc_offset == 1 ? WORD : 0, false);
	return true;
}

/* HotSpot's small methods: sub rsp, n; mov [rsp + n - 8], rbp; mov rbp, rsp; add rbp, n - 8 */
static bool read_storing_prologue(struct cursor code, int64_t pc_offset,
				  struct frame_layout *layout)
{
	static const struct form store[] = { { "\x48\x89\x6c\x24", 1 },
					     { "\x48\x89\xac\x24", 4 },
					     { NULL, 0 } };
	static const struct form add[] = { { "\x48\x83\xc5", 1 },
					   { "\x48\x81\xc5", 4 },
					   { NULL, 0 } };
	const uint8_t *start = code.at;

	if (!consume(&code, SUB_RSP_32, 0))
		return false;
	uint32_t size = cursor_u32(&code);
	if (!consume_any(&code, store))
		return false;
	bool has_stored = pc_offset >= code.at - start;
	if (!consume(&code, MOV_RBP_RSP_HOTSPOT, 0))
		return false;
	consume_any(&code, add);
	if (pc_offset < code.at - start)
		*layout = frameless(pc_offset > 0 ? size : 0, has_stored);
	return true;
}

/* Code that never sets up a frame pointer: a stub that leaves the stack alone, or a trampoline. */
static struct frame_layout read_frameless(struct jit_view view)
{
	struct cursor rest = view.code;

	consume(&rest, ENDBR, 0);
	if (view.offset <= (uint64_t)(rest.at - view.code.at))
		return frameless(0, false);
	if (consume(&rest, SUB_RSP_8, 0)) {
		uint8_t size = cursor_u8(&rest);
		bool is_trampoline = consume(&rest, "\xff", 1) &&
				     consume(&rest, "\x48\x83\xc4", 1) &&
				     consume(&rest, "\xc3", 0); /* call a register; add rsp; ret */
		if (is_trampoline)
			return frameless(size, false);
	}

	uint8_t first = cursor_u8(&rest);
	first = first == 0x41 ? cursor_u8(&rest) : first; /* the prefix for r8 to r15 */
	bool starts_with_push = (first & 0xf8) == 0x50;
	if (view.is_caller || view.code.left > STUB_MAX_BYTES || starts_with_push ||
	    contains(view.code, SUB_RSP_8) || contains(view.code, SUB_RSP_32))
		return (struct frame_layout){ .kind = LAYOUT_UNKNOWN };
	return frameless(0, false);
}

struct frame_layout x86_64_read_jit_code(struct jit_view view)
{
	if (view.offset >= view.code.left)
		return (struct frame_layout){ .kind = LAYOUT_UNKNOWN };
	if (!view.is_caller && is_about_to_return(from_offset(view.code, view.offset)))
		return frameless(0, false);

	struct frame_layout layout = { .kind = LAYOUT_FP_BASED };
	for (size_t at = 0; at < MIN(view.code.left, PROLOGUE_SEARCH_BYTES); at++) {
		struct cursor code = from_offset(view.code, at);
		int64_t pc_offset = view.is_caller ? INT64_MAX : (int64_t)view.offset - (int64_t)at;
		if (read_pushing_prologue(code, pc_offset, &layout) ||
		    read_storing_prologue(code, pc_offset, &layout))
			return layout;
	}
	return view.may_call_for_prologue && view.offset ? layout : read_frameless(view);
}
