// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/row_convert.h"

#include <dwarf.h>

#include "libstack/expression.h"

/*
 * Decodes the rule's expression and appends it to the row's operations. The rule's `offset` and
 * `length` then count operations, and no longer bytes of `expressions`.
 */
static bool decode_expression(struct cfi_row *row, struct cursor expressions,
			      struct register_rule *rule, bool starts_with_cfa)
{
	uint32_t first = row->operation_count;
	struct operation *operations = &row->operations[first];
	size_t room = ROW_MAX_OPERATIONS - first;
	size_t count = 0;

	cursor_bytes(&expressions, (uint64_t)rule->offset);
	if (room <= starts_with_cfa ||
	    !expression_decode(cursor_slice(&expressions, rule->length),
			       operations + starts_with_cfa, room - starts_with_cfa, &count))
		return false;
	if (starts_with_cfa) {
		operations->code = DW_OP_call_frame_cfa;
		operations->position = UINT32_MAX; /* no branch leads here */
		count++;
	}
	rule->offset = (int32_t)first;
	rule->length = (uint8_t)count;
	row->operation_count += (uint32_t)count;
	return true;
}

static void add_rule(struct cfi_row *row, uint8_t target, struct register_rule rule)
{
	rule.target = target;
	row->rules[row->rule_count++] = rule;
	row->saved_mask |= REGISTER_BIT(target);
}

static bool convert_rule(struct cfi_row *row, const struct cpu *cpu, struct cursor expressions,
			 uint8_t target, struct register_rule rule)
{
	if (rule.kind == RULE_UNSPECIFIED || rule.kind == RULE_SAME_VALUE ||
	    rule.kind == RULE_UNDEFINED) {
		row->same_value_mask |= cpu->callee_saved & REGISTER_BIT(target);
		return true;
	}

	/* The caller's stack pointer is the CFA by default, so this rule can be left out. */
	if (target == cpu->stack_pointer && rule.kind == RULE_VAL_OFFSET && !rule.offset)
		return true;
	if (rule_has_expression(rule) && !decode_expression(row, expressions, &rule, true))
		return false;
	add_rule(row, target, rule);
	return true;
}

static bool convert_return_address(struct cfi_row *row, const struct cpu *cpu,
				   const struct unwind_row *source)
{
	struct register_rule rule = source->registers[source->return_column];

	if (rule.kind == RULE_UNDEFINED)
		row->kind = ROW_OUTERMOST;
	else if (source->return_column == cpu->link_register &&
		 (rule.kind == RULE_UNSPECIFIED || rule.kind == RULE_SAME_VALUE))
		rule = (struct register_rule){ .kind = RULE_REGISTER,
					       .source = cpu->link_register };
	return convert_rule(row, cpu, source->expressions, cpu->program_counter, rule);
}

static uint32_t find_fast_path_bytes(const struct cfi_row *row, const struct cpu *cpu)
{
	int32_t lowest = 0;

	if (row->cfa.kind != RULE_REGISTER ||
	    !(row->saved_mask & REGISTER_BIT(cpu->program_counter)) ||
	    row->saved_mask & REGISTER_BIT(cpu->stack_pointer))
		return 0;
	for (size_t i = 0; i < row->rule_count; i++) {
		if (row->rules[i].kind != RULE_OFFSET || row->rules[i].offset > -cpu->word_size)
			return 0;
		lowest = MIN(lowest, row->rules[i].offset);
	}
	return -(uint32_t)lowest;
}

static bool convert_row(struct cfi_row *row, const struct cpu *cpu, const struct unwind_row *source)
{
	row->is_signal_frame = source->is_signal_frame;
	row->traits = source->traits;
	row->cfa = source->cfa;
	if (rule_has_expression(row->cfa) &&
	    !decode_expression(row, source->expressions, &row->cfa, false))
		return false;

	/*
	 * Only callee-saved registers matter across a call, but a signal can interrupt code that
	 * has any register in use.
	 */
	uint64_t wanted = row->is_signal_frame || cfi_row_has(row, TRAIT_INTERRUPTS_CALLER)
				  ? UINT64_MAX
				  : cpu->callee_saved | REGISTER_BIT(cpu->stack_pointer);
	for (uint8_t number = 0; number < cpu->program_counter; number++) {
		if (wanted & REGISTER_BIT(number) &&
		    !convert_rule(row, cpu, source->expressions, number, source->registers[number]))
			return false;
	}
	if (!convert_return_address(row, cpu, source))
		return false;

	row->keeps_frame_pointer =
		cfi_row_has(row, TRAIT_KEEPS_FRAME_POINTER) || cpu->keeps_frame_pointer(cpu, row);
	row->fast_path_bytes = find_fast_path_bytes(row, cpu);
	return true;
}

