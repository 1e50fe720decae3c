// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/platform/relocations.h"

#include <elf.h>
#include <endian.h>
#include <string.h>

enum formula {
	ABSOLUTE,
	PC_RELATIVE,
	PAGE_RELATIVE, /* the distance between 4 KiB pages, in the two fields of an ADRP */
	PAGE_OFFSET,
};

static const struct relocation_type {
	uint16_t machine;
	uint32_t type;
	enum formula formula;
	uint8_t size;	  /* of the word that holds the field, in bytes */
	uint8_t width;	  /* of the field, in bits */
	uint8_t position; /* its lowest bit */
	uint8_t scale;	  /* how many low bits of the value are left out */
} types[] = {
	{ EM_X86_64, R_X86_64_NONE, ABSOLUTE, 0, 0, 0, 0 },
	{ EM_X86_64, R_X86_64_64, ABSOLUTE, 8, 64, 0, 0 },
	{ EM_X86_64, R_X86_64_32, ABSOLUTE, 4, 32, 0, 0 },
	{ EM_X86_64, R_X86_64_32S, ABSOLUTE, 4, 32, 0, 0 },
	{ EM_X86_64, R_X86_64_PC32, PC_RELATIVE, 4, 32, 0, 0 },
	{ EM_X86_64, R_X86_64_PLT32, PC_RELATIVE, 4, 32, 0, 0 },
	{ EM_X86_64, R_X86_64_PC64, PC_RELATIVE, 8, 64, 0, 0 },

	{ EM_AARCH64, R_AARCH64_NONE, ABSOLUTE, 0, 0, 0, 0 },
	{ EM_AARCH64, R_AARCH64_ABS64, ABSOLUTE, 8, 64, 0, 0 },
	{ EM_AARCH64, R_AARCH64_ABS32, ABSOLUTE, 4, 32, 0, 0 },
	{ EM_AARCH64, R_AARCH64_PREL64, PC_RELATIVE, 8, 64, 0, 0 },
	{ EM_AARCH64, R_AARCH64_PREL32, PC_RELATIVE, 4, 32, 0, 0 },
	{ EM_AARCH64, R_AARCH64_CALL26, PC_RELATIVE, 4, 26, 0, 2 },
	{ EM_AARCH64, R_AARCH64_JUMP26, PC_RELATIVE, 4, 26, 0, 2 },
	{ EM_AARCH64, R_AARCH64_CONDBR19, PC_RELATIVE, 4, 19, 5, 2 },
	{ EM_AARCH64, R_AARCH64_TSTBR14, PC_RELATIVE, 4, 14, 5, 2 },
	{ EM_AARCH64, R_AARCH64_ADR_PREL_PG_HI21, PAGE_RELATIVE, 4, 21, 0, 12 },
	{ EM_AARCH64, R_AARCH64_ADD_ABS_LO12_NC, PAGE_OFFSET, 4, 12, 10, 0 },
	{ EM_AARCH64, R_AARCH64_LDST8_ABS_LO12_NC, PAGE_OFFSET, 4, 12, 10, 0 },
	{ EM_AARCH64, R_AARCH64_LDST16_ABS_LO12_NC, PAGE_OFFSET, 4, 12, 10, 1 },
	{ EM_AARCH64, R_AARCH64_LDST32_ABS_LO12_NC, PAGE_OFFSET, 4, 12, 10, 2 },
	{ EM_AARCH64, R_AARCH64_LDST64_ABS_LO12_NC, PAGE_OFFSET, 4, 12, 10, 3 },
	{ EM_AARCH64, R_AARCH64_LDST128_ABS_LO12_NC, PAGE_OFFSET, 4, 12, 10, 4 },
};

#define PAGE_OFFSET_MASK UINT64_C(0xfff)

static const struct relocation_type *find_type(struct relocation relocation)
{
	for (size_t i = 0; i < ARRAY_COUNT(types); i++)
		if (types[i].type == relocation.type && types[i].machine == relocation.machine)
			return &types[i];
	return NULL;
}

static uint64_t compute(enum formula formula, struct relocation relocation)
{
	switch (formula) {
	case PC_RELATIVE:
		return relocation.target - relocation.place.value;
	case PAGE_RELATIVE:
		return (relocation.target & ~PAGE_OFFSET_MASK) -
		       (relocation.place.value & ~PAGE_OFFSET_MASK);
	case PAGE_OFFSET:
		return relocation.target & PAGE_OFFSET_MASK;
	default:
		return relocation.target;
	}
}

static uint64_t with_field(uint64_t word, uint64_t value, unsigned width, unsigned position)
{
	uint64_t mask = (UINT64_MAX >> (64 - width)) << position;
	return (word & ~mask) | ((value << position) & mask);
}

bool relocation_apply(struct relocation relocation, uint8_t *bytes, size_t room)
{
	const struct relocation_type *type = find_type(relocation);
	if (!type || type->size > room)
		return false;
	if (!type->size)
		return true;

	int64_t value = (int64_t)compute(type->formula, relocation) >> type->scale;
	int64_t excess = value >> (type->width - 1);
	if ((type->formula == PC_RELATIVE || type->formula == PAGE_RELATIVE) && excess != 0 &&
	    excess != -1)
		return false;

	uint64_t word = 0;
	memcpy(&word, bytes, type->size);
	word = le64toh(word);
	if (type->formula == PAGE_RELATIVE)
		word = with_field(with_field(word, (uint64_t)value, 2, 29), (uint64_t)value >> 2,
				  19, 5);
	else
		word = with_field(word, (uint64_t)value, type->width, type->position);
	word = htole64(word);
	memcpy(bytes, &word, type->size);
	return true;
}
