// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A copy of a file's segments, with the pointers in them as a loader would set them if it did not
 * move the file. A runtime's tables are linked by such pointers, and not by sections.
 */
#pragma once

#include "libimage/elf/file.h"

struct loaded_segment {
	struct elf_vaddr address;
	uint32_t flags; /* PF_... */
	struct buffer content;
};

/* All zeroes is an empty one. */
struct loaded_file {
	uint16_t machine; /* e_machine */
	uint8_t word_size;
	VECTOR(struct loaded_segment) segments;
};

/* Call loaded_file_deinit() even after a failure. */
MUST_CHECK struct error *loaded_file_read(struct loaded_file *loaded, const struct elf_file *file);
void loaded_file_deinit(struct loaded_file *loaded);

/* The bytes from `address` to the end of its segment. The cursor has failed if there is none. */
struct cursor loaded_file_at(const struct loaded_file *loaded, struct elf_vaddr address);

static inline uint64_t loaded_file_word(const struct loaded_file *loaded, struct cursor *in)
{
	return loaded->word_size == sizeof(uint64_t) ? cursor_u64(in) : cursor_u32(in);
}
