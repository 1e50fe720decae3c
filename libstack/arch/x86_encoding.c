// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/arch/x86_encoding.h"

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
};

/*
 * What follows each opcode, in rows of 16:
 *
 *   .  nothing                    m  ModRM
 *   b  an 8-bit immediate         B  ModRM and the same
 *   z  a 16- or 32-bit one        Z  ModRM and the same
 *   v  one of the operand size    D  ModRM and a 32-bit immediate
 *   w  a 16-bit one               T  ModRM, and an immediate if the instruction is TEST
 *   j  a branch displacement      C  ModRM, which always names a register
 *   a  an address                 e  ENTER's two immediates
 *   f  a far pointer              p  (it is a legacy prefix)
 *   -  (it is invalid)
 */
static const char one_byte_layouts[] = /* 0x00 */ "mmmmbz..mmmmbz.-"
						  /* 0x10 */ "mmmmbz..mmmmbz.."
						  /* 0x20 */ "mmmmbzp.mmmmbzp."
						  /* 0x30 */ "mmmmbzp.mmmmbzp."
						  /* 0x40 */ "................"
						  /* 0x50 */ "................"
						  /* 0x60 */ "..mmppppzZbB...."
						  /* 0x70 */ "bbbbbbbbbbbbbbbb"
						  /* 0x80 */ "BZBBmmmmmmmmmmmm"
						  /* 0x90 */ "..........f....."
						  /* 0xa0 */ "aaaa....bz......"
						  /* 0xb0 */ "bbbbbbbbvvvvvvvv"
						  /* 0xc0 */ "BBw.mmBZe.w..b.."
						  /* 0xd0 */ "mmmmbb-.mmmmmmmm"
						  /* 0xe0 */ "bbbbbbbbjjfb...."
						  /* 0xf0 */ "p.pp..TT......mm";

static const char two_byte_layouts[] = /* 0x00 */ "mmmm-.....-.-m.B"
						  /* 0x10 */ "mmmmmmmmmmmmmmmm"
						  /* 0x20 */ "CCCC----mmmmmmmm"
						  /* 0x30 */ "......-.--------"
						  /* 0x40 */ "mmmmmmmmmmmmmmmm"
						  /* 0x50 */ "mmmmmmmmmmmmmmmm"
						  /* 0x60 */ "mmmmmmmmmmmmmmmm"
						  /* 0x70 */ "BBBBmmm.mmmmmmmm"
						  /* 0x80 */ "jjjjjjjjjjjjjjjj"
						  /* 0x90 */ "mmmmmmmmmmmmmmmm"
						  /* 0xa0 */ "...mBmmm...mBmmm"
						  /* 0xb0 */ "mmmmmmmmmmBmmmmm"
						  /* 0xc0 */ "mmBmBBBm........"
						  /* 0xd0 */ "mmmmmmmmmmmmmmmm"
						  /* 0xe0 */ "mmmmmmmmmmmmmmmm"
						  /* 0xf0 */ "mmmmmmmmmmmmmmmm";

/* The one-byte opcodes that 64-bit mode dropped. With APX, 0xd5 is a prefix, which is not read. */
static const uint8_t only_32bit[] = { 0x06, 0x07, 0x0e, 0x16, 0x17, 0x1e, 0x1f, 0x27, 0x2f, 0x37,
				      0x3f, 0x60, 0x61, 0x82, 0x9a, 0xce, 0xd4, 0xd5, 0xea };

struct parser {
	struct cursor code;
	struct x86_encoding *encoding;
	uint8_t rex; /* a VEX prefix's bits go here too */
	bool has_operand_prefix;
	bool has_address_prefix;
	bool has_segment; /* FS or GS; the others have a base of 0 */
};

static uint8_t peek(struct cursor code)
{
	return cursor_u8(&code);
}

static uint8_t extend(const struct parser *parser, unsigned field, unsigned rex_bit)
{
	return (uint8_t)((field & 7) | (parser->rex & rex_bit ? 8 : 0));
}

