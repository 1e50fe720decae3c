// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/arch/x86_decode.h"

#include "libstack/cfi_row.h"

/*
 * The general registers that each opcode writes, in rows of 16. A capital letter is the same for a
 * byte operand.
 *
 *   .  none                         a  AX
 *   r  ModRM's `reg`                d  AX and DX
 *   m  its `rm`, or the opcode's    c  AX, BX, CX and DX
 *   x  both of those                s  AX, CX, SI and DI, as string instructions do
 *   n  `rm` and AX                  v  `reg` and VEX's `vvvv`
 *   !  (execution does not go on)   #  (it depends on more than the opcode)
 */
static const char one_byte_writes[] = /* 0x00 */ "MmRraa##MmRraa#."
						 /* 0x10 */ "MmRraa##MmRraa##"
						 /* 0x20 */ "MmRraa.aMmRraa.a"
						 /* 0x30 */ "MmRraa.a.......a"
						 /* 0x40 */ "mmmmmmmmmmmmmmmm"
						 /* 0x50 */ "################"
						 /* 0x60 */ "##.r....#r#r!!!!"
						 /* 0x70 */ "................"
						 /* 0x80 */ "####..XxMmRrmr.#"
						 /* 0x90 */ "nnnnnnnnad!.##.a"
						 /* 0xa0 */ "aa..ssss..ssssss"
						 /* 0xb0 */ "MMMMMMMMmmmmmmmm"
						 /* 0xc0 */ "Mm..rrMm##!!!#.!"
						 /* 0xd0 */ "MmMmaa.a.......a"
						 /* 0xe0 */ "ccc.!!!!..!.!!!!"
						 /* 0xf0 */ ".!..!.##..!!..M#";

static const char two_byte_writes[] = /* 0x00 */ "mcrr.#!!!!.!...."
						 /* 0x10 */ "..............##"
						 /* 0x20 */ "!!!!........##.."
						 /* 0x30 */ "!ddd!!.!........"
						 /* 0x40 */ "rrrrrrrrrrrrrrrr"
						 /* 0x50 */ "r..............."
						 /* 0x60 */ "................"
						 /* 0x70 */ "........##....#."
						 /* 0x80 */ "................"
						 /* 0x90 */ "MMMMMMMMMMMMMMMM"
						 /* 0xa0 */ "##c.mmss##!mmm#r"
						 /* 0xb0 */ "Nnrmrrrrr!#mrrrr"
						 /* 0xc0 */ "Xx.m.r.#mmmmmmmm"
						 /* 0xd0 */ ".......r........"
						 /* 0xe0 */ "................"
						 /* 0xf0 */ "...............!";

/* The ModRM `reg` field, where it selects the operation. */
enum {
	GROUP1_ADD = 0,
	GROUP1_AND = 4,
	GROUP1_SUB = 5,
	GROUP1_CMP = 7,
	GROUP3_NOT = 2,
	GROUP3_MUL = 4,
	GROUP5_DEC = 1,
	GROUP5_CALL = 2,
	GROUP5_JUMP = 4,
	GROUP5_PUSH = 6,
};

enum {
	LINUX_SYSTEM_CALL_VECTOR = 0x80,
	PUSHA_WORDS = 8,
};

struct decoder {
	const struct x86_mode *mode;
	struct x86_encoding encoding;
	struct elf_vaddr next;
	struct instruction *instruction;
};

static unsigned operation(const struct decoder *decoder)
{
	return decoder->encoding.reg % 8;
}

static uint8_t dwarf_number(const struct decoder *decoder, uint8_t reg)
{
	return reg == NO_REGISTER ? NO_REGISTER : decoder->mode->dwarf_numbers[reg];
}

static void add_effect(const struct decoder *decoder, enum effect_kind kind, uint8_t reg,
		       uint8_t base, int32_t offset)
{
	instruction_add_effect(decoder->instruction, kind, dwarf_number(decoder, reg),
			       dwarf_number(decoder, base), offset);
}

static void clobber(const struct decoder *decoder, uint8_t reg)
{
	decoder->instruction->clobbered |= REGISTER_BIT(decoder->mode->dwarf_numbers[reg]);
}

/* Without a REX prefix, the byte registers 4 to 7 are AH, CH, DH and BH. */
static void clobber_operand(const struct decoder *decoder, uint8_t reg, bool is_byte)
{
	clobber(decoder, is_byte && !decoder->encoding.has_rex ? reg % 4 : reg);
}

