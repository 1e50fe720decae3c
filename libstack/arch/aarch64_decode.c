// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The groups of encodings and the names of their fields are those of the Arm Architecture Reference
 * Manual. Register number 31 is the stack pointer in some fields, and the zero register in others.
 */
#include "libstack/arch/aarch64_decode.h"

#include "libstack/cfi_row.h"

enum {
	ZERO_REGISTER = 31,
	IP0 = 16, /* x16 and x17 are reserved for the linker's stubs, and for tail calls */
	IP1 = 17,
	WORD_BYTES = 8,
	TAG_GRANULE_BYTES = 16,
};

#define NOP 0xd503201fU

static bool matches(uint32_t word, uint32_t mask, uint32_t pattern)
{
	return (word & mask) == pattern;
}

/* The bits from `high` down to `low`. */
static uint32_t field(uint32_t word, unsigned high, unsigned low)
{
	return word << (31 - high) >> (31 - high + low);
}

static int32_t signed_field(uint32_t word, unsigned high, unsigned low)
{
	int32_t sign = 1 << (high - low);
	return ((int32_t)field(word, high, low) ^ sign) - sign;
}

static bool bit(uint32_t word, unsigned number)
{
	return word >> number & 1;
}

/* Loads and stores call this field Rt. */
static uint8_t rd(uint32_t word)
{
	return (uint8_t)field(word, 4, 0);
}

static uint8_t rn(uint32_t word)
{
	return (uint8_t)field(word, 9, 5);
}

static uint8_t rt2(uint32_t word)
{
	return (uint8_t)field(word, 14, 10);
}

/* Atomic instructions call this field Rs. */
static uint8_t rm(uint32_t word)
{
	return (uint8_t)field(word, 20, 16);
}

static void clobber_register_or_sp(struct instruction *out, uint8_t number)
{
	out->clobbered |= REGISTER_BIT(number);
}

static void clobber(struct instruction *out, uint8_t number)
{
	if (number < ZERO_REGISTER)
		clobber_register_or_sp(out, number);
}

/* In arithmetic that can write the stack pointer, the forms that set the flags cannot. */
static void clobber_result(struct instruction *out, uint8_t number, bool sets_flags)
{
	(sets_flags ? clobber : clobber_register_or_sp)(out, number);
}

static void decode_add_immediate(uint32_t word, struct instruction *out)
{
	bool is_64bit = bit(word, 31);
	bool sets_flags = bit(word, 29);
	int32_t amount = (int32_t)(field(word, 21, 10) << (bit(word, 22) ? 12 : 0));

	if (is_64bit && !sets_flags)
		instruction_add_effect(out, EFFECT_SET, rd(word), rn(word),
				       bit(word, 30) ? -amount : amount);
	else
		clobber_result(out, rd(word), sets_flags);
}

static void decode_move_wide(uint32_t word, struct instruction *out)
{
	bool is_movz = field(word, 30, 29) == 2;
	bool is_64bit_movn = field(word, 31, 29) == 4;
	uint64_t value = (uint64_t)field(word, 20, 5) << 16 * field(word, 22, 21);

	if ((is_movz || is_64bit_movn) && value <= INT32_MAX && rd(word) != ZERO_REGISTER)
		instruction_add_effect(out, EFFECT_SET, rd(word), NO_REGISTER,
				       is_movz ? (int32_t)value : -(int32_t)value - 1);
	else
		clobber(out, rd(word));
}

static void decode_data_immediate(uint32_t word, struct instruction *out)
{
	switch (field(word, 25, 23)) {
	case 2:
		decode_add_immediate(word, out);
		break;
	case 3: /* addg, subg */
		clobber_register_or_sp(out, rd(word));
		break;
	case 4: /* and, orr, eor, ands */
		clobber_result(out, rd(word), field(word, 30, 29) == 3);
		break;
	case 5:
		decode_move_wide(word, out);
		break;
	default:
		clobber(out, rd(word));
	}
}

