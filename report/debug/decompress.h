// SPDX-License-Identifier: GPL-3.0-or-later
/* Decompresses ELF sections, the large ones in parallel. */
#pragma once

#include "libimage/elf/file.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZLIB,
	COMPRESSION_ZSTD,
};

struct compressed_section {
	enum compression compression;
	struct elf_extent extent; /* without the compression header */
	uint64_t size;		  /* when decompressed */
};

/* Reads how a section is stored, and checks that the file holds all of it. */
MUST_CHECK struct error *decompress_examine(const struct elf_file *file,
					    const struct elf_section *section,
					    struct compressed_section *compressed);

struct decompress_job {
	enum compression compression;
	struct cursor from;
	uint8_t *to;
	size_t size;
};

/* Fails unless each job gives exactly its size. Put the largest first. */
MUST_CHECK struct error *decompress_all(const struct decompress_job *jobs, size_t count);
