// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/stubs.h"

#include <elf.h>

#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"
#define X86_ENDBR32 "\xf3\x0f\x1e\xfb"
#define X86_BND "\xf2"
#define X86_MOV_TO_R11D "\x41\xbb"
#define X86_MOV_TO_ECX "\xb9"
#define X86_PUSH_ECX "\x51"
#define X86_LEA_EBX_TO_ECX "\x8d\x8b"
#define X86_JMP "\xe9"
#define X86_JMP_SHORT "\xeb"
#define X86_JMP_INDIRECT "\xff\x25"
#define X86_JMP_VIA_EBX "\xff\xa3"

#define A64_BTI_C 0xd503245fU
#define A64_AUTIA1716 0xd503219fU
#define A64_BR_X17 0xd61f0220U

static bool is_x86(uint16_t machine)
{
	return machine == EM_X86_64 || machine == EM_386;
}

/* Steps over `opcode` if it comes next. */
static bool accept(struct cursor *bytes, const char *opcode)
{
	size_t size = strlen(opcode);
	return bytes->left >= size && memcmp(bytes->at, opcode, size) == 0 &&
	       cursor_bytes(bytes, size);
}

static void skip_endbr(struct cursor *bytes)
{
	if (!accept(bytes, X86_ENDBR64))
		accept(bytes, X86_ENDBR32);
}

static uint64_t displacement(struct cursor *bytes)
{
	return (uint64_t)(int32_t)cursor_u32(bytes);
}

/* The decoders give the size of the instructions up to the jump's end, or 0 if there is no stub. */
static size_t decode_x86(const struct stub_code *code, struct elf_vaddr *slot)
{
	struct cursor bytes = code->bytes;
	bool is_64bit = code->machine == EM_X86_64;
	skip_endbr(&bytes);
	if (accept(&bytes, is_64bit ? X86_MOV_TO_R11D : X86_MOV_TO_ECX))
		cursor_u32(&bytes); /* mold passes the relocation's number in a register */
	accept(&bytes, X86_BND);

	bool via_got = code->got.value && accept(&bytes, X86_JMP_VIA_EBX);
	if (!via_got && !accept(&bytes, X86_JMP_INDIRECT))
		return 0;
	uint64_t operand = displacement(&bytes);
	size_t size = code->bytes.left - bytes.left;
	if (is_64bit)
		slot->value = code->address.value + size + operand;
	else
		slot->value = (uint32_t)(via_got ? code->got.value + operand : operand);
	return bytes.failed ? 0 : size;
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; br x17 */
static size_t decode_aarch64(const struct stub_code *code, struct elf_vaddr *slot)
{
	struct cursor bytes = code->bytes;
	uint64_t here = code->address.value;
	uint32_t adrp = cursor_u32(&bytes);
	if (adrp == A64_BTI_C) {
		adrp = cursor_u32(&bytes);
		here += 4;
	}
	uint32_t ldr = cursor_u32(&bytes);
	cursor_u32(&bytes);
	uint32_t branch = cursor_u32(&bytes);
	if (branch == A64_AUTIA1716)
		branch = cursor_u32(&bytes);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211 ||
	    branch != A64_BR_X17)
		return 0;

	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	uint64_t sign = UINT64_C(1) << 20;
	uint64_t offset = ldr >> 10 & 0xfff;
	slot->value = ((here >> 12) + ((pages ^ sign) - sign)) * 4096 + offset * 8;
	return code->bytes.left - bytes.left;
}

static void advance(struct stub_code *code, size_t size)
{
	cursor_bytes(&code->bytes, size);
	code->address.value += size;
}

/* Entries have 8 or 16 bytes. sh_entsize does not tell which: it is often 0, and 4 on i386. */
static size_t measure_x86(const struct stub_code *code, struct elf_vaddr *slot)
{
	size_t size = decode_x86(code, slot);
	if (!size)
		return 0;

	struct stub_code rest = *code;
	struct elf_vaddr other;
	advance(&rest, 8);
	return MIN(size <= 8 && decode_x86(&rest, &other) ? 8U : 16U, code->bytes.left);
}

bool stub_next(struct stub_code *code, struct stub *stub)
{
	bool x86 = is_x86(code->machine);
	while (code->bytes.left && (x86 || code->machine == EM_AARCH64)) {
		size_t size =
			x86 ? measure_x86(code, &stub->slot) : decode_aarch64(code, &stub->slot);
		if (size) {
			stub->start = code->address;
			stub->size = size;
			advance(code, size);
			return true;
		}
		advance(code, x86 ? 8 : 4);
	}
	return false;
}

bool stub_jump_target(struct stub_code code, struct elf_vaddr *target)
{
	if (!is_x86(code.machine))
		return false;

	struct cursor bytes = code.bytes;
	uint64_t distance;
	skip_endbr(&bytes);
	if (accept(&bytes, X86_JMP))
		distance = displacement(&bytes);
	else if (accept(&bytes, X86_JMP_SHORT))
		distance = (uint64_t)(int8_t)cursor_u8(&bytes);
	else
		return false;
	target->value = code.address.value + (code.bytes.left - bytes.left) + distance;
	return !bytes.failed;
}

/* It is `.got.plt` itself except with mold, whose head takes the address of that table's slot 1. */
struct elf_vaddr stub_got_base(struct cursor head, struct elf_vaddr got_plt)
{
	skip_endbr(&head);
	if (accept(&head, X86_PUSH_ECX) && accept(&head, X86_LEA_EBX_TO_ECX))
		got_plt.value += 4 - displacement(&head);
	return got_plt;
}