/* Returns the first byte that is not a prefix. */
static uint8_t read_prefixes(struct parser *parser)
{
	struct x86_encoding *encoding = parser->encoding;

	for (;;) {
		uint8_t byte = cursor_u8(&parser->code);
		if (encoding->is_64bit && (byte & 0xf0) == 0x40) {
			parser->rex = byte;
			continue;
		}
		if (one_byte_layouts[byte] != 'p')
			return byte;

		parser->rex = 0; /* it counts only right before the opcode */
		parser->has_operand_prefix |= byte == 0x66;
		parser->has_address_prefix |= byte == 0x67;
		parser->has_segment |= byte == 0x64 || byte == 0x65;
		if (byte == 0xf2 || byte == 0xf3 || (byte == 0x66 && !encoding->simd_prefix))
			encoding->simd_prefix = byte;
	}
}

/* These bytes are also the opcodes of LES, LDS, BOUND and POP. The next byte tells them apart. */
static bool starts_vex(const struct parser *parser, uint8_t first)
{
	if (first == 0xc4 || first == 0xc5 || first == 0x62)
		return parser->encoding->is_64bit || peek(parser->code) >= 0xc0;
	return first == 0x8f && (peek(parser->code) & 0x1f) >= X86_MAP_XOP8;
}

static void read_vex(struct parser *parser, uint8_t first)
{
	static const uint8_t simd_prefixes[] = { 0, 0x66, 0xf3, 0xf2 };
	struct x86_encoding *encoding = parser->encoding;
	unsigned byte = cursor_u8(&parser->code);

	if (first == 0xc5) {
		parser->rex = ~byte >> 5 & REX_R;
		encoding->map = X86_MAP_0F;
	} else {
		parser->rex = ~byte >> 5 & (REX_R | REX_X | REX_B);
		encoding->map = byte & (first == 0x62 ? 0x07 : 0x1f);
		byte = cursor_u8(&parser->code);
		parser->rex |= byte >> 4 & REX_W;
	}
	if (first == 0x62)
		cursor_u8(&parser->code); /* masking and the vector length */
	if (!encoding->is_64bit)
		parser->rex = 0;

	encoding->has_vex = true;
	encoding->vvvv = (uint8_t)(~byte >> 3 & (encoding->is_64bit ? 15U : 7U));
	encoding->simd_prefix = simd_prefixes[byte & 3];
}

static void read_opcode(struct parser *parser)
{
	struct x86_encoding *encoding = parser->encoding;
	uint8_t byte = read_prefixes(parser);

	encoding->has_rex = parser->rex != 0;
	if (starts_vex(parser, byte)) {
		read_vex(parser, byte);
		byte = cursor_u8(&parser->code);
	} else if (byte == 0x0f) {
		encoding->map = X86_MAP_0F;
		byte = cursor_u8(&parser->code);
		if (byte == 0x38 || byte == 0x3a) {
			encoding->map = byte == 0x38 ? X86_MAP_0F38 : X86_MAP_0F3A;
			byte = cursor_u8(&parser->code);
		}
	}
	encoding->opcode = byte;
	encoding->rm = extend(parser, byte, REX_B);
	encoding->operand_size = parser->has_operand_prefix ? 2 : 4;
	if (parser->rex & REX_W)
		encoding->operand_size = 8;
}

static char layout_of(const struct x86_encoding *encoding)
{
	switch ((unsigned)encoding->map) {
	case X86_MAP_ONE_BYTE:
		if (encoding->has_vex || (encoding->is_64bit &&
					  memchr(only_32bit, encoding->opcode, sizeof(only_32bit))))
			return '-';
		return one_byte_layouts[encoding->opcode];
	case X86_MAP_0F:
		return two_byte_layouts[encoding->opcode];
	case X86_MAP_0F38:
	case X86_MAP_FP16:
	case X86_MAP_FP16 + 1:
	case X86_MAP_XOP9:
		return 'm';
	case X86_MAP_0F3A:
	case X86_MAP_XOP8:
		return 'B';
	case X86_MAP_XOPA:
		return 'D';
	default:
		return '-';
	}
}

