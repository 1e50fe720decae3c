// SPDX-License-Identifier: GPL-3.0-or-later
#include <elf.h>

#include "libimage/machines/machine.h"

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

/* The size of the instructions up to the jump's end, or 0 if there is no stub. */
static size_t decode_instructions(const struct stub_code *code, bool is_64bit,
				  struct elf_vaddr *slot)
{
	struct cursor bytes = code->bytes;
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

/* Entries have 8 or 16 bytes. sh_entsize does not tell which: it is often 0, and 4 on i386. */
static size_t decode_stub(const struct stub_code *code, bool is_64bit, struct elf_vaddr *slot)
{
	size_t size = decode_instructions(code, is_64bit, slot);
	if (!size)
		return 0;

	struct stub_code rest = *code;
	struct elf_vaddr other;
	stub_code_advance(&rest, 8);
	return MIN(size <= 8 && decode_instructions(&rest, is_64bit, &other) ? 8U : 16U,
		   code->bytes.left);
}

static size_t decode_stub_64(const struct stub_code *code, struct elf_vaddr *slot)
{
	return decode_stub(code, true, slot);
}

static size_t decode_stub_32(const struct stub_code *code, struct elf_vaddr *slot)
{
	return decode_stub(code, false, slot);
}

static bool decode_jump(const struct stub_code *code, struct elf_vaddr *target)
{
	struct cursor bytes = code->bytes;
	uint64_t distance;
	skip_endbr(&bytes);
	if (accept(&bytes, X86_JMP))
		distance = displacement(&bytes);
	else if (accept(&bytes, X86_JMP_SHORT))
		distance = (uint64_t)(int8_t)cursor_u8(&bytes);
	else
		return false;
	target->value = code->address.value + (code->bytes.left - bytes.left) + distance;
	return !bytes.failed;
}

/*
 * What %ebx holds in position-independent i386 code. That is .got.plt, except with mold, whose
 * first PLT entry gives it away by taking the address of slot 1 of .got.plt.
 */
static struct elf_vaddr find_got_base(struct cursor head, struct elf_vaddr got_plt)
{
	skip_endbr(&head);
	if (accept(&head, X86_PUSH_ECX) && accept(&head, X86_LEA_EBX_TO_ECX))
		got_plt.value += 4 - displacement(&head);
	return got_plt;
}

/* call rel32, or lea rel32(%rip) after its REX prefix */
static bool decode_call(const struct stub_code *code, struct elf_vaddr *target)
{
	struct cursor bytes = code->bytes;
	uint8_t opcode = cursor_u8(&bytes);
	if (opcode != 0xe8 && (opcode != 0x8d || (cursor_u8(&bytes) & 0xc7) != 0x05))
		return false;

	uint64_t distance = displacement(&bytes);
	target->value = code->address.value + (code->bytes.left - bytes.left) + distance;
	return !bytes.failed;
}

const struct elf_machine elf_machine_x86_64 = {
	.number = EM_X86_64,
	.irelative_type = R_X86_64_IRELATIVE,
	.stub_alignment = 8,
	.decode_stub = decode_stub_64,
	.decode_jump = decode_jump,
	.decode_call = decode_call,
};

const struct elf_machine elf_machine_i386 = {
	.number = EM_386,
	.irelative_type = R_386_IRELATIVE,
	.has_addend_in_slot = true,
	.stub_alignment = 8,
	.decode_stub = decode_stub_32,
	.decode_jump = decode_jump,
	.decode_call = decode_call,
	.find_got_base = find_got_base,
};