static void clobber_rm(const struct decoder *decoder, bool is_byte)
{
	const struct x86_encoding *encoding = &decoder->encoding;

	if (encoding->operand == X86_OPERAND_NONE || encoding->operand == X86_OPERAND_REGISTER)
		clobber_operand(decoder, encoding->rm, is_byte);
	else if (encoding->operand == X86_OPERAND_BASED && !encoding->has_vex)
		add_effect(decoder, EFFECT_STORE, NO_REGISTER, encoding->rm,
			   encoding->displacement);
}

/* `writes` is a letter of the tables above. */
static void describe_writes(const struct decoder *decoder, char writes)
{
	bool is_byte = writes >= 'A' && writes <= 'Z';

	switch (is_byte ? writes - 'A' + 'a' : writes) {
	case 'x':
		clobber_rm(decoder, is_byte);
		clobber_operand(decoder, decoder->encoding.reg, is_byte);
		break;
	case 'v':
		clobber(decoder, decoder->encoding.vvvv);
		clobber(decoder, decoder->encoding.reg);
		break;
	case 'r':
		clobber_operand(decoder, decoder->encoding.reg, is_byte);
		break;
	case 'n':
		clobber(decoder, X86_AX);
		clobber_rm(decoder, is_byte);
		break;
	case 'm':
		clobber_rm(decoder, is_byte);
		break;
	case 's':
		clobber(decoder, X86_SI);
		clobber(decoder, X86_DI);
		clobber(decoder, X86_CX);
		clobber(decoder, X86_AX);
		break;
	case 'c':
		clobber(decoder, X86_CX);
		if (decoder->encoding.map == X86_MAP_0F && decoder->encoding.opcode == 0xa2)
			clobber(decoder, X86_BX);
		clobber(decoder, X86_DX);
		clobber(decoder, X86_AX);
		break;
	case 'd':
		clobber(decoder, X86_DX);
		clobber(decoder, X86_AX);
		break;
	case 'a':
		clobber(decoder, X86_AX);
		break;
	case '!':
		decoder->instruction->flow = FLOW_TRAP;
		break;
	default:
		break;
	}
}

static int32_t stack_operand_size(const struct decoder *decoder)
{
	return decoder->encoding.operand_size == 2 ? 2 : decoder->mode->word_size;
}

/* `reg` is NO_REGISTER for any other operand. */
static void push(const struct decoder *decoder, uint8_t reg)
{
	int32_t size = stack_operand_size(decoder);

	add_effect(decoder, EFFECT_STORE, size == 2 ? NO_REGISTER : reg, X86_SP, -size);
	add_effect(decoder, EFFECT_SET, X86_SP, X86_SP, -size);
}

static void pop(const struct decoder *decoder, uint8_t reg)
{
	int32_t size = stack_operand_size(decoder);

	add_effect(decoder, EFFECT_SET, X86_SP, X86_SP, size);
	if (reg != NO_REGISTER && size == 2)
		clobber(decoder, reg);
	else if (reg != NO_REGISTER)
		add_effect(decoder, EFFECT_LOAD, reg, X86_SP, -size);
}

static void transfer(const struct decoder *decoder, enum control_flow flow)
{
	uint64_t target = decoder->next.value + (uint64_t)(int64_t)decoder->encoding.immediate;

	decoder->instruction->flow = flow;
	decoder->instruction->target.value = decoder->encoding.is_64bit ? target : (uint32_t)target;
}

static bool describe_control_flow(const struct decoder *decoder)
{
	const struct x86_encoding *encoding = &decoder->encoding;
	uint8_t opcode = encoding->opcode;

	if (opcode >> 4 == 0x7 || opcode == 0xe3) {
		transfer(decoder, FLOW_BRANCH);
	} else if (opcode >= 0xe0 && opcode <= 0xe2) { /* LOOP */
		transfer(decoder, FLOW_BRANCH);
		clobber(decoder, X86_CX);
	} else if (opcode == 0xe9 || opcode == 0xeb) {
		transfer(decoder, FLOW_JUMP);
	} else if (opcode == 0xe8 && !encoding->immediate && !encoding->is_64bit) {
		push(decoder, NO_REGISTER); /* i386 code gets its own address in this way */
	} else if (opcode == 0xe8) {
		transfer(decoder, FLOW_CALL);
	} else if (opcode == 0xc2 || opcode == 0xc3) {
		decoder->instruction->flow = FLOW_RETURN;
		decoder->instruction->popped_arguments = (uint16_t)encoding->immediate;
	} else {
		return false;
	}
	return true;
}

