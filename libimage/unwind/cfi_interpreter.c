// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/unwind/cfi_interpreter.h"

#include <dwarf.h>

enum {
	/* The three commonest instructions hold an operand in the low bits of their opcode. */
	OPERAND_MASK = 0x3f,

	MIN_TRANSITION_BITS = 4,
	MAX_TRANSITION_BITS = 14,

	/* These say whether the return address is signed, which does not change where it is. */
	CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_NEGATE_RA_STATE = 0x2d,
};

#define NO_SET UINT32_MAX

struct error *cfi_interpreter_init(struct cfi_interpreter *interpreter,
				   const struct cfi_section *section)
{
	/* The unwind record of a piece of JIT code is tiny, and must not pay for a large cache. */
	unsigned bits = MIN_TRANSITION_BITS;
	while (bits < MAX_TRANSITION_BITS && section->bytes.left / 16 >> bits)
		bits++;

	*interpreter = (struct cfi_interpreter){
		.section = section,
		.transitions = calloc((size_t)1 << bits, sizeof(struct cfi_transition)),
		.transition_bits = bits,
		.cie_position = UINT64_MAX,
	};
	TRY_ALLOC(interpreter->transitions);
	return NULL;
}

void cfi_interpreter_deinit(struct cfi_interpreter *interpreter)
{
	table_deinit(&interpreter->sets);
	table_deinit(&interpreter->expressions);
	free(TAKE(interpreter->transitions));
}

/* Gives the set's index, or NO_SET if there is no room for it. */
static uint32_t intern_set(struct cfi_interpreter *interpreter, const struct rule_set *set)
{
	bool is_full = interpreter->sets.count == CFI_MAX_RULE_SETS;
	const struct rule_set *stored = is_full ? table_find(&interpreter->sets, set)
						: table_intern(&interpreter->sets, set);
	interpreter->is_out_of_memory |= !stored && !is_full;
	return stored ? table_index(&interpreter->sets, stored) : NO_SET;
}

static struct register_rule first_equal_expression(struct cfi_interpreter *interpreter,
						   struct register_rule rule)
{
	if (interpreter->expressions.count == CFI_MAX_RULE_SETS)
		return rule;

	const uint8_t *section = interpreter->section->bytes.at;
	uint64_t hash = XXH3_64bits(section + rule.offset, rule.length);
	struct cfi_expression *first = table_intern(&interpreter->expressions, &hash);
	if (!first)
		interpreter->is_out_of_memory = true;
	else if (!rule_has_expression(first->rule))
		first->rule = rule;
	else if (first->rule.length == rule.length &&
		 memcmp(section + first->rule.offset, section + rule.offset, rule.length) == 0)
		rule.offset = first->rule.offset;
	return rule;
}

static int32_t read_offset(struct cursor *in, bool is_signed, int64_t factor)
{
	int64_t value = is_signed ? cursor_sleb(in) : (int64_t)cursor_uleb(in);
	int32_t offset;
	if (__builtin_mul_overflow(value, factor, &offset))
		cursor_fail(in);
	return offset;
}

/* Clamps the register number to REGISTER_COUNT, which is never a known register. */
static uint8_t read_source(struct cursor *in)
{
	uint64_t number = cursor_uleb(in);
	return (uint8_t)MIN(number, REGISTER_COUNT);
}

static struct register_rule read_expression(struct cfi_interpreter *interpreter, struct cursor *in,
					    enum register_rule_kind kind)
{
	const struct cfi_section *section = interpreter->section;
	uint64_t size = cursor_uleb(in);
	const uint8_t *bytes = cursor_bytes(in, size);
	if (in->failed || size > CFI_MAX_EXPRESSION_BYTES ||
	    bytes - section->bytes.at > INT32_MAX) {
		cursor_fail(in);
		return (struct register_rule){ 0 };
	}

	struct register_rule rule = { .kind = (uint8_t)kind,
				      .length = (uint8_t)size,
				      .offset = (int32_t)(bytes - section->bytes.at) };
	return first_equal_expression(interpreter, rule);
}

/* The operands that follow the register's number. */
static struct register_rule read_rule(struct cfi_interpreter *interpreter, struct cursor *in,
				      uint8_t opcode)
{
	int64_t factor = interpreter->cie->data_alignment;

	switch (opcode) {
	case DW_CFA_undefined:
		return (struct register_rule){ .kind = RULE_UNDEFINED };
	case DW_CFA_same_value:
		return (struct register_rule){ .kind = RULE_SAME_VALUE };
	case DW_CFA_register:
		return (struct register_rule){ .kind = RULE_REGISTER, .source = read_source(in) };
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		return (struct register_rule){
			.kind = RULE_OFFSET,
			.offset = read_offset(in, opcode == DW_CFA_offset_extended_sf, factor),
		};
	case DW_CFA_GNU_negative_offset_extended:
		return (struct register_rule){
			.kind = RULE_OFFSET,
			.offset = read_offset(in, false, (int64_t)(0 - (uint64_t)factor)),
		};
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		return (struct register_rule){
			.kind = RULE_VAL_OFFSET,
			.offset = read_offset(in, opcode == DW_CFA_val_offset_sf, factor),
		};
	case DW_CFA_expression:
		return read_expression(interpreter, in, RULE_EXPRESSION);
	case DW_CFA_val_expression:
		return read_expression(interpreter, in, RULE_VAL_EXPRESSION);
	default:
		cursor_fail(in);
		return (struct register_rule){ 0 };
	}
}

