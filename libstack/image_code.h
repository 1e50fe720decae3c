// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What the machine code of a loaded image says about its frames. Each function here reads the file.
 * With `is_caller`, an address is a return address minus 1, as for image_row_build().
 */
#pragma once

#include "libimage/image.h"
#include "libstack/derive/derive.h"
#include "libstack/derive/fp_distance.h"

/* The image's executable segments. The CPU is NULL if the architecture is not supported. */
struct code_source image_code_source(const struct image *image);

/* `name` may be NULL. */
enum function_start image_code_classify_start(const char *name);

/*
 * These two replace the builder's row, or fail and leave it alone. The image's CPU must have a
 * decoder.
 */
bool image_code_derive_row(const struct image *image, struct callee_cache *callees,
			   struct elf_vaddr address, bool is_caller, enum function_start start,
			   union row_builder *builder);
bool image_code_build_signal_row(const struct image *image, struct elf_vaddr address,
				 bool is_caller, union row_builder *builder);

/* `callees` may be NULL. */
MUST_CHECK struct error *image_code_find_fp_distance(const struct image *image,
						     struct callee_cache *callees,
						     struct elf_vaddr address, bool is_caller,
						     struct fp_distance *distance);

/* Whether a few instructions with no jump lead from `start` to the one that holds `address`. */
bool image_code_runs_to(const struct image *image, struct elf_vaddr start,
			struct elf_vaddr address);

/* Whether a call instruction ends at `return_address`. With no code to look at, that is assumed. */
bool image_follows_call(const struct image *image, struct elf_vaddr return_address);
