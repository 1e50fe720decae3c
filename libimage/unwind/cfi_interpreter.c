// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/unwind/cfi_interpreter.h"

#include <dwarf.h>

#include "libbase/table.h"

enum {
	/* The three commonest instructions hold an operand in the low bits of their opcode. */
	OPERAND_MASK = 0x3f,

	/* These say whether the return address is signed, which does not change where it is. */
	CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_NEGATE_RA_STATE = 0x2d,
};

void cfi_interpreter_init(struct cfi_interpreter *interpreter, const struct cfi_section *section)
{
	*interpreter =
		(struct cfi_interpreter){ .section = section, .initial_cie_position = UINT64_MAX };
}

void cfi_interpreter_deinit(struct cfi_interpreter *interpreter)
{
	vector_deinit(&interpreter->remembered);
}

static uint64_t hash_expression(const struct cfi_section *section, struct register_rule rule)
{
	return XXH3_64bits_withSeed(section->bytes.at + rule.offset, rule.length,
				    (uint64_t)rule.kind << 8 | rule.target);
}

/* An unspecified rule gives 0, so that a state's hash is the sum over the rules that are set. */
static inline uint64_t hash_rule(const struct cfi_section *section, struct register_rule rule)
{
	if (rule.kind == RULE_UNSPECIFIED)
		return 0;
	if (rule_has_expression(rule))
		return hash_expression(section, rule);
	return XXH3_64bits(&rule, sizeof(rule));
}

static inline void set_rule(struct cfi_interpreter *interpreter, uint64_t number,
			    struct register_rule rule)
{
	if (number >= REGISTER_COUNT)
		return;

	struct cfi_state *state = &interpreter->state;
	rule.target = (uint8_t)number;
	state->registers_hash += hash_rule(interpreter->section, rule) -
				 hash_rule(interpreter->section, state->registers[number]);
	state->registers[number] = rule;
}

static void restore_rule(struct cfi_interpreter *interpreter, uint64_t number)
{
	if (number < REGISTER_COUNT)
		set_rule(interpreter, number, interpreter->initial.registers[number]);
}

static inline int32_t read_offset(struct cursor *in, bool is_signed, int64_t factor)
{
	int64_t value = is_signed ? cursor_sleb(in) : (int64_t)cursor_uleb(in);
	int32_t offset;
	if (__builtin_mul_overflow(value, factor, &offset))
		cursor_fail(in);
	return offset;
}

/* A number that is too high becomes one that no thread has a value for. */
static uint8_t read_source(struct cursor *in)
{
	uint64_t number = cursor_uleb(in);
	return (uint8_t)MIN(number, REGISTER_COUNT);
}

static struct register_rule read_expression(const struct cfi_section *section, struct cursor *in,
					    enum register_rule_kind kind)
{
	uint64_t size = cursor_uleb(in);
	const uint8_t *bytes = cursor_bytes(in, size);
	if (in->failed || size > CFI_MAX_EXPRESSION_BYTES ||
	    bytes - section->bytes.at > INT32_MAX) {
		cursor_fail(in);
		return (struct register_rule){ 0 };
	}
	return (struct register_rule){ .kind = (uint8_t)kind,
				       .length = (uint8_t)size,
				       .offset = (int32_t)(bytes - section->bytes.at) };
}

/* The operands that follow the register's number. */
static struct register_rule read_rule(const struct cfi_interpreter *interpreter, struct cursor *in,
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
		return read_expression(interpreter->section, in, RULE_EXPRESSION);
	case DW_CFA_val_expression:
		return read_expression(interpreter->section, in, RULE_VAL_EXPRESSION);
	default:
		cursor_fail(in);
		return (struct register_rule){ 0 };
	}
}

static void remember_state(struct cfi_interpreter *interpreter, struct cursor *in)
{
	if (interpreter->remembered.count == CFI_MAX_STATES) {
		cursor_fail(in);
		return;
	}

	struct error *err = vector_reserve(&interpreter->remembered, 1);
	if (err) {
		error_destroy(err);
		interpreter->is_out_of_memory = true;
		cursor_fail(in);
		return;
	}
	interpreter->remembered.items[interpreter->remembered.count++] = interpreter->state;
}

static void restore_state(struct cfi_interpreter *interpreter, struct cursor *in)
{
	if (interpreter->remembered.count)
		interpreter->state = interpreter->remembered.items[--interpreter->remembered.count];
	else
		cursor_fail(in);
}