/* A frame too large for an immediate is allocated by "mov x12, #size; sub sp, sp, x12". */
static void decode_add_register(uint32_t word, struct instruction *out)
{
	bool is_extended = bit(word, 21); /* only this form can name the stack pointer */
	bool is_unshifted = is_extended ? field(word, 15, 10) == 0x18 : !field(word, 15, 10);
	bool can_write_sp = is_extended && !bit(word, 29);
	bool has_zero_register = rm(word) == ZERO_REGISTER ||
				 (!is_extended && rn(word) == ZERO_REGISTER) ||
				 (!can_write_sp && rd(word) == ZERO_REGISTER);

	if (!bit(word, 31) || !is_unshifted || has_zero_register || rd(word) == rm(word)) {
		clobber_result(out, rd(word), !can_write_sp);
		return;
	}
	if (rd(word) != rn(word))
		instruction_add_effect(out, EFFECT_SET, rd(word), rn(word), 0);
	instruction_add_effect(out, bit(word, 30) ? EFFECT_SUBTRACT : EFFECT_ADD, rd(word),
			       rm(word), 0);
}

static void decode_data_register(uint32_t word, struct instruction *out)
{
	bool is_move = matches(word, 0xffe0ffe0, 0xaa0003e0);
	bool is_conditional_compare = matches(word, 0x1fe00000, 0x1a400000);
	bool signs_or_authenticates_lr = matches(word, 0xffff001f, 0xdac10000 | AARCH64_LR);

	if (is_move && rd(word) != ZERO_REGISTER)
		instruction_add_effect(out, EFFECT_SET, rd(word),
				       rm(word) == ZERO_REGISTER ? NO_REGISTER : rm(word), 0);
	else if (matches(word, 0x1f000000, 0x0b000000))
		decode_add_register(word, out);
	else if (!is_conditional_compare && !signs_or_authenticates_lr)
		clobber(out, rd(word));
}

/* The manual's numbers for these, in the encodings of both single registers and pairs. */
enum indexing {
	POST_INDEX = 1,
	PRE_INDEX = 3,
};

/* A load or store at a register plus an immediate. */
struct transfer {
	uint8_t registers[2];
	uint8_t count;
	uint8_t base;
	int32_t offset;
	int32_t size; /* of each register, in bytes */
	uint32_t indexing;
	bool is_load;
	bool is_vector;
};

static void transfer_register(const struct transfer *transfer, size_t index, int32_t offset,
			      struct instruction *out)
{
	uint8_t number = transfer->registers[index];
	bool is_whole =
		!transfer->is_vector && transfer->size == WORD_BYTES && number != ZERO_REGISTER;

	offset += (int32_t)index * transfer->size;
	if (!transfer->is_load)
		instruction_add_effect(out, EFFECT_STORE, is_whole ? number : NO_REGISTER,
				       transfer->base, offset);
	else if (is_whole)
		instruction_add_effect(out, EFFECT_LOAD, number, transfer->base, offset);
	else if (!transfer->is_vector)
		clobber(out, number);
}

static void describe_transfer(struct transfer transfer, struct instruction *out)
{
	bool writes_back = transfer.indexing == PRE_INDEX || transfer.indexing == POST_INDEX;
	bool overwrites_base = transfer.is_load && transfer.registers[0] == transfer.base;

	if (transfer.indexing == PRE_INDEX)
		instruction_add_effect(out, EFFECT_SET, transfer.base, transfer.base,
				       transfer.offset);
	for (size_t i = 0; i < transfer.count; i++)
		transfer_register(&transfer, overwrites_base ? transfer.count - 1 - i : i,
				  writes_back ? 0 : transfer.offset, out);
	if (transfer.indexing == POST_INDEX)
		instruction_add_effect(out, EFFECT_SET, transfer.base, transfer.base,
				       transfer.offset);
}

static void decode_pair(uint32_t word, struct instruction *out)
{
	uint32_t opc = field(word, 31, 30);
	bool is_vector = bit(word, 26);
	bool is_load = bit(word, 22);
	bool is_stgp = opc == 1 && !is_vector && !is_load;
	int32_t size = is_stgp ? WORD_BYTES : 4 << (is_vector ? opc : opc / 2);

	describe_transfer(
		(struct transfer){
			.registers = { rd(word), rt2(word) },
			.count = 2,
			.base = rn(word),
			.offset = signed_field(word, 21, 15) * (is_stgp ? TAG_GRANULE_BYTES : size),
			.size = size,
			.indexing = field(word, 24, 23),
			.is_load = is_load,
			.is_vector = is_vector,
		},
		out);
}

