// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns an ELF file into blocks. It opens nothing. A fault in the file becomes the block's cause,
 * so these functions fail only for lack of memory.
 */
#pragma once

#include "libimage/helper/block_writer.h"
#include "libimage/protocol.h"

struct parse {
	const struct elf_source *source; /* one in memory is taken for a vDSO */
	uint32_t flags;			 /* enum parse_flag */

	/* Private, and all zeroes at first. */
	struct elf_file file;
	struct buffer debug_link;
	struct block_content content;
};

void parse_deinit(struct parse *parse);

/* Makes a block without functions or an unwind table. */
MUST_CHECK struct error *parse_headers(struct parse *parse, struct buffer *block);

/* After parse_headers() has found segments: makes the complete block. */
MUST_CHECK struct error *parse_contents(struct parse *parse, const struct descriptors *debug_files,
					struct buffer *block);