/* MOV, LEA, ADD and SUB on whole words. */
static bool describe_word_operation(const struct decoder *decoder)
{
	const struct x86_encoding *encoding = &decoder->encoding;
	bool is_register = encoding->operand == X86_OPERAND_REGISTER;
	bool is_based = encoding->operand == X86_OPERAND_BASED;
	bool is_group1 = is_register && (encoding->opcode == 0x81 || encoding->opcode == 0x83);
	uint8_t reg = encoding->reg;
	uint8_t rm = encoding->rm;

	if (encoding->operand_size != decoder->mode->word_size)
		return false;
	if (encoding->opcode == 0x89 && is_register)
		add_effect(decoder, EFFECT_SET, rm, reg, 0);
	else if (encoding->opcode == 0x89 && is_based)
		add_effect(decoder, EFFECT_STORE, reg, rm, encoding->displacement);
	else if ((encoding->opcode == 0x8b && is_register) ||
		 (encoding->opcode == 0x8d && is_based))
		add_effect(decoder, EFFECT_SET, reg, rm, encoding->displacement);
	else if (encoding->opcode == 0x8b && is_based)
		add_effect(decoder, EFFECT_LOAD, reg, rm, encoding->displacement);
	else if (is_group1 && operation(decoder) == GROUP1_ADD)
		add_effect(decoder, EFFECT_SET, rm, rm, encoding->immediate);
	else if (is_group1 && operation(decoder) == GROUP1_SUB && encoding->immediate != INT32_MIN)
		add_effect(decoder, EFFECT_SET, rm, rm, -encoding->immediate);
	else
		return false;
	return true;
}

static bool is_zeroing(const struct x86_encoding *encoding)
{
	return (encoding->opcode == 0x31 || encoding->opcode == 0x33) &&
	       encoding->operand == X86_OPERAND_REGISTER && encoding->reg == encoding->rm &&
	       encoding->operand_size != 2;
}

/* NOP, and the moves of a register to itself with which assemblers pad i386 code. */
static bool is_padding(const struct decoder *decoder)
{
	const struct x86_encoding *encoding = &decoder->encoding;

	if (encoding->opcode == 0x90)
		return encoding->rm == X86_AX && encoding->simd_prefix != 0xf3;
	return encoding->opcode == 0x8d && encoding->operand == X86_OPERAND_BASED &&
	       encoding->reg == encoding->rm && !encoding->displacement &&
	       encoding->operand_size == decoder->mode->word_size;
}

static void describe_group5(const struct decoder *decoder)
{
	bool is_fixed = decoder->encoding.operand == X86_OPERAND_FIXED;
	bool is_register = decoder->encoding.operand == X86_OPERAND_REGISTER;

	decoder->instruction->jump_register =
		is_register ? dwarf_number(decoder, decoder->encoding.rm) : NO_REGISTER;
	if (operation(decoder) <= GROUP5_DEC)
		clobber_rm(decoder, false);
	else if (operation(decoder) == GROUP5_CALL)
		decoder->instruction->flow = is_fixed ? FLOW_EXTERNAL_CALL : FLOW_INDIRECT_CALL;
	else if (operation(decoder) == GROUP5_JUMP)
		decoder->instruction->flow = is_fixed ? FLOW_EXTERNAL_JUMP : FLOW_INDIRECT_JUMP;
	else if (operation(decoder) == GROUP5_PUSH)
		push(decoder, is_register ? decoder->encoding.rm : NO_REGISTER);
	else
		decoder->instruction->flow = FLOW_TRAP; /* a far call or jump */
}

static void describe_system_call(const struct decoder *decoder)
{
	decoder->instruction->flow = FLOW_SYSTEM_CALL;
	clobber(decoder, X86_AX);
	if (decoder->encoding.is_64bit) {
		clobber(decoder, X86_CX);
		clobber(decoder, X86_R11);
	}
}

/* N for `and $-N, %rsp`, and 0 for any other instruction of group 1. */
static uint32_t stack_alignment(const struct decoder *decoder)
{
	const struct x86_encoding *encoding = &decoder->encoding;
	uint32_t alignment = -(uint32_t)encoding->immediate;
	bool is_on_sp = encoding->operand == X86_OPERAND_REGISTER && encoding->rm == X86_SP &&
			encoding->opcode % 2 && encoding->operand_size == decoder->mode->word_size;

	return is_on_sp && operation(decoder) == GROUP1_AND && !(alignment & (alignment - 1))
		       ? alignment
		       : 0;
}