static void set_rule(struct rule_set *set, uint64_t number, struct register_rule rule)
{
	if (number < REGISTER_COUNT) {
		rule.target = (uint8_t)number;
		set->registers[number] = rule;
	}
}

static void restore_rule(const struct cfi_interpreter *interpreter, struct rule_set *set,
			 uint64_t number)
{
	if (number < REGISTER_COUNT)
		set->registers[number] =
			set->initial == NO_SET
				? (struct register_rule){ 0 }
				: interpreter->sets.items[set->initial].registers[number];
}

/* Changing only the register or only the offset is valid only while the CFA has both. */
static struct register_rule *cfa_to_amend(struct rule_set *set, struct cursor *in)
{
	if (set->cfa.kind != RULE_REGISTER)
		cursor_fail(in);
	return &set->cfa;
}

/* Runs an instruction that changes a rule. An invalid one fails `in`. */
static void change_rule(struct cfi_interpreter *interpreter, struct cursor *in,
			struct rule_set *set)
{
	uint8_t opcode = cursor_u8(in);
	uint8_t operand = opcode & OPERAND_MASK;

	switch (opcode == operand ? opcode : opcode - operand) {
	case DW_CFA_def_cfa:
		set->cfa =
			(struct register_rule){ .kind = RULE_REGISTER, .source = read_source(in) };
		set->cfa.offset = read_offset(in, false, 1);
		break;
	case DW_CFA_def_cfa_sf:
		set->cfa =
			(struct register_rule){ .kind = RULE_REGISTER, .source = read_source(in) };
		set->cfa.offset = read_offset(in, true, set->data_alignment);
		break;
	case DW_CFA_def_cfa_register:
		cfa_to_amend(set, in)->source = read_source(in);
		break;
	case DW_CFA_def_cfa_offset:
		cfa_to_amend(set, in)->offset = read_offset(in, false, 1);
		break;
	case DW_CFA_def_cfa_offset_sf:
		cfa_to_amend(set, in)->offset = read_offset(in, true, set->data_alignment);
		break;
	case DW_CFA_def_cfa_expression:
		set->cfa = read_expression(interpreter, in, RULE_VAL_EXPRESSION);
		break;
	case DW_CFA_offset:
		set_rule(set, operand, read_rule(interpreter, in, DW_CFA_offset_extended));
		break;
	case DW_CFA_restore:
		restore_rule(interpreter, set, operand);
		break;
	case DW_CFA_restore_extended:
		restore_rule(interpreter, set, cursor_uleb(in));
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(in);
		break;
	case CFA_NEGATE_RA_STATE:
	case CFA_NEGATE_RA_STATE_WITH_PC:
		break;
	default: {
		uint64_t number = cursor_uleb(in);
		set_rule(set, number, read_rule(interpreter, in, opcode));
	}
	}
}

/* The size of the common instructions that change a rule. A wrong guess only misses the cache. */
static size_t guess_size(const uint8_t *bytes)
{
	if (bytes[0] >= DW_CFA_restore)
		return 1;
	return bytes[0] == DW_CFA_def_cfa || bytes[1] >= 0x80 ? 3 : 2;
}

/* Runs change_rule() on the current set, unless the result is in the cache. */
static void follow_transition(struct cfi_interpreter *interpreter, struct cursor *in)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
	uint8_t bytes[3] = { in->at[0], in->left > 1 ? in->at[1] : 0,
			     in->left > 2 ? in->at[2] : 0 };
	size_t size = guess_size(bytes);
	uint32_t instruction =
		(uint32_t)(bytes[0] << 16 | bytes[1] << 8 | bytes[2]) >> 8 * (3 - size);
	uint64_t key = (uint64_t)interpreter->set << 32 | size << 24 | instruction;
	struct cfi_transition *cached =
		&interpreter
			 ->transitions[key * golden_ratio >> (64 - interpreter->transition_bits)];
	if (cached->key == key) {
		cursor_bytes(in, size);
		interpreter->set = cached->result;
		return;
	}

	size_t left_before = in->left;
	struct rule_set set = interpreter->sets.items[interpreter->set];
	change_rule(interpreter, in, &set);
	interpreter->set = in->failed ? NO_SET : intern_set(interpreter, &set);
	if (interpreter->set == NO_SET)
		cursor_fail(in);
	else if (left_before - in->left == size)
		*cached = (struct cfi_transition){ key, interpreter->set };
}

