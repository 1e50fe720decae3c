// SPDX-License-Identifier: GPL-3.0-or-later
/* Made-up call frame information, for what this machine's libraries do not have. */
#include <dwarf.h>

#include "libimage/unwind/cfi_interpreter.h"
#include "libimage/unwind/table_builder.h"
#include "libstack/row_convert.h"
#include "tests/unit/support.h"

/* The registers are aarch64's. */
enum {
	FP = 29,
	LR = 30,
	SP = 31,
	PC = 32,
	VECTOR_REGISTER = 72,
	NEGATE_RA_STATE = 0x2d,
	FUNCTION_SIZE = 0x1000,
};

#define BYTES(...) \
	cursor_over((const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))
#define ADVANCE(instructions) (DW_CFA_advance_loc | (instructions))

struct sample_file {
	struct buffer section;
	struct buffer bytes;
	struct unwind_table table;
	uint32_t cie_padding; /* bytes of DW_CFA_nop */
};

static void sample_file_deinit(struct sample_file *file)
{
	buffer_deinit(&file->section);
	buffer_deinit(&file->bytes);
}

#define AUTO_SAMPLE_FILE CLEANUP(sample_file_deinit)

/* Adds a CIE whose augmentation is "zR" and then `letter`, and one FDE. */
static void add_function(struct sample_file *file, char letter, uint32_t start,
			 struct cursor instructions)
{
	struct buffer *out = &file->section;
	const uint8_t cie[] = { 0,
				0,
				0,
				0,
				1,
				'z',
				'R',
				(uint8_t)letter,
				0,
				4,
				0x78,
				LR,
				1,
				DW_EH_PE_udata4,
				DW_CFA_def_cfa,
				SP,
				0 };

	uint32_t cie_size = (uint32_t)sizeof(cie) + file->cie_padding;

	buffer_put_u32(out, cie_size);
	buffer_put(out, cie, sizeof(cie));
	for (uint32_t i = 0; i < file->cie_padding; i++)
		buffer_put_u8(out, DW_CFA_nop);
	buffer_put_u32(out, (uint32_t)(3 * sizeof(uint32_t) + 1 + instructions.left));
	buffer_put_u32(out, cie_size + 2 * (uint32_t)sizeof(uint32_t));
	buffer_put_u32(out, start);
	buffer_put_u32(out, FUNCTION_SIZE);
	buffer_put_u8(out, 0);
	buffer_put(out, instructions.at, instructions.left);
}

static struct cursor content_of(const struct buffer *buffer)
{
	return cursor_over(buffer->bytes.items, buffer->bytes.count);
}

static void build(struct sample_file *file)
{
	const struct cfi_section section = { .bytes = content_of(&file->section), .word_size = 8 };

	assert_ok(unwind_table_build(&section, &(struct cfi_section){ 0 }, &file->bytes));
	assert_true(unwind_table_open(&file->table, content_of(&file->bytes)));
}

/* Gives -1 where there is no row. */
static int32_t cfa_offset_at(const struct sample_file *file, uint64_t address)
{
	struct unwind_row row;
	return unwind_table_find(&file->table, (struct elf_vaddr){ address }, &row) ? row.cfa.offset
										    : -1;
}

static bool never_keeps_frame_pointer(const struct cpu *cpu, const struct cfi_row *row)
{
	(void)cpu;
	(void)row;
	return false;
}

static void a_return_address_starts_in_the_link_register(void **state)
{
	static const struct cpu cpu = {
		.word_size = 8,
		.stack_pointer = SP,
		.frame_pointer = FP,
		.link_register = LR,
		.program_counter = PC,
		.callee_saved = REGISTER_BIT(FP),
		.keeps_frame_pointer = never_keeps_frame_pointer,
	};
	AUTO_SAMPLE_FILE struct sample_file file = { 0 };
	union row_builder before = { 0 };
	union row_builder after = { 0 };

	(void)state;
	add_function(&file, 'B', 0x1000,
		     BYTES(ADVANCE(1), NEGATE_RA_STATE, ADVANCE(1), DW_CFA_def_cfa_offset, 32,
			   DW_CFA_offset | FP, 4, DW_CFA_offset | LR, 3, DW_CFA_offset_extended,
			   VECTOR_REGISTER, 2));
	build(&file);

	assert_true(row_from_table(&file.table, &cpu, (struct elf_vaddr){ 0x1007 }, &before));
	assert_int_equal(cfi_row_rule(&before.row, PC).kind, RULE_REGISTER);
	assert_int_equal(cfi_row_rule(&before.row, PC).source, LR);
	assert_int_equal(before.row.same_value_mask, REGISTER_BIT(FP));

	assert_true(row_from_table(&file.table, &cpu, (struct elf_vaddr){ 0x1008 }, &after));
	assert_int_equal(cfi_row_rule(&after.row, PC).offset, -24);
	assert_int_equal(after.row.saved_mask, REGISTER_BIT(FP) | REGISTER_BIT(PC));
	assert_int_equal(after.row.fast_path_bytes, 32);
}

