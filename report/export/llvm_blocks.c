// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/export/llvm_blocks.h"

#include "libbase/text.h"

static void note_operand(void *context, struct elf_vaddr target, struct buffer *out)
{
	(void)out;
	struct blocks *blocks = context;
	blocks->operand = target;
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
	disassembler_destroy(blocks->decoder);
	buffer_deinit(&blocks->text);
}

static bool ends_block(const struct report_cpu *cpu, const char *text)
{
	for (const char *const *start = cpu->block_terminators; *start; start++) {
		if (text_starts_with(text, *start))
			return true;
	}
	return false;
}

struct error *blocks_decode(struct blocks *blocks, struct elf_vaddr start, struct cursor code)
{
	AUTO_VECTOR VECTOR(struct elf_vaddr) targets = { 0 };
	size_t size = code.left;
	struct block_instruction next = { .address = start, .starts_block = true };

	blocks->instructions.count = 0;
	while (code.left) {
		TRY(vector_push(&blocks->instructions, next));
		buffer_clear(&blocks->text);
		blocks->operand.value = 0;
		size_t length = disassemble(blocks->decoder, next.address, code.at, code.left,
					    &blocks->text);
		cursor_bytes(&code, length);

		next.address.value += length;
		next.starts_block =
			ends_block(disassembler_cpu(blocks->decoder), buffer_text(&blocks->text));
		if (next.starts_block && blocks->operand.value - start.value < size)
			TRY(vector_push(&targets, blocks->operand));
	}
	FOR_EACH(target, &targets)
		blocks_find(blocks, *target)->starts_block = true;
	return buffer_check(&blocks->text);
}

struct block_instruction *blocks_find(const struct blocks *blocks, struct elf_vaddr address)
{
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

void blocks_average(struct blocks *blocks)
{
	struct block_instruction *all = blocks->instructions.items;
	for (size_t first = 0; first < blocks->instructions.count;) {
		size_t end = first;
		double sum = 0;
		do
			sum += all[end++].samples;
		while (end < blocks->instructions.count && !all[end].starts_block);

		double mean = sum / (double)(end - first);
		while (first < end)
			all[first++].samples = mean;
	}
}
