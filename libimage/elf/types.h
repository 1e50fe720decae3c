// SPDX-License-Identifier: GPL-3.0-or-later
/* The plain values that describe an image. */
#pragma once

#include "libbase/address.h"

enum {
	BUILD_ID_MAX_BYTES = 32
};

struct build_id {
	uint8_t bytes[BUILD_ID_MAX_BYTES]; /* zero after `size` */
	uint64_t size;			   /* 0 if there is none */
};

/* Identifies a file's content. It has no implicit padding, so it can be a table's key. */
struct image_identity {
	struct build_id build_id;
	uint64_t size;
	uint64_t content_hash; /* only where there is no build id: see elf_file_identify() */
	uint32_t symbols_hash; /* only where there is one, and then never 0 */
	uint32_t padding;
};

/* A PT_LOAD segment. */
struct image_segment {
	struct file_offset offset;
	struct elf_vaddr address;
	uint64_t size; /* in the file */
	uint32_t flags;
};

enum {
	FOLDED_MAX_NAMES = 64
};

/* Distinct functions that were folded into one piece of code. All zeroes for ordinary code. */
struct folded_names {
	const char *const *items;
	uint32_t count;
	uint32_t total; /* with those beyond FOLDED_MAX_NAMES, and those whose symbols are gone */
};

struct image_function {
	const char *name; /* lasts as long as the image; NULL if only unwind data gives the range */
	struct elf_vaddr start;
	uint64_t size;
	struct folded_names folded;
};
