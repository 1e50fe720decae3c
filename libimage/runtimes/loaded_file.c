// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/runtimes/loaded_file.h"

#include "libimage/elf/dynamic.h"

enum {
	MAX_SEGMENTS = 32 /* they are searched one by one */
};

void loaded_file_deinit(struct loaded_file *loaded)
{
	FOR_EACH(segment, &loaded->segments)
		buffer_deinit(&segment->content);
	vector_deinit(&loaded->segments);
}

static uint8_t *find_bytes(const struct loaded_file *loaded, struct elf_vaddr address, size_t *size)
{
	FOR_EACH(segment, &loaded->segments) {
		uint64_t offset = address.value - segment->address.value;
		if (offset < segment->content.bytes.count) {
			*size = segment->content.bytes.count - (size_t)offset;
			return segment->content.bytes.items + offset;
		}
	}
	*size = 0;
	return NULL;
}

struct cursor loaded_file_at(const struct loaded_file *loaded, struct elf_vaddr address)
{
	size_t size;
	const uint8_t *bytes = find_bytes(loaded, address, &size);
	return (struct cursor){ .at = bytes, .left = size, .failed = !bytes };
}

/*
 * On 64-bit CPUs, a position-independent file has each pointer's value in a relocation, and lld
 * leaves the pointer itself 0. A relocation that has no symbol is relative to the load address.
 */
static void relocate(struct loaded_file *loaded, const struct elf_dynamic *dynamic)
{
	struct cursor rest = loaded_file_at(loaded, (struct elf_vaddr){ dynamic->values[DT_RELA] });

	for (struct cursor in = cursor_slice(&rest, dynamic->values[DT_RELASZ]);
	     in.left >= sizeof(Elf64_Rela);) {
		struct elf_vaddr address = { cursor_u64(&in) };
		uint64_t info = cursor_u64(&in);
		uint64_t addend = htole64(cursor_u64(&in));
		size_t size;
		uint8_t *pointer = find_bytes(loaded, address, &size);
		if (info && !ELF64_R_SYM(info) && size >= sizeof(addend))
			memcpy(pointer, &addend, sizeof(addend));
	}
}

struct error *loaded_file_read(struct loaded_file *loaded, const struct elf_file *file)
{
	uint64_t total = 0;

	*loaded = (struct loaded_file){ .machine = file->header.e_machine,
					.word_size = (uint8_t)elf_file_word_size(file) };
	FOR_EACH(header, &file->segments) {
		if (header->p_type != PT_LOAD || !header->p_filesz)
			continue;

		/* Segments may overlap in the file, but only by their alignment. */
		if (loaded->segments.count == MAX_SEGMENTS || total > file->size)
			return error_new("it has too many segments");
		TRY(vector_push(&loaded->segments,
				(struct loaded_segment){ .address = { header->p_vaddr },
							 .flags = header->p_flags }));
		TRY(elf_file_load(file,
				  (struct elf_extent){ { header->p_offset }, header->p_filesz },
				  &loaded->segments.items[loaded->segments.count - 1].content));
		total += header->p_filesz;
	}

	struct elf_dynamic dynamic = { 0 };
	TRY(elf_dynamic_read(file, &dynamic));
	if (loaded->word_size == sizeof(uint64_t))
		relocate(loaded, &dynamic);
	return NULL;
}
