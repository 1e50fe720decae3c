// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/frequency/blocks.h"

#include <inttypes.h>

static void note_operand(void *context, struct elf_vaddr target, struct buffer *out)
{
	struct blocks *blocks = context;
	blocks->operand = target;
	buffer_printf(out, "%" PRIx64, target.value);
}

struct error *blocks_init(struct blocks *blocks, uint16_t machine)
{
	struct disassembly_style style = { .machine = machine,
					   .put_target = note_operand,
					   .context = blocks };
	return disassembler_create(style, &blocks->decoder);
}

void blocks_deinit(struct blocks *blocks)
{
	vector_deinit(&blocks->instructions);
	vector_deinit(&blocks->all);
	disassembler_destroy(blocks->decoder);
	buffer_deinit(&blocks->text);
}

static struct error *decode_instructions(struct blocks *blocks, struct cursor code)
{
	const struct instruction_class *classes = disassembler_cpu(blocks->decoder)->instructions;

	blocks->instructions.count = 0;
	for (struct elf_vaddr address = blocks->start; code.left;) {
		buffer_clear(&blocks->text);
		blocks->operand.value = 0;
		size_t length =
			disassemble(blocks->decoder, address, code.at, code.left, &blocks->text);
		struct block_instruction instruction = {
			.address = address,
			.operand = blocks->operand,
			.size = (uint32_t)length,
			.class = instruction_classify(classes, buffer_text(&blocks->text)),
		};
		TRY(buffer_check(&blocks->text));
		TRY(vector_push(&blocks->instructions, instruction));
		cursor_bytes(&code, length);
		address.value += length;
	}
	return NULL;
}

static bool ends_block(enum instruction_kind kind)
{
	return kind == INSTRUCTION_BRANCH || kind == INSTRUCTION_JUMP ||
	       kind == INSTRUCTION_INDIRECT_JUMP || kind == INSTRUCTION_EXIT;
}

static struct error *split(struct blocks *blocks)
{
	FOR_EACH(instruction, &blocks->instructions) {
		struct block_instruction *target = blocks_jump_target(blocks, instruction);
		if (target)
			target->starts_block = true;
	}

	struct block *block = NULL;
	blocks->all.count = 0;
	FOR_EACH(instruction, &blocks->instructions) {
		bool is_padding = instruction->class->kind == INSTRUCTION_PADDING;
		instruction->starts_block |=
			!block || (!is_padding && ends_block(block->last->class->kind));
		if (instruction->starts_block) {
			TRY(vector_push(&blocks->all, (struct block){ .last = instruction }));
			block = &blocks->all.items[blocks->all.count - 1];
		}
		if (!is_padding)
			block->last = instruction;
		instruction->block = (uint32_t)blocks->all.count - 1;
	}
	return NULL;
}

struct error *blocks_decode(struct blocks *blocks, struct elf_vaddr start, struct cursor code)
{
	blocks->start = start;
	blocks->size = code.left;
	TRY(decode_instructions(blocks, code));
	return split(blocks);
}

struct block_instruction *blocks_find(const struct blocks *blocks, struct elf_vaddr address)
{
	if (address.value - blocks->start.value >= blocks->size)
		return NULL;

	size_t low = 0;
	for (size_t high = blocks->instructions.count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		if (blocks->instructions.items[middle].address.value <= address.value)
			low = middle;
		else
			high = middle;
	}
	return &blocks->instructions.items[low];
}

struct block_instruction *blocks_jump_target(const struct blocks *blocks,
					     const struct block_instruction *instruction)
{
	enum instruction_kind kind = instruction->class->kind;
	return kind == INSTRUCTION_BRANCH || kind == INSTRUCTION_JUMP
		       ? blocks_find(blocks, instruction->operand)
		       : NULL;
}
