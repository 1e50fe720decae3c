// SPDX-License-Identifier: GPL-3.0-or-later
/* Flattens what was parsed into the layout of block.h. */
#pragma once

#include "libimage/block.h"
#include "libimage/elf/names.h"
#include "libimage/runtimes/symbol_collector.h"

/* All zeroes is empty. */
struct block_content {
	struct block_header header; /* its strings, cause and parts are filled in when writing */
	const char *debug_link;
	VECTOR(struct image_segment) segments;
	VECTOR(const char *) section_names;
	struct elf_names names;
	struct symbol_collector runtime_symbols;
	struct buffer unwind_table;
};

void block_content_deinit(struct block_content *content);

/* Replaces the content of `block`. One beyond BLOCK_MAX_BYTES counts as a lack of memory. */
MUST_CHECK struct error *block_write(const struct block_content *content, struct buffer *block);
