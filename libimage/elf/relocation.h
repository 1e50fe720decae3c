// SPDX-License-Identifier: GPL-3.0-or-later
/* The entries of SHT_REL and SHT_RELA sections, in files of either word size. */
#pragma once

#include "libimage/elf/file.h"

struct relocation {
	struct elf_vaddr slot;
	uint64_t type;
	uint64_t symbol;
	uint64_t addend; /* 0 in an SHT_REL section */
};

static inline size_t relocation_size(const struct elf_file *file, const GElf_Shdr *section)
{
	return elf_file_word_size(file) * (section->sh_type == SHT_RELA ? 3 : 2);
}

/* `entry` covers one entry, and no more. */
static inline struct relocation relocation_decode(const struct elf_file *file, struct cursor entry)
{
	unsigned type_bits = elf_file_word_size(file) == 8 ? 32 : 8;
	struct relocation relocation = { .slot = { elf_file_word(file, &entry) } };
	uint64_t info = elf_file_word(file, &entry);

	relocation.symbol = info >> type_bits;
	relocation.type = info - (relocation.symbol << type_bits);
	relocation.addend = entry.left ? elf_file_word(file, &entry) : 0;
	return relocation;
}
