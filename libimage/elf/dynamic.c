// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/dynamic.h"

enum {
	MAX_DYNAMIC_ENTRIES = 4096
};

struct error *elf_dynamic_read(const struct elf_file *file, struct elf_dynamic *dynamic)
{
	const GElf_Phdr *segment = elf_file_segment_of_type(file, PT_DYNAMIC);
	if (!segment)
		return NULL;

	/* The dynamic linker goes by the address, so the file offset need not be right. */
	struct elf_extent extent = elf_file_extent_at(file, (struct elf_vaddr){ segment->p_vaddr });
	extent.size = MIN(extent.size, 2 * elf_file_word_size(file) * MAX_DYNAMIC_ENTRIES);
	/* The extent runs to the end of the PT_LOAD segment, which a truncated file may lack. */
	if (extent.offset.value < file->size)
		extent.size = MIN(extent.size, file->size - extent.offset.value);
	AUTO_BUFFER struct buffer content = { 0 };
	TRY(elf_file_load(file, extent, &content));

	struct cursor in = cursor_over(content.bytes.items, content.bytes.count);
	for (uint64_t tag; (tag = elf_file_word(file, &in)) != DT_NULL;) {
		uint64_t value = elf_file_word(file, &in);
		if (tag < DT_NUM)
			dynamic->values[tag] = value;
		else if (tag == DT_GNU_HASH)
			dynamic->gnu_hash = value;
		dynamic->defines_versions |= tag == DT_VERDEF;
		dynamic->needs_libraries |= tag == DT_NEEDED;
	}
	return NULL;
}