static void damage_costs_only_the_rest_of_its_function(void **state)
{
	AUTO_SAMPLE_FILE struct sample_file file = { 0 };

	(void)state;
	add_function(&file, 'B', 0x4000, BYTES(ADVANCE(1), DW_CFA_high_user));
	add_function(&file, '?', 0x3000, BYTES(DW_CFA_nop));
	add_function(&file, 'B', 0x2000, BYTES(DW_CFA_restore_state));
	add_function(&file, 'G', 0x1000, BYTES(DW_CFA_def_cfa_offset, 16));
	build(&file);
	assert_int_equal(cfa_offset_at(&file, 0x4003), 0);
	assert_int_equal(cfa_offset_at(&file, 0x4004), -1);
	assert_int_equal(cfa_offset_at(&file, 0x3000), -1);
	assert_int_equal(cfa_offset_at(&file, 0x2000), -1);
	assert_int_equal(cfa_offset_at(&file, 0x1fff), 16);
	assert_int_equal(cfa_offset_at(&file, 0xfff), -1);
}

static void remembered_states_are_limited(void **state)
{
	AUTO_SAMPLE_FILE struct sample_file file = { 0 };
	uint8_t instructions[CFI_MAX_STATES + 1];

	(void)state;
	memset(instructions, DW_CFA_remember_state, sizeof(instructions));
	add_function(&file, 'B', 0x1000, cursor_over(instructions, CFI_MAX_STATES + 1));
	add_function(&file, 'B', 0x2000, cursor_over(instructions, CFI_MAX_STATES));
	build(&file);
	assert_int_equal(cfa_offset_at(&file, 0x1000), -1);
	assert_int_equal(cfa_offset_at(&file, 0x2000), 0);
}

static void a_cie_is_limited(void **state)
{
	const uint32_t fields_after_id = 13;
	AUTO_SAMPLE_FILE struct sample_file file = { .cie_padding =
							     CIE_MAX_BYTES - fields_after_id };

	(void)state;
	add_function(&file, 'B', 0x1000, BYTES(DW_CFA_nop));
	file.cie_padding++;
	add_function(&file, 'B', 0x2000, BYTES(DW_CFA_nop));
	build(&file);
	assert_int_equal(cfa_offset_at(&file, 0x1000), 0);
	assert_int_equal(cfa_offset_at(&file, 0x2000), -1);
}

static void add_expression(struct sample_file *file, uint32_t start, uint32_t size)
{
	AUTO_BUFFER struct buffer instructions = { 0 };

	buffer_put_u8(&instructions, DW_CFA_expression);
	buffer_put_u8(&instructions, FP);
	buffer_put_uleb(&instructions, size);
	for (uint32_t i = 0; i < size; i++)
		buffer_put_u8(&instructions, DW_OP_nop);
	add_function(file, 'B', start, content_of(&instructions));
}

static void an_expression_is_limited(void **state)
{
	AUTO_SAMPLE_FILE struct sample_file file = { 0 };

	(void)state;
	add_expression(&file, 0x1000, CFI_MAX_EXPRESSION_BYTES + 1);
	add_expression(&file, 0x2000, CFI_MAX_EXPRESSION_BYTES);
	build(&file);
	assert_int_equal(cfa_offset_at(&file, 0x1000), -1);
	assert_int_equal(cfa_offset_at(&file, 0x2000), 0);
}

static void a_long_function_keeps_each_distinct_row_once(void **state)
{
	const uint32_t count = 3 * SPAN_MAX_RANGES;
	AUTO_SAMPLE_FILE struct sample_file file = { 0 };
	AUTO_BUFFER struct buffer instructions = { 0 };

	(void)state;
	for (uint32_t i = 0; i < count; i++)
		buffer_put(&instructions,
			   (uint8_t[]){ DW_CFA_def_cfa_offset, (uint8_t)(i % 5), ADVANCE(1) }, 3);
	add_function(&file, 'B', 0x1000, content_of(&instructions));
	build(&file);
	for (uint32_t offset = 0; offset < 4 * count; offset++)
		assert_int_equal(cfa_offset_at(&file, 0x1000 + offset), offset / 4 % 5);
	assert_int_equal(file.table.rows.left, 5 * sizeof(struct table_row));
}

static void a_table_of_the_wrong_size_is_refused(void **state)
{
	AUTO_SAMPLE_FILE struct sample_file file = { 0 };

	(void)state;
	add_function(&file, 'B', 0x1000, BYTES(DW_CFA_nop));
	build(&file);
	for (size_t size = 0; size < file.bytes.bytes.count; size++) {
		assert_false(
			unwind_table_open(&file.table, cursor_over(file.bytes.bytes.items, size)));
		assert_int_equal(cfa_offset_at(&file, 0x1000), -1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_return_address_starts_in_the_link_register),
		cmocka_unit_test(damage_costs_only_the_rest_of_its_function),
		cmocka_unit_test(remembered_states_are_limited),
		cmocka_unit_test(a_cie_is_limited),
		cmocka_unit_test(an_expression_is_limited),
		cmocka_unit_test(a_long_function_keeps_each_distinct_row_once),
		cmocka_unit_test(a_table_of_the_wrong_size_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
