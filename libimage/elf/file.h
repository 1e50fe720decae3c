// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Access to an untrusted little-endian ELF file, 32-bit or 64-bit. The file is read, never mapped,
 * and every size in it is checked before use.
 */
#pragma once

#include <gelf.h>

#include "libbase/buffer.h"
#include "libbase/cursor.h"
#include "libimage/elf/types.h"

/* The most that is ever held of one section, before or after decompression. */
#define ELF_SECTION_MAX_BYTES (512 * MIB)

/*
 * Where the bytes are: in `memory`, or else behind `fd`. It owns both. With both, the memory is a
 * part of that file, and has its times.
 */
struct elf_source {
	int fd;
	struct buffer memory;
};

void elf_source_deinit(struct elf_source *source);

struct elf_section {
	GElf_Shdr header;
	Elf_Scn *handle;
	const char *name;
};

/* An open view of a source, which must outlive it. All zeroes is a closed file. */
struct elf_file {
	const struct elf_source *source;
	uint64_t size;
	uint64_t modified; /* nanoseconds since 1970 */
	Elf *elf;
	GElf_Ehdr header;
	VECTOR(GElf_Phdr) segments;
	VECTOR(struct elf_section) sections; /* by index; empty until elf_file_read_sections() */
	bool has_synthetic_sections;	     /* see synthetic_sections.h */
};

/* Reads the file header and the program headers. After a failure too, the file may be closed. */
MUST_CHECK struct error *elf_file_open(struct elf_file *file, const struct elf_source *source);
void elf_file_close(struct elf_file *file);

#define AUTO_ELF_FILE CLEANUP(elf_file_close)

/* A damaged section table counts as none. Does nothing the second time. */
MUST_CHECK struct error *elf_file_read_sections(struct elf_file *file);

static inline size_t elf_file_word_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static inline uint64_t elf_file_word(const struct elf_file *file, struct cursor *cursor)
{
	return elf_file_word_size(file) == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

static inline size_t elf_file_symbol_size(const struct elf_file *file)
{
	return elf_file_word_size(file) == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

/* These return the first match, or NULL. SHT_NOBITS sections never match. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type);
const struct elf_section *elf_file_section_at(const struct elf_file *file, uint64_t index);
const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type);

/* The header of the section that defines a symbol, or NULL. In debug files it is SHT_NOBITS. */
const GElf_Shdr *elf_file_symbol_section(const struct elf_file *file, const GElf_Sym *symbol);

/* Also finds ".debug_X" as ".zdebug_X", its older compressed form. */
const struct elf_section *elf_file_debug_section(const struct elf_file *file, const char *name);

/* A run of the file's bytes. */
struct elf_extent {
	struct file_offset offset;
	uint64_t size;
};

static inline struct elf_extent elf_section_extent(const struct elf_section *section)
{
	return (struct elf_extent){ { section->header.sh_offset }, section->header.sh_size };
}

/* The bytes from `address` to the end of its segment; none if the file does not hold it. */
struct elf_extent elf_file_extent_at(const struct elf_file *file, struct elf_vaddr address);

bool elf_file_holds(const struct elf_file *file, struct elf_extent extent);
bool elf_file_is_code(const struct elf_file *file, struct elf_vaddr start, uint64_t size);

/* Fails unless all the bytes are there. */
MUST_CHECK bool elf_file_read(const struct elf_file *file, struct file_offset offset, void *bytes,
			      size_t size);

/* These replace the content of `out`. A compressed section is decompressed. */
MUST_CHECK struct error *elf_file_load(const struct elf_file *file, struct elf_extent extent,
				       struct buffer *out);
MUST_CHECK struct error *elf_file_load_section(const struct elf_file *file,
					       const struct elf_section *section,
					       struct buffer *out);

/*
 * A sliding window, to read an extent of any size in little memory. Initialize `file` and `extent`.
 */
struct elf_window {
	const struct elf_file *file;
	struct elf_extent extent;
	uint64_t held_from;
	struct buffer held;
};

#define ELF_WINDOW_BYTES (32 * KIB)

void elf_window_deinit(struct elf_window *window);

#define AUTO_ELF_WINDOW CLEANUP(elf_window_deinit)

/*
 * Gives the `size` bytes at `position` in the extent, or as many as it has. They last until the
 * next call.
 */
MUST_CHECK struct error *elf_window_view(struct elf_window *window, uint64_t position, size_t size,
					 struct cursor *view);
