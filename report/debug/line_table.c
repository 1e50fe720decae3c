// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/line_table.h"

#include <dwarf.h>

/* The rows of one run of code, by rising address. */
struct line_sequence {
	size_t first;
	size_t end;
};

/* The registers of the line program's machine that matter here, and where its sequence began. */
struct state {
	uint64_t address;
	struct line_row row;
	struct elf_vaddr start;
	size_t first_row;
	bool has_started;
	bool is_ignored; /* discarded or damaged */
};

struct line_machine {
	struct line_table *table;
	const struct debug_sections *sections;
	struct cursor program;
	struct state state;
};

void line_table_deinit(struct line_table *table)
{
	line_header_deinit(&table->header);
	spans_deinit(&table->spans);
	vector_deinit(&table->sequences);
	vector_deinit(&table->rows);
}

static void reset(struct line_machine *machine)
{
	machine->state = (struct state){ .row = { .file = 1, .line = 1 },
					 .first_row = machine->table->rows.count };
}

static struct error *add_row(struct line_machine *machine)
{
	struct state *state = &machine->state;
	struct line_table *table = machine->table;
	if (!state->has_started) {
		state->start.value = state->address;
		state->is_ignored = !debug_sections_is_code(machine->sections, state->start);
	}

	uint64_t offset = state->address - state->start.value;
	state->is_ignored |= offset > UINT32_MAX || offset < state->row.offset;
	if (state->is_ignored) {
		state->has_started = true;
		return NULL;
	}

	/* Of several rows at one address, the last describes the instruction. */
	if (state->has_started && offset == state->row.offset)
		table->rows.count--;
	state->has_started = true;
	state->row.offset = (uint32_t)offset;
	TRY(vector_push(&table->rows, state->row));
	state->row.discriminator = 0;
	return NULL;
}

static struct error *end_sequence(struct line_machine *machine)
{
	const struct state *state = &machine->state;
	struct line_table *table = machine->table;
	if (state->has_started && !state->is_ignored) {
		TRY(spans_add(&table->spans, state->start, (struct elf_vaddr){ state->address },
			      table->sequences.count));
		TRY(vector_push(&table->sequences,
				(struct line_sequence){ state->first_row, table->rows.count }));
	}
	reset(machine);
	return NULL;
}

static struct error *run_extended(struct line_machine *machine)
{
	struct cursor operands = cursor_slice(&machine->program, cursor_uleb(&machine->program));
	switch (cursor_u8(&operands)) {
	case DW_LNE_end_sequence:
		return end_sequence(machine);
	case DW_LNE_set_address:
		machine->state.address =
			operands.left == 4 ? cursor_u32(&operands) : cursor_u64(&operands);
		return NULL;
	case DW_LNE_set_discriminator:
		machine->state.row.discriminator = (uint32_t)cursor_uleb(&operands);
		return NULL;
	default:
		return NULL;
	}
}

static uint64_t special_advance(const struct line_header *header, uint8_t opcode)
{
	uint64_t instructions = (uint8_t)(opcode - header->opcode_base) / header->line_range;
	return instructions * header->instruction_size;
}

static struct error *step(struct line_machine *machine)
{
	const struct line_header *header = &machine->table->header;
	struct cursor *program = &machine->program;
	struct state *state = &machine->state;

	uint8_t opcode = cursor_u8(program);
	if (opcode >= header->opcode_base) {
		int lines = (uint8_t)(opcode - header->opcode_base) % header->line_range;
		state->address += special_advance(header, opcode);
		state->row.line += (uint32_t)(header->line_base + lines);
		return add_row(machine);
	}

	switch (opcode) {
	case 0:
		return run_extended(machine);
	case DW_LNS_copy:
		return add_row(machine);
	case DW_LNS_advance_pc:
		state->address += cursor_uleb(program) * header->instruction_size;
		break;
	case DW_LNS_const_add_pc:
		state->address += special_advance(header, UINT8_MAX);
		break;
	case DW_LNS_fixed_advance_pc:
		state->address += cursor_u16(program);
		break;
	case DW_LNS_advance_line:
		state->row.line += (uint32_t)cursor_sleb(program);
		break;
	case DW_LNS_set_file:
		state->row.file = (uint32_t)cursor_uleb(program);
		break;
	default:
		for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
			cursor_uleb(program);
	}
	return NULL;
}

struct error *line_table_read(struct line_table *table, struct line_origin origin)
{
	TRY(line_header_read(&table->header, origin));
	struct line_machine machine = { .table = table,
					.sections = origin.sections,
					.program = table->header.program };
	reset(&machine);
	while (machine.program.left)
		TRY(step(&machine));
	spans_index(&table->spans);
	return NULL;
}

const struct line_row *line_table_find(const struct line_table *table, struct elf_vaddr address)
{
	const struct span *span = spans_find(&table->spans, address);
	if (!span)
		return NULL;

	const struct line_sequence *sequence = &table->sequences.items[span->owner];
	uint64_t offset = address.value - span->start.value;
	size_t low = sequence->first;
	for (size_t high = sequence->end; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		if (table->rows.items[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return &table->rows.items[low];
}
