// SPDX-License-Identifier: GPL-3.0-or-later
/* ELF files, their unwind data, and the expressions in it. */
#include "libimage/unwind/table_builder.h"
#include "libstack/expression.h"
#include "libstack/row_convert.h"
#include "tests/fuzz/fuzzer.h"

enum {
	STACK = 0x40,
	CODE_BYTES = 0x2000,
};

/* The input serves as the stack too. */
static void evaluate(struct expression expression, const struct cpu *cpu, struct cursor input)
{
	struct thread_state state = { .cpu = cpu, .stack = { { STACK }, input } };
	uint64_t result;

	for (unsigned number = 1; number < REGISTER_COUNT; number++)
		registers_set(&state.registers, (uint8_t)number, STACK + number);
	PROMISE(expression_evaluate(expression, &state, STACK, &result) <= OUTCOME_INVALID);
}

static const struct cpu *choose_cpu(struct cursor *input)
{
	static const struct cpu *const cpus[] = { &cpu_x86_64, &cpu_i386, &cpu_aarch64 };
	return cpus[cursor_u8(input) % ARRAY_COUNT(cpus)];
}

struct error *fuzz_expression(struct cursor input)
{
	const struct cpu *cpu = choose_cpu(&input);
	struct operation operations[ROW_MAX_OPERATIONS] = { 0 };
	size_t count;

	if (expression_decode(input, operations, ARRAY_COUNT(operations), &count))
		evaluate((struct expression){ operations, count }, cpu, input);
	return NULL;
}

static void inspect_table(const struct unwind_table *table, const struct cpu *cpu,
			  struct cursor input)
{
	for (uint64_t address = 0; address < CODE_BYTES; address += 61) {
		union row_builder builder = { 0 };
		const struct cfi_row *row = &builder.row;
		if (!row_from_table(table, cpu, (struct elf_vaddr){ address }, &builder))
			continue;

		PROMISE(row->rule_count <= REGISTER_COUNT);
		for (size_t i = 0; i <= row->rule_count; i++) {
			struct register_rule rule = i < row->rule_count ? row->rules[i] : row->cfa;
			PROMISE(rule.target < REGISTER_COUNT);
			if (!rule_has_expression(rule))
				continue;
			PROMISE((size_t)rule.offset + rule.length <= row->operation_count);
			evaluate((struct expression){ row->operations + rule.offset, rule.length },
				 cpu, input);
		}
	}
}

/* The section alone, so that every mutation lands in it. It is read in both formats. */
struct error *fuzz_eh_frame(struct cursor input)
{
	const struct cpu *cpu = choose_cpu(&input);
	const struct cfi_section eh_frame = { .bytes = input,
					      .address = { CODE_BYTES },
					      .word_size = cpu->word_size };
	struct cfi_section debug_frame = eh_frame;
	AUTO_BUFFER struct buffer bytes = { 0 };
	struct unwind_table table;

	debug_frame.is_debug_frame = true;
	TRY(unwind_table_build(&eh_frame, &debug_frame, &bytes));
	PROMISE(unwind_table_open(&table, cursor_over(bytes.bytes.items, bytes.bytes.count)));
	inspect_table(&table, cpu, input);
	return NULL;
}

/* A table as a subverted helper might send it. */
struct error *fuzz_unwind_table(struct cursor input)
{
	const struct cpu *cpu = choose_cpu(&input);
	struct unwind_table table;

	if (unwind_table_open(&table, input))
		inspect_table(&table, cpu, input);
	return NULL;
}
