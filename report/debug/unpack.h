// SPDX-License-Identifier: GPL-3.0-or-later
/* Decompresses ELF sections, the large ones side by side. */
#pragma once

#include "libimage/elf/file.h"

enum packing {
	PACKING_NONE,
	PACKING_ZLIB,
	PACKING_ZSTD,
};

struct packed_section {
	enum packing packing;
	struct elf_extent extent; /* without the header of the compression */
	uint64_t size;		  /* when unpacked */
};

/* Reads how a section is stored, and checks that the file holds all of it. */
MUST_CHECK struct error *unpack_examine(const struct elf_file *file,
					const struct elf_section *section,
					struct packed_section *packed);

struct unpack_job {
	enum packing packing;
	struct cursor from;
	uint8_t *to;
	size_t size;
};

/* Fails unless each job gives exactly its size. Put the largest first. */
MUST_CHECK struct error *unpack_all(const struct unpack_job *jobs, size_t count);
