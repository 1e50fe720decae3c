// SPDX-License-Identifier: GPL-3.0-or-later
#include <elf.h>

#include "libimage/machines/machine.h"

#define A64_BTI_C 0xd503245fU
#define A64_AUTIA1716 0xd503219fU
#define A64_BR_X17 0xd61f0220U

/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; br x17 */
static size_t decode_stub(const struct stub_code *code, struct elf_vaddr *slot)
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

/* bl, or adr */
static bool decode_call(const struct stub_code *code, struct elf_vaddr *target)
{
	struct cursor bytes = code->bytes;
	uint32_t word = cursor_u32(&bytes);
	bool is_bl = (word & 0xfc000000) == 0x94000000;
	uint64_t distance =
		is_bl ? (word & 0x3ffffff) << 2 : (word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3);
	uint64_t sign = UINT64_C(1) << (is_bl ? 27 : 20);

	target->value = code->address.value + ((distance ^ sign) - sign);
	return code->address.value % 4 == 0 && (is_bl || (word & 0x9f000000) == 0x10000000);
}

const struct elf_machine elf_machine_aarch64 = {
	.number = EM_AARCH64,
	.irelative_type = R_AARCH64_IRELATIVE,
	.stub_alignment = 4,
	.decode_stub = decode_stub,
	.decode_call = decode_call,
};
