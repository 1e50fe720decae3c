// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/cfi_refine.h"

#include "libimage/unwind/unwind_table.h"

enum {
	PROLOGUE_SEARCH_BYTES = 4096, /* paths that need no frame may come before the prologue */
	EPILOGUE_MAX_BYTES = 128,
};

bool cfi_refine_is_synchronous(const struct image *image, const struct cpu *cpu,
			       struct elf_vaddr address)
{
	return cpu->link_register != NO_REGISTER &&
	       unwind_table_count_changes(image_unwind_table(image), address) == 1;
}

static bool has_frame_record(const struct cpu *cpu, const struct cfi_row *row)
{
	struct register_rule saved_fp = cfi_row_rule(row, cpu->frame_pointer);
	struct register_rule return_address = cfi_row_rule(row, cpu->program_counter);

	return saved_fp.kind == RULE_OFFSET && return_address.kind == RULE_OFFSET &&
	       (int64_t)return_address.offset - saved_fp.offset == cpu->word_size;
}

/* Whether the code saves the frame pointer, and then points it at that slot. */
static bool sets_frame_pointer(const struct cpu *cpu, struct cursor code)
{
	bool is_saved = false;
	int64_t slot = 0; /* from the stack pointer */

	for (struct instruction next = { 0 }; cpu->decode(code, (struct elf_vaddr){ 0 }, &next);
	     next = (struct instruction){ 0 }) {
		for (size_t i = 0; i < next.effect_count; i++) {
			struct effect effect = next.effects[i];
			if (effect.base != cpu->stack_pointer)
				continue;
			if (effect.kind == EFFECT_SET && effect.reg == cpu->stack_pointer) {
				slot -= effect.offset;
			} else if (effect.kind == EFFECT_STORE &&
				   effect.reg == cpu->frame_pointer) {
				is_saved = true;
				slot = effect.offset;
			} else if (effect.kind == EFFECT_SET && effect.reg == cpu->frame_pointer) {
				return is_saved && effect.offset == slot;
			}
		}
		cursor_bytes(&code, next.size);
	}
	return false;
}

/* Whether the code ends in an epilogue that has restored the frame pointer. gcc says so late. */
static bool restores_frame_pointer(const struct cpu *cpu, struct cursor code)
{
	bool is_restored = false;

	for (; code.left; cursor_bytes(&code, cpu->instruction_alignment)) {
		struct instruction next = { 0 };
		if (!cpu->decode(code, (struct elf_vaddr){ 0 }, &next) ||
		    (next.flow != FLOW_NEXT && next.flow != FLOW_PADDING &&
		     next.flow != FLOW_BRANCH))
			is_restored = false;
		for (size_t i = 0; i < next.effect_count; i++)
			is_restored |= next.effects[i].kind == EFFECT_LOAD &&
				       next.effects[i].reg == cpu->frame_pointer;
	}
	return is_restored;
}

void cfi_refine_frame_pointer(const struct image *image, const struct cpu *cpu,
			      const struct image_function *function, struct elf_vaddr address,
			      struct cfi_row *row)
{
	if (!cpu->has_movable_frame_record || row->kind != ROW_CFI || row->keeps_frame_pointer ||
	    row->is_signal_frame || !function->size || !has_frame_record(cpu, row))
		return;

	uint8_t code[PROLOGUE_SEARCH_BYTES];
	uint64_t offset = address.value - function->start.value;
	offset -= offset % cpu->instruction_alignment;
	size_t size = (size_t)MIN(offset, PROLOGUE_SEARCH_BYTES);
	if (!image_read_code(image, function->start, code, size) ||
	    !sets_frame_pointer(cpu, cursor_over(code, size)))
		return;

	size = (size_t)MIN(offset, EPILOGUE_MAX_BYTES);
	struct elf_vaddr recent = { function->start.value + offset - size };
	row->keeps_frame_pointer = image_read_code(image, recent, code, size) &&
				   !restores_frame_pointer(cpu, cursor_over(code, size));
}