static void decode_single(uint32_t word, struct instruction *out)
{
	uint32_t opc = field(word, 23, 22);
	bool is_vector = bit(word, 26);
	struct transfer transfer = {
		.registers = { rd(word) },
		.count = 1,
		.base = rn(word),
		.size = is_vector && opc >= 2 ? 16 : 1 << field(word, 31, 30),
		.is_load = is_vector ? opc & 1 : opc != 0,
		.is_vector = is_vector,
	};
	bool has_scaled_offset = bit(word, 24);
	bool has_immediate = has_scaled_offset || !bit(word, 21);
	bool is_atomic_or_ldra = !has_immediate && field(word, 11, 10) != 2;

	if (is_atomic_or_ldra) {
		clobber(out, rd(word));
		if (field(word, 11, 10) == PRE_INDEX)
			clobber_register_or_sp(out, transfer.base);
	} else if (matches(word, 0xc4c00000, 0xc0800000)) {
		/* A prefetch, whose Rt is no register. */
	} else if (has_immediate) {
		transfer.offset = has_scaled_offset ? (int32_t)field(word, 21, 10) * transfer.size
						    : signed_field(word, 20, 12);
		transfer.indexing = has_scaled_offset ? 0 : field(word, 11, 10);
		describe_transfer(transfer, out);
	} else if (transfer.is_load && !is_vector) {
		clobber(out, rd(word));
	}
}

/* Exclusive, ordered and compare-and-swap accesses. A field that is not used holds 31. */
static void decode_exclusive(uint32_t word, struct instruction *out)
{
	bool is_casp = matches(word, 0x80a00000, 0x00200000);

	clobber(out, rm(word));
	if (is_casp)
		clobber(out, (uint8_t)(rm(word) + 1));
	if (bit(word, 22)) {
		clobber(out, rd(word));
		clobber(out, rt2(word));
	}
}

/* Later extensions: memory tags, memory copies, and ordered accesses with an offset. */
static void decode_extended_access(uint32_t word, struct instruction *out)
{
	bool is_tag_access = bit(word, 21);

	if (is_tag_access && bit(word, 10)) {
		instruction_add_effect(out, EFFECT_SET, rn(word), rn(word),
				       signed_field(word, 20, 12) * TAG_GRANULE_BYTES);
	} else if (!is_tag_access && field(word, 11, 10)) {
		clobber(out, rd(word));
		clobber(out, rm(word));
		clobber_register_or_sp(out, rn(word));
	} else if (field(word, 23, 22) && !bit(word, 11)) {
		clobber(out, rd(word));
	}
}

static void decode_load_or_store(uint32_t word, struct instruction *out)
{
	bool is_vector = bit(word, 26);
	bool is_literal = matches(word, 0x3b000000, 0x18000000);

	if (matches(word, 0x3a000000, 0x28000000))
		decode_pair(word, out);
	else if (matches(word, 0x3a000000, 0x38000000))
		decode_single(word, out);
	else if (matches(word, 0x3f000000, 0x08000000))
		decode_exclusive(word, out);
	else if (matches(word, 0x3b000000, 0x19000000))
		decode_extended_access(word, out);
	else if (matches(word, 0xbe800000, 0x0c800000)) /* ld1, st1 and the like, post-indexed */
		clobber_register_or_sp(out, rn(word));
	else if (is_literal && !is_vector && field(word, 31, 30) != 3)
		clobber(out, rd(word));
}

static bool decode_register_branch(uint32_t word, struct instruction *out)
{
	bool authenticates = bit(word, 11);

	switch (field(word, 23, 21)) {
	case 0:
		out->flow = rn(word) == IP0 || rn(word) == IP1 ? FLOW_EXTERNAL_JUMP
							       : FLOW_INDIRECT_JUMP;
		return true;
	case 1:
		out->flow = FLOW_INDIRECT_CALL;
		return true;
	case 2:
		out->flow =
			rn(word) == AARCH64_LR || authenticates ? FLOW_RETURN : FLOW_INDIRECT_JUMP;
		return true;
	default:
		return false;
	}
}