/* Changing only the register or only the offset is valid only while the CFA has both. */
static inline struct register_rule *cfa_to_amend(struct cfi_interpreter *interpreter,
						 struct cursor *in)
{
	if (interpreter->state.cfa.kind != RULE_REGISTER)
		cursor_fail(in);
	return &interpreter->state.cfa;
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

/* Like execute(), for the instructions that have no operand in their opcode. */
static uint64_t execute_extended(struct cfi_interpreter *interpreter, struct cursor *in,
				 uint8_t opcode)
{
	const struct cie *cie = interpreter->cie;
	struct register_rule *cfa = &interpreter->state.cfa;

	switch (opcode) {
	case DW_CFA_set_loc:
		return distance_to_new_location(interpreter, in);
	case DW_CFA_advance_loc1:
		return cursor_u8(in) * cie->code_alignment;
	case DW_CFA_advance_loc2:
		return cursor_u16(in) * cie->code_alignment;
	case DW_CFA_advance_loc4:
		return cursor_u32(in) * cie->code_alignment;
	case DW_CFA_def_cfa:
		*cfa = (struct register_rule){ .kind = RULE_REGISTER, .source = read_source(in) };
		cfa->offset = read_offset(in, false, 1);
		break;
	case DW_CFA_def_cfa_sf:
		*cfa = (struct register_rule){ .kind = RULE_REGISTER, .source = read_source(in) };
		cfa->offset = read_offset(in, true, cie->data_alignment);
		break;
	case DW_CFA_def_cfa_register:
		cfa_to_amend(interpreter, in)->source = read_source(in);
		break;
	case DW_CFA_def_cfa_offset:
		cfa_to_amend(interpreter, in)->offset = read_offset(in, false, 1);
		break;
	case DW_CFA_def_cfa_offset_sf:
		cfa_to_amend(interpreter, in)->offset = read_offset(in, true, cie->data_alignment);
		break;
	case DW_CFA_def_cfa_expression:
		*cfa = read_expression(interpreter->section, in, RULE_VAL_EXPRESSION);
		break;
	case DW_CFA_restore_extended:
		restore_rule(interpreter, cursor_uleb(in));
		break;
	case DW_CFA_remember_state:
		remember_state(interpreter, in);
		break;
	case DW_CFA_restore_state:
		restore_state(interpreter, in);
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(in);
		break;
	case DW_CFA_nop:
	case CFA_NEGATE_RA_STATE:
	case CFA_NEGATE_RA_STATE_WITH_PC:
		break;
	default: {
		uint64_t number = cursor_uleb(in);
		set_rule(interpreter, number, read_rule(interpreter, in, opcode));
	}
	}
	return 0;
}

/* Runs one instruction, and returns how far it moves the location. An invalid one fails `in`. */
static inline uint64_t execute(struct cfi_interpreter *interpreter, struct cursor *in)
{
	const struct cie *cie = interpreter->cie;
	uint8_t opcode = cursor_u8(in);
	uint8_t operand = opcode & OPERAND_MASK;

	switch (opcode - operand) {
	case DW_CFA_advance_loc:
		return operand * cie->code_alignment;
	case DW_CFA_offset:
		set_rule(interpreter, operand,
			 (struct register_rule){
				 .kind = RULE_OFFSET,
				 .offset = read_offset(in, false, cie->data_alignment) });
		return 0;
	case DW_CFA_restore:
		restore_rule(interpreter, operand);
		return 0;
	default:
		return execute_extended(interpreter, in, opcode);
	}
}

/* Returns how far the location moves, or 0 if the instructions end first. */
static uint64_t run_to_next_row(struct cfi_interpreter *interpreter)
{
	uint64_t distance = 0;

	while (!distance && interpreter->instructions.left)
		distance = execute(interpreter, &interpreter->instructions);
	return distance;
}

static bool run_cie(struct cfi_interpreter *interpreter)
{
	interpreter->initial_cie_position = UINT64_MAX;
	interpreter->initial = interpreter->state = (struct cfi_state){ 0 };
	interpreter->remembered.count = 0;
	interpreter->instructions = interpreter->cie->instructions;
	if (run_to_next_row(interpreter) || interpreter->instructions.failed)
		return false;

	interpreter->initial = interpreter->state;
	interpreter->initial_cie_position = interpreter->cie->position;
	return true;
}

void cfi_interpreter_start(struct cfi_interpreter *interpreter, const struct fde *fde)
{
	interpreter->cie = fde->cie;
	interpreter->location = interpreter->end = fde->start.value;
	if (fde->cie->return_column >= REGISTER_COUNT ||
	    (fde->cie->position != interpreter->initial_cie_position && !run_cie(interpreter)))
		return;

	interpreter->end += fde->size;
	interpreter->state = interpreter->initial;
	interpreter->remembered.count = 0;
	interpreter->instructions = fde->instructions;
}

struct cfi_range cfi_interpreter_next(struct cfi_interpreter *interpreter)
{
	const struct cfi_state *state = &interpreter->state;
	uint64_t left = interpreter->end - interpreter->location;
	uint64_t distance = left ? run_to_next_row(interpreter) : 0;
	if (!left || interpreter->instructions.failed)
		return (struct cfi_range){ 0 };

	/* The target of the CFA's rule is unused, so it can carry the CIE's part of the hash. */
	struct register_rule cfa = state->cfa;
	cfa.target = (uint8_t)(REGISTER_COUNT + 2 * interpreter->cie->return_column +
			       interpreter->cie->is_signal_frame);

	uint64_t size = distance ? MIN(distance, left) : left;
	interpreter->location += size;
	return (struct cfi_range){ state, size,
				   state->registers_hash + hash_rule(interpreter->section, cfa) };
}
