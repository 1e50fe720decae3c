// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * An image's block holds all that the parser extracted from its file: a header, then arrays that
 * refer to each other by offsets. The parser reads hostile files and may have been compromised by
 * one, so every offset is validated once, and the block is then used in place.
 *
 * The parser and the collector come from one build, so the layout may change freely. A block is
 * immutable, and its reference count is atomic.
 */
#pragma once

#include "libbase/cursor.h"
#include "libimage/elf/types.h"
#include "libimage/runtimes/runtime_symbol.h"
#include "libimage/unwind/unwind_table.h"
#include "libsession/cause.h"

#define BLOCK_MAX_BYTES (1024 * MIB)
#define BLOCK_ALIGNMENT sizeof(uint64_t)

enum block_part {
	IMAGE_PART_SEGMENTS,	    /* struct image_segment; none if the file is not loadable */
	IMAGE_PART_SECTION_NAMES,   /* uint32_t, each a string */
	IMAGE_PART_FUNCTIONS,	    /* struct block_function, sorted by start */
	IMAGE_PART_FOLDED_GROUPS,   /* struct block_folded_group */
	IMAGE_PART_FOLDED_NAMES,    /* uint32_t, each a string */
	IMAGE_PART_RUNTIME_SYMBOLS, /* struct runtime_symbol */
	IMAGE_PART_UNWIND_TABLE,    /* see unwind_table.h */
	IMAGE_PART_STRINGS,	    /* a string is an offset into this part, or 0 for none */
	IMAGE_PARTS,
};

enum block_flag {
	BLOCK_HAS_INTERPRETER = 1 << 0,
	BLOCK_NEEDS_LIBRARIES = 1 << 1,
};

struct block_header {
	struct image_identity identity;
	struct elf_vaddr entry;
	struct elf_vaddr kernel_text; /* the value of `_text`, if that was asked for */
	uint32_t machine;
	uint32_t flags;	     /* enum block_flag */
	uint32_t debug_link; /* a string: the file name in .gnu_debuglink */
	uint32_t cause;	     /* enum cause_code: why names are missing */
	uint32_t detail;     /* a string that goes with the cause */
	uint32_t ada_units;  /* a string, as in struct profile_image */
	struct block_extent {
		uint32_t offset;
		uint32_t size;
	} parts[IMAGE_PARTS];
};

/* Ranges may nest, and the innermost one wins. Positions count from 1, and 0 means none. */
struct block_function {
	struct elf_vaddr start;
	uint32_t size;
	uint32_t name;	 /* a string */
	uint32_t outer;	 /* the position of the innermost earlier function that holds `start` */
	uint32_t folded; /* the position of its folded group */
};

/* As struct folded_names. */
struct block_folded_group {
	uint32_t first; /* an index into IMAGE_PART_FOLDED_NAMES */
	uint32_t count;
	uint32_t total;
};

struct block;

/* Validates `bytes`, which come from malloc(). Takes ownership of them, even on failure. */
MUST_CHECK struct error *block_create(void *bytes, size_t size, struct block **block);

/* block_unref() accepts NULL. */
struct block *block_ref(struct block *block);
void block_unref(struct block *block);
bool block_is_shared(const struct block *block);

const struct block_header *block_header(const struct block *block);
const struct image_segment *block_segments(const struct block *block, size_t *count);
const struct unwind_table *block_unwind_table(const struct block *block);
struct runtime_symbols block_runtime_symbols(const struct block *block);
bool block_has_section(const struct block *block, const char *name);
struct cause block_cause(const struct block *block);

/* A file name without a directory, or NULL. */
const char *block_debug_link(const struct block *block);

/* NULL if the image has no Ada. */
const char *block_ada_units(const struct block *block);

/* All zeroes if no function holds `address`. */
struct image_function block_find_function(const struct block *block, struct elf_vaddr address);

size_t block_bytes(const struct block *block);