static int32_t read_signed(struct cursor *code, size_t size)
{
	struct cursor field = cursor_slice(code, size);

	if (size == 1)
		return (int8_t)cursor_u8(&field);
	if (size == 2)
		return (int16_t)cursor_u16(&field);
	return size ? (int32_t)cursor_u32(&field) : 0;
}

static void read_memory_operand(struct parser *parser, unsigned mod, unsigned rm)
{
	struct x86_encoding *encoding = parser->encoding;
	bool is_computed = parser->has_segment || parser->has_address_prefix;

	if (parser->has_address_prefix && !encoding->is_64bit) {
		/* 16-bit addressing has no SIB byte, and `mod` is the displacement's size. */
		cursor_bytes(&parser->code, !mod && rm == 6 ? 2 : mod);
		encoding->operand = X86_OPERAND_COMPUTED;
		return;
	}
	if (rm == X86_SP) {
		unsigned sib = cursor_u8(&parser->code);
		is_computed |= extend(parser, sib >> 3, REX_X) != X86_SP; /* SP means no index */
		rm = sib & 7;
	}

	bool has_base = mod || rm != X86_BP;
	size_t displacement_size = mod == 2 || !has_base ? 4 : mod;
	encoding->rm = extend(parser, rm, REX_B);
	encoding->displacement = read_signed(&parser->code, displacement_size);
	encoding->operand = has_base ? X86_OPERAND_BASED : X86_OPERAND_FIXED;
	if (is_computed)
		encoding->operand = X86_OPERAND_COMPUTED;
}

static void read_modrm(struct parser *parser, bool is_always_register)
{
	struct x86_encoding *encoding = parser->encoding;
	unsigned modrm = cursor_u8(&parser->code);

	encoding->reg = extend(parser, modrm >> 3, REX_R);
	if (modrm >> 6 == 3 || is_always_register) {
		encoding->operand = X86_OPERAND_REGISTER;
		encoding->rm = extend(parser, modrm, REX_B);
	} else {
		read_memory_operand(parser, modrm >> 6, modrm & 7);
	}
}

static size_t immediate_size(const struct parser *parser, char layout)
{
	const struct x86_encoding *encoding = parser->encoding;
	size_t up_to_four = MIN(encoding->operand_size, 4);

	switch (layout) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
	case 'e':
		return 2;
	case 'z':
	case 'Z':
		return up_to_four;
	case 'j':
		return encoding->is_64bit ? 4 : up_to_four;
	case 'D':
		return 4;
	case 'v':
		return encoding->operand_size;
	case 'a':
		return (encoding->is_64bit ? 8U : 4U) >> parser->has_address_prefix;
	case 'f':
		return up_to_four + 2;
	case 'T':
		if (encoding->reg % 8 > 1)
			return 0;
		return encoding->opcode % 2 ? up_to_four : 1;
	default:
		return 0;
	}
}

bool x86_encoding_read(struct cursor code, bool is_64bit, struct x86_encoding *encoding)
{
	struct parser parser = {
		.code = cursor_over(code.at, MIN(code.left, (size_t)INSTRUCTION_MAX_BYTES)),
		.encoding = encoding,
	};

	*encoding = (struct x86_encoding){ .is_64bit = is_64bit };
	read_opcode(&parser);
	char layout = layout_of(encoding);
	if (layout == 'm' || (layout >= 'A' && layout <= 'Z'))
		read_modrm(&parser, layout == 'C');
	encoding->immediate = read_signed(&parser.code, immediate_size(&parser, layout));
	if (layout == 'e')
		cursor_u8(&parser.code); /* the nesting level */

	if (layout == '-' || parser.code.failed)
		return false;
	encoding->size = (uint8_t)(parser.code.at - code.at);
	return true;
}