/* The opcodes that are marked with '#' in one_byte_writes. */
static void describe_special(const struct decoder *decoder)
{
	const struct x86_encoding *encoding = &decoder->encoding;
	bool is_byte = encoding->opcode % 2 == 0;

	switch (encoding->opcode) {
	case 0x60: /* PUSHA */
		add_effect(decoder, EFFECT_SET, X86_SP, X86_SP,
			   -PUSHA_WORDS * stack_operand_size(decoder));
		break;
	case 0x61: /* POPA */
		add_effect(decoder, EFFECT_SET, X86_SP, X86_SP,
			   PUSHA_WORDS * stack_operand_size(decoder));
		decoder->instruction->clobbered = ~REGISTER_BIT(dwarf_number(decoder, X86_SP));
		break;
	case 0x80:
	case 0x81:
	case 0x82:
	case 0x83:
		if (operation(decoder) != GROUP1_CMP)
			clobber_rm(decoder, is_byte);
		decoder->instruction->stack_alignment = stack_alignment(decoder);
		break;
	case 0x8f:
		pop(decoder,
		    encoding->operand == X86_OPERAND_REGISTER ? encoding->rm : NO_REGISTER);
		break;
	case 0xc8: /* ENTER, whose nesting level may push more words */
		push(decoder, X86_BP);
		add_effect(decoder, EFFECT_SET, X86_BP, X86_SP, 0);
		clobber(decoder, X86_SP);
		break;
	case 0xc9: /* LEAVE */
		add_effect(decoder, EFFECT_SET, X86_SP, X86_BP, 0);
		pop(decoder, X86_BP);
		break;
	case 0xcd:
		if ((uint8_t)encoding->immediate == LINUX_SYSTEM_CALL_VECTOR)
			describe_system_call(decoder);
		else
			decoder->instruction->flow = FLOW_TRAP;
		break;
	case 0xf6:
	case 0xf7:
		if (operation(decoder) >= GROUP3_MUL)
			describe_writes(decoder, 'd');
		else if (operation(decoder) >= GROUP3_NOT)
			clobber_rm(decoder, is_byte);
		break;
	case 0xff:
		describe_group5(decoder);
		break;
	default: /* a push or a pop of the flags, a segment register or an immediate */
		if (encoding->opcode % 2)
			pop(decoder, NO_REGISTER);
		else
			push(decoder, NO_REGISTER);
	}
}

static void describe_one_byte(const struct decoder *decoder)
{
	const struct x86_encoding *encoding = &decoder->encoding;
	char writes = one_byte_writes[encoding->opcode];

	if (is_padding(decoder))
		decoder->instruction->flow = FLOW_PADDING;
	else if (is_zeroing(encoding))
		add_effect(decoder, EFFECT_SET, encoding->reg, NO_REGISTER, 0);
	else if (encoding->opcode >= 0x50 && encoding->opcode < 0x58)
		push(decoder, encoding->rm);
	else if (encoding->opcode >= 0x58 && encoding->opcode < 0x60)
		pop(decoder, encoding->rm);
	else if (describe_control_flow(decoder) || describe_word_operation(decoder))
		return;
	else if (writes == '#')
		describe_special(decoder);
	else
		describe_writes(decoder, writes);
}

/* Turns a '#' of two_byte_writes into a letter. */
static char two_byte_special_writes(const struct decoder *decoder)
{
	const struct x86_encoding *encoding = &decoder->encoding;
	bool is_register = encoding->operand == X86_OPERAND_REGISTER;
	bool is_scalar = encoding->simd_prefix == 0xf2 || encoding->simd_prefix == 0xf3;

	switch (encoding->opcode) {
	case 0x1e: /* RDSSP */
		return is_register && is_scalar && operation(decoder) == 1 ? 'm' : '.';
	case 0x2c: /* conversions to an integer */
	case 0x2d:
	case 0x78:
	case 0x79:
		return is_scalar ? 'r' : '.';
	case 0x7e: /* MOVD and MOVQ */
		return is_scalar ? '.' : 'm';
	case 0xae: /* RDFSBASE and RDGSBASE */
		return is_register && is_scalar && operation(decoder) <= 1 ? 'm' : '.';
	case 0xba: /* BTS, BTR and BTC, but not BT */
		return operation(decoder) > 4 ? 'm' : '.';
	default: /* RDRAND and the like, or CMPXCHG16B */
		return is_register ? 'm' : 'd';
	}
}

