// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/derive/code_reader.h"

enum {
	CALL_MAX_BYTES = 7, /* on x86, without prefixes; what follows them is a call too */
	TRAMPOLINE_MAX_BYTES = 16,
};

static size_t read_code(const struct code_source *source, uint64_t address, void *bytes,
			size_t size)
{
	return source->read(source->context, (struct elf_vaddr){ address }, bytes, size);
}

static bool decode(const struct cpu *cpu, struct cursor code, uint64_t address,
		   struct instruction *instruction)
{
	*instruction = (struct instruction){ 0 };
	return cpu->decode(code, (struct elf_vaddr){ address }, instruction);
}

void code_reader_init(struct code_reader *reader, struct code_source source)
{
	reader->source = source;
	memset(reader->extents, 0, sizeof(reader->extents));
}

bool code_reader_decode(struct code_reader *reader, struct elf_vaddr address,
			struct instruction *instruction)
{
	size_t index = address.value / CODE_BLOCK_BYTES % CODE_BLOCKS;
	struct code_extent *extent = &reader->extents[index];
	uint8_t *block = reader->blocks[index];

	if (address.value - extent->start.value >= extent->size) {
		/* The second attempt is for a segment that starts within the block. */
		uint64_t starts[] = { address.value - address.value % CODE_BLOCK_BYTES,
				      address.value };
		for (size_t i = 0; i < ARRAY_COUNT(starts); i++) {
			extent->start.value = starts[i];
			extent->size = read_code(&reader->source, starts[i], block,
						 sizeof(reader->blocks[index]));
			if (address.value - starts[i] < extent->size)
				break;
		}
	}

	struct cursor code = cursor_over(block, extent->size);
	cursor_bytes(&code, address.value - extent->start.value);
	return decode(reader->source.cpu, code, address.value, instruction);
}

/* Reads up to `size` bytes that end at `end`. There are fewer at the start of a segment. */
static struct cursor read_before(const struct code_source *source, struct elf_vaddr end,
				 uint8_t *bytes, size_t size)
{
	while (size && read_code(source, end.value - size, bytes, size) != size)
		size--;
	return cursor_over(bytes, size);
}

/* Decodes the longest call that `before` ends with, and moves the cursor past its first byte. */
static bool next_call(const struct cpu *cpu, struct cursor *before, struct elf_vaddr end,
		      struct instruction *call)
{
	while (before->left) {
		struct cursor code = *before;
		cursor_u8(before);
		if (code.left % cpu->instruction_alignment == 0 &&
		    decode(cpu, code, end.value - code.left, call) && call->size == code.left &&
		    instruction_is_call(call))
			return true;
	}
	return false;
}

bool code_follows_call(struct code_source source, struct elf_vaddr return_address)
{
	uint8_t bytes[CALL_MAX_BYTES];
	struct cursor before = read_before(&source, return_address, bytes, sizeof(bytes));
	struct instruction call;

	return next_call(source.cpu, &before, return_address, &call);
}

bool code_find_call(struct code_source source, struct elf_vaddr return_address,
		    struct elf_vaddr *address)
{
	uint8_t bytes[CALL_MAX_BYTES];
	struct cursor before = read_before(&source, return_address, bytes, sizeof(bytes));
	bool is_found = false;

	/*
	 * x86 code can be read backwards in several ways. A direct call of real code is the best.
	 */
	for (struct instruction call; next_call(source.cpu, &before, return_address, &call);) {
		uint8_t first;
		bool is_direct = call.flow == FLOW_CALL;
		if (is_direct ? !read_code(&source, call.target.value, &first, 1) : is_found)
			continue;
		address->value = return_address.value - call.size;
		is_found = true;
		if (is_direct)
			break;
	}
	return is_found;
}

const struct signal_trampoline *code_find_signal_trampoline(struct code_source source,
							    struct elf_vaddr address)
{
	uint8_t bytes[2 * TRAMPOLINE_MAX_BYTES];
	size_t before = read_before(&source, address, bytes, TRAMPOLINE_MAX_BYTES).left;
	size_t size =
		before + read_code(&source, address.value, bytes + before, TRAMPOLINE_MAX_BYTES);

	for (size_t i = 0; i < source.cpu->signal_trampoline_count; i++) {
		const struct signal_trampoline *trampoline = &source.cpu->signal_trampolines[i];
		struct cursor code = trampoline->code;
		for (size_t back = 0; back < code.left && back <= before; back++) {
			size_t start = before - back;
			if (code.left <= size - start &&
			    memcmp(bytes + start, code.at, code.left) == 0)
				return trampoline;
		}
	}
	return NULL;
}
