// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/lazy_binding.h"

#include "libimage/unwind/unwind_table.h"

enum {
	/* The stub is a push, three instructions that load the binder's address, and a jump. */
	STUB_JUMP_INDEX = 4
};

static struct elf_vaddr step(const struct cpu *cpu, struct elf_vaddr address, int64_t instructions)
{
	return (struct elf_vaddr){ address.value +
				   (uint64_t)(instructions * cpu->instruction_alignment) };
}

/* What cannot be read or decoded is a trap. */
static struct instruction decode_at(const struct image *image, const struct cpu *cpu,
				    struct elf_vaddr address)
{
	uint8_t bytes[INSTRUCTION_MAX_BYTES];
	struct instruction instruction = { 0 };

	if (image_read_code(image, address, bytes, cpu->instruction_alignment) &&
	    cpu->decode(cursor_over(bytes, cpu->instruction_alignment), address, &instruction))
		return instruction;
	return (struct instruction){ .flow = FLOW_TRAP };
}

/* The bytes that the instruction pushes, if the link register is the last of them; else 0. */
static int32_t pushed_with_link_register(const struct cpu *cpu, const struct instruction *push)
{
	if (!push->effect_count)
		return 0;

	struct effect first = push->effects[0];
	struct effect last = push->effects[push->effect_count - 1];
	bool is_push = first.kind == EFFECT_SET && first.reg == cpu->stack_pointer &&
		       last.kind == EFFECT_STORE && last.reg == cpu->link_register;
	return is_push ? -first.offset : 0;
}

static bool find_in_stub(const struct image *image, const struct cpu *cpu, struct elf_vaddr address,
			 struct frame_layout *layout)
{
	for (int index = 0; index <= STUB_JUMP_INDEX; index++) {
		struct instruction first = decode_at(image, cpu, step(cpu, address, -index));
		int32_t pushed = pushed_with_link_register(cpu, &first);
		if (pushed > 0) {
			struct elf_vaddr jump = step(cpu, address, STUB_JUMP_INDEX - index);
			layout->size = index ? pushed : 0;
			return decode_at(image, cpu, jump).flow == FLOW_EXTERNAL_JUMP;
		}
	}
	return false;
}

/* The binder's CFI is known by a return address that lies above the frame. */
static bool is_binder_row(const struct cpu *cpu, const struct unwind_row *row)
{
	struct register_rule saved = row->registers[row->return_column];

	return !row->is_signal_frame && row->cfa.kind == RULE_REGISTER &&
	       row->cfa.source == cpu->stack_pointer && row->cfa.offset <= UINT16_MAX &&
	       saved.kind == RULE_OFFSET && saved.offset == cpu->word_size;
}

bool lazy_binding_find_layout(const struct image *image, const struct cpu *cpu,
			      struct elf_vaddr address, bool is_caller, struct frame_layout *layout)
{
	if (cpu->link_register == NO_REGISTER)
		return false;

	const struct unwind_table *table = image_unwind_table(image);
	struct unwind_row row;
	*layout = (struct frame_layout){ .kind = LAYOUT_FRAMELESS };
	if (!unwind_table_find(table, address, &row))
		return !is_caller && find_in_stub(image, cpu, address, layout);

	/* The binder starts with a landing pad, which comes before its first rule. */
	struct image_function function;
	if (!is_caller && image_find_function(image, address, &function) &&
	    function.start.value == address.value &&
	    !unwind_table_find(table, step(cpu, address, 1), &row))
		return false;
	if (!is_binder_row(cpu, &row))
		return false;

	/* Its last instruction jumps to the function that it found, with everything popped. */
	if (is_caller || decode_at(image, cpu, address).flow != FLOW_EXTERNAL_JUMP) {
		layout->size = row.cfa.offset + 2 * cpu->word_size;
		layout->return_address = -cpu->word_size;
	}
	return true;
}