static void set_target(struct instruction *out, enum control_flow flow, struct elf_vaddr address,
		       int64_t distance)
{
	out->flow = flow;
	out->target.value = address.value + (uint64_t)(distance * AARCH64_INSTRUCTION_BYTES);
}

/* The hints among the system instructions include bti, paciasp and autiasp. */
static bool decode_branch_or_system(uint32_t word, struct elf_vaddr address,
				    struct instruction *out)
{
	if (matches(word, 0x7c000000, 0x14000000)) { /* b, bl */
		set_target(out, bit(word, 31) ? FLOW_CALL : FLOW_JUMP, address,
			   signed_field(word, 25, 0));
	} else if (matches(word, 0xff000000, 0x54000000) || /* b.cond */
		   matches(word, 0x7e000000, 0x34000000)) { /* cbz, cbnz */
		set_target(out, FLOW_BRANCH, address, signed_field(word, 23, 5));
	} else if (matches(word, 0x7e000000, 0x36000000)) { /* tbz, tbnz */
		set_target(out, FLOW_BRANCH, address, signed_field(word, 18, 5));
	} else if (matches(word, 0xfe000000, 0xd6000000)) {
		return decode_register_branch(word, out);
	} else if (matches(word, 0xffe0001f, 0xd4000001)) { /* svc */
		out->flow = FLOW_SYSTEM_CALL;
		clobber(out, 0);
	} else if (matches(word, 0xff000000, 0xd4000000)) { /* brk, hlt */
		out->flow = FLOW_TRAP;
	} else if (matches(word, 0xffe00000, 0xd5200000)) { /* mrs, sysl */
		clobber(out, rd(word));
	} else if (word == NOP) {
		out->flow = FLOW_PADDING;
	} else {
		return matches(word, 0xffe00000, 0xd5000000);
	}
	return true;
}

static bool simd_writes_general_register(uint32_t word)
{
	uint32_t opcode = field(word, 18, 16);

	if (matches(word, 0x5f20fc00, 0x1e200000)) /* all but scvtf, ucvtf and fmov to a vector */
		return opcode != 2 && opcode != 3 && opcode != 7;
	return matches(word, 0x5f260000, 0x1e000000) || /* fcvtzs and fcvtzu to fixed point */
	       matches(word, 0xbfe0ec00, 0x0e002c00);	/* smov, umov */
}

static void decode_sve(uint32_t word, struct instruction *out)
{
	if (matches(word, 0xffa0f000, 0x04205000)) /* addvl, addpl */
		clobber_register_or_sp(out, rd(word));
	else if (matches(word, 0xfffff000, 0x04bf5000) || /* rdvl */
		 matches(word, 0xff20e000, 0x0420e000) || /* cntb, incb and the like */
		 matches(word, 0xff38c000, 0x25208000) || /* cntp */
		 matches(word, 0xff38f800, 0x25288800) || /* incp, decp */
		 matches(word, 0xff2ee000, 0x0520a000))	  /* lasta, clasta and the like */
		clobber(out, rd(word));
}

bool aarch64_decode(struct cursor code, struct elf_vaddr address, struct instruction *instruction)
{
	uint32_t word = cursor_u32(&code);
	if (code.failed)
		return false;

	instruction->size = AARCH64_INSTRUCTION_BYTES;
	if (matches(word, 0x1c000000, 0x14000000))
		return decode_branch_or_system(word, address, instruction);
	if (matches(word, 0x1c000000, 0x10000000)) {
		decode_data_immediate(word, instruction);
	} else if (matches(word, 0x0a000000, 0x08000000)) {
		decode_load_or_store(word, instruction);
	} else if (matches(word, 0x0e000000, 0x0a000000)) {
		decode_data_register(word, instruction);
	} else if (matches(word, 0x0e000000, 0x0e000000)) {
		if (simd_writes_general_register(word))
			clobber(instruction, rd(word));
	} else if (matches(word, 0x1e000000, 0x04000000)) {
		decode_sve(word, instruction);
	} else if (matches(word, 0xffff0000, 0)) { /* udf */
		instruction->flow = FLOW_TRAP;
	} else {
		return matches(word, 0x9e000000, 0x80000000); /* SME works on its own registers */
	}
	return true;
}