static uint64_t distance_to_new_location(const struct cfi_interpreter *interpreter,
					 struct cursor *in)
{
	struct elf_vaddr location =
		cfi_read_address(interpreter->section, in, interpreter->cie->address_encoding);
	if (location.value < interpreter->location)
		cursor_fail(in);
	return location.value - interpreter->location;
}

/* Runs the next instruction, unless it is one that changes a rule; then it returns false. */
static bool execute_control(struct cfi_interpreter *interpreter, struct cursor *in,
			    uint64_t *distance)
{
	uint64_t factor = interpreter->cie->code_alignment;
	struct cursor rest = *in;

	switch (cursor_u8(&rest)) {
	case DW_CFA_nop:
		break;
	case DW_CFA_set_loc:
		*distance = distance_to_new_location(interpreter, &rest);
		break;
	case DW_CFA_advance_loc1:
		*distance = cursor_u8(&rest) * factor;
		break;
	case DW_CFA_advance_loc2:
		*distance = cursor_u16(&rest) * factor;
		break;
	case DW_CFA_advance_loc4:
		*distance = cursor_u32(&rest) * factor;
		break;
	case DW_CFA_remember_state:
		if (interpreter->remembered_count == CFI_MAX_STATES)
			cursor_fail(&rest);
		else
			interpreter->remembered[interpreter->remembered_count++] = interpreter->set;
		break;
	case DW_CFA_restore_state:
		if (interpreter->remembered_count)
			interpreter->set = interpreter->remembered[--interpreter->remembered_count];
		else
			cursor_fail(&rest);
		break;
	default:
		return false;
	}
	*in = rest;
	return true;
}

/* Returns how far the location moves, or 0 if the instructions end first. */
static uint64_t run_to_next_row(struct cfi_interpreter *interpreter)
{
	struct cursor *in = &interpreter->instructions;
	uint64_t distance = 0;

	while (!distance && in->left) {
		uint8_t opcode = *in->at;
		if ((opcode & ~OPERAND_MASK) == DW_CFA_advance_loc)
			distance =
				(cursor_u8(in) & OPERAND_MASK) * interpreter->cie->code_alignment;
		else if (opcode > DW_CFA_restore_state ||
			 !execute_control(interpreter, in, &distance))
			follow_transition(interpreter, in);
	}
	return distance;
}

/* Gives the set that the CIE's FDEs start with, or NO_SET. */
static uint32_t run_cie(struct cfi_interpreter *interpreter)
{
	const struct cie *cie = interpreter->cie;
	struct rule_set set = {
		.data_alignment = cie->data_alignment,
		.initial = NO_SET,
		.return_column = (uint16_t)cie->return_column,
		.is_signal_frame = cie->is_signal_frame,
	};
	if (cie->return_column >= REGISTER_COUNT)
		return NO_SET;

	interpreter->set = intern_set(interpreter, &set);
	interpreter->remembered_count = 0;
	interpreter->instructions = cie->instructions;
	if (interpreter->set == NO_SET || run_to_next_row(interpreter) ||
	    interpreter->instructions.failed)
		return NO_SET;

	set = interpreter->sets.items[interpreter->set];
	set.initial = interpreter->set;
	return intern_set(interpreter, &set);
}

void cfi_interpreter_start(struct cfi_interpreter *interpreter, const struct fde *fde)
{
	interpreter->cie = fde->cie;
	interpreter->location = interpreter->end = fde->start.value;
	if (fde->cie->position != interpreter->cie_position) {
		interpreter->cie_position = fde->cie->position;
		interpreter->cie_set = run_cie(interpreter);
	}
	if (interpreter->cie_set == NO_SET || fde->size > UINT32_MAX)
		return;

	interpreter->end += fde->size;
	interpreter->set = interpreter->cie_set;
	interpreter->remembered_count = 0;
	interpreter->instructions = fde->instructions;
}

size_t cfi_interpreter_run(struct cfi_interpreter *interpreter, struct cfi_range *ranges,
			   size_t max)
{
	size_t count = 0;

	while (count < max && interpreter->location < interpreter->end) {
		uint64_t distance = run_to_next_row(interpreter);
		if (interpreter->instructions.failed)
			break;

		uint64_t left = interpreter->end - interpreter->location;
		uint64_t size = distance ? MIN(distance, left) : left;
		ranges[count++] = (struct cfi_range){ (uint32_t)size, interpreter->set };
		interpreter->location += size;
	}
	return count;
}