bool row_from_table(const struct unwind_table *table, const struct cpu *cpu,
		    struct elf_vaddr address, union row_builder *builder)
{
	struct unwind_row source;

	if (!unwind_table_find(table, address, &source))
		return false;
	if (convert_row(&builder->row, cpu, &source))
		return true;
	memset(builder, 0, sizeof(*builder));
	return false;
}

static void add_operation(struct cfi_row *row, unsigned code, int32_t operand)
{
	row->operations[row->operation_count++] =
		(struct operation){ .code = (uint8_t)code, .operand = (uint64_t)(int64_t)operand };
}

static struct register_rule rule_by_expression(struct cfi_row *row, enum register_rule_kind kind,
					       struct value value)
{
	uint32_t first = row->operation_count;

	add_operation(row, DW_OP_breg0 + (unsigned)value.root, value.offsets[0]);
	for (size_t i = 1; i <= value.loads; i++) {
		add_operation(row, DW_OP_deref, 0);
		add_operation(row, DW_OP_plus_uconst, value.offsets[i]); /* the sum wraps */
	}
	return (struct register_rule){ .kind = (uint8_t)kind,
				       .offset = (int32_t)first,
				       .length = (uint8_t)(row->operation_count - first) };
}

static struct register_rule rule_for_value(struct cfi_row *row, struct value value)
{
	if (value.loads)
		return rule_by_expression(row, RULE_VAL_EXPRESSION, value);
	return (struct register_rule){ .kind = RULE_REGISTER,
				       .source = value.root,
				       .offset = value.offsets[0] };
}

/* Adds no rule if the value is unknown, or if the row has no room for its expression. */
static void add_derived_rule(struct cfi_row *row, uint8_t target, struct value value,
			     struct value cfa)
{
	struct value address = value_address(value);
	int64_t offset;

	if (value_subtract(address, cfa, &offset) && offset == (int32_t)offset)
		add_rule(row, target,
			 (struct register_rule){ .kind = RULE_OFFSET, .offset = (int32_t)offset });
	else if (!value_is_known(value) ||
		 row->operation_count + 1 + 2 * VALUE_MAX_LOADS > ROW_MAX_OPERATIONS)
		return;
	else if (value_is_known(address))
		add_rule(row, target, rule_by_expression(row, RULE_EXPRESSION, address));
	else
		add_rule(row, target, rule_for_value(row, value));
}

void row_from_derived_frame(const struct derived_frame *frame, const struct cpu *cpu,
			    union row_builder *builder)
{
	struct cfi_row *row = &builder->row;

	row->kind = ROW_CFI;
	row->is_derived = true;
	row->cfa = rule_for_value(row, frame->cfa);
	add_derived_rule(row, cpu->program_counter, frame->return_address, frame->cfa);
	for (uint8_t number = 0; number < cpu->program_counter; number++) {
		if (value_equals(frame->registers[number], value_of_root(number)))
			row->same_value_mask |= REGISTER_BIT(number);
		else
			add_derived_rule(row, number, frame->registers[number], frame->cfa);
	}
	row->keeps_frame_pointer = frame_uses_frame_pointer(frame, cpu);
	row->fast_path_bytes = find_fast_path_bytes(row, cpu);
}

static struct register_rule saved_at(int32_t offset)
{
	return (struct register_rule){ .kind = RULE_OFFSET, .offset = offset };
}

void row_from_layout(struct frame_layout layout, const struct cpu *cpu, struct cfi_row *row)
{
	if (layout.kind != LAYOUT_FRAMELESS) {
		row->keeps_frame_pointer = layout.kind == LAYOUT_FP_BASED;
		row->kind = row->keeps_frame_pointer ? ROW_FRAME_POINTER : ROW_NONE;
		return;
	}

	const struct register_rule in_link_register = { .kind = RULE_REGISTER,
							.source = cpu->link_register };
	row->kind = ROW_CFI;
	row->same_value_mask = cpu->callee_saved;
	row->cfa = (struct register_rule){ .kind = RULE_REGISTER,
					   .source = cpu->stack_pointer,
					   .offset = layout.size };
	add_rule(row, cpu->program_counter,
		 layout.return_address ? saved_at(layout.return_address) : in_link_register);
	if (layout.saved_fp)
		add_rule(row, cpu->frame_pointer, saved_at(layout.saved_fp));
}

void row_from_signal_trampoline(const struct signal_trampoline *trampoline, const struct cpu *cpu,
				struct cfi_row *row)
{
	row->kind = ROW_CFI;
	row->is_signal_frame = true;
	row->cfa = (struct register_rule){ .kind = RULE_REGISTER, .source = cpu->stack_pointer };
	for (uint8_t number = 0; number <= cpu->program_counter; number++)
		add_rule(row, number, saved_at(trampoline->saved_at[number]));
}