/* Vector instructions in the 0F map, where the legacy opcodes of CMOV and SETcc act on masks. */
static char vex_two_byte_writes(const struct decoder *decoder)
{
	switch (decoder->encoding.opcode) {
	case 0x2c:
	case 0x2d:
	case 0x78:
	case 0x79:
	case 0x7e:
		return two_byte_special_writes(decoder);
	case 0x50: /* VMOVMSKPS */
	case 0x93: /* KMOV */
	case 0xc5: /* VPEXTRW */
	case 0xd7: /* VPMOVMSKB */
		return 'r';
	default:
		return '.';
	}
}

static bool is_endbr(const struct x86_encoding *encoding)
{
	return encoding->opcode == 0x1e && encoding->reg == 7;
}

static void describe_two_byte(const struct decoder *decoder)
{
	uint8_t opcode = decoder->encoding.opcode;
	char writes = two_byte_writes[opcode];

	if (opcode >> 4 == 0x8)
		transfer(decoder, FLOW_BRANCH);
	else if (writes != '#')
		describe_writes(decoder, writes);
	else if (opcode == 0x05)
		describe_system_call(decoder);
	else if (opcode == 0x1f || is_endbr(&decoder->encoding))
		decoder->instruction->flow = FLOW_PADDING;
	else if (opcode == 0xa0 || opcode == 0xa8)
		push(decoder, NO_REGISTER);
	else if (opcode == 0xa1 || opcode == 0xa9)
		pop(decoder, NO_REGISTER);
	else
		describe_writes(decoder, two_byte_special_writes(decoder));
}

/* MOVBE, CRC32, ADCX, and the BMI instructions. All below 0xf0 act on vectors. */
static char map_0f38_writes(const struct x86_encoding *encoding)
{
	if (encoding->opcode < 0xf0)
		return '.';
	if (!encoding->has_vex)
		return encoding->opcode == 0xf1 && encoding->simd_prefix != 0xf2 ? 'm' : 'r';
	return encoding->opcode == 0xf6 ? 'v' : 'r';
}

/* PEXTR and EXTRACTPS, PCMPxSTRI, and RORX. */
static char map_0f3a_writes(uint8_t opcode)
{
	if (opcode >= 0x14 && opcode <= 0x17)
		return 'm';
	if (opcode == 0x61 || opcode == 0x63)
		return 'c';
	return opcode == 0xf0 ? 'r' : '.';
}

/* BLSR, BLSMSK and BLSI, and AMD's TBM instructions, write to `vvvv` alone. */
static bool writes_vvvv(const struct x86_encoding *encoding)
{
	return (encoding->map == X86_MAP_0F38 && encoding->has_vex && encoding->opcode == 0xf3) ||
	       (encoding->map == X86_MAP_XOP9 && encoding->opcode <= 0x02);
}

/*
 * Linkers fill the gaps between sections with zeroes, of which there may be an odd number. Returns
 * how many to skip so that none is left over, or 0.
 */
static uint8_t count_filler(struct cursor code)
{
	uint8_t count = 0;
	while (count < MIN(code.left, (size_t)INSTRUCTION_MAX_BYTES) && !code.at[count])
		count++;
	if (count == INSTRUCTION_MAX_BYTES)
		return count / 2;
	return count > 1 ? count : 0;
}

bool x86_decode(const struct x86_mode *mode, struct cursor code, struct elf_vaddr address,
		struct instruction *instruction)
{
	struct decoder decoder = { .mode = mode, .instruction = instruction };
	const struct x86_encoding *encoding = &decoder.encoding;

	instruction->size = count_filler(code);
	if (instruction->size) {
		instruction->flow = FLOW_TRAP;
		return true;
	}
	if (!x86_encoding_read(code, mode->word_size == sizeof(uint64_t), &decoder.encoding))
		return false;

	instruction->size = encoding->size;
	decoder.next.value = address.value + encoding->size;
	if (encoding->map == X86_MAP_ONE_BYTE)
		describe_one_byte(&decoder);
	else if (encoding->map == X86_MAP_0F && !encoding->has_vex)
		describe_two_byte(&decoder);
	else if (encoding->map == X86_MAP_0F || encoding->map == X86_MAP_FP16)
		describe_writes(&decoder, vex_two_byte_writes(&decoder));
	else if (writes_vvvv(encoding))
		clobber(&decoder, encoding->vvvv);
	else if (encoding->map == X86_MAP_0F38)
		describe_writes(&decoder, map_0f38_writes(encoding));
	else if (encoding->map == X86_MAP_0F3A)
		describe_writes(&decoder, map_0f3a_writes(encoding->opcode));
	else if (encoding->map == X86_MAP_XOPA)
		describe_writes(&decoder, 'r');
	return true;
}
