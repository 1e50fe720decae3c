// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds how far above the stack pointer the frame pointer is at an instruction. A snapshot of a
 * sleeping thread has only the stack pointer, and this recovers the other register.
 *
 * It is a data-flow analysis of the whole function, with the parts that the compiler split off. One
 * path would not do, because another path to the same instruction may pass an alloca(). A function
 * that moves its stack pointer by a variable amount anywhere gets no answer.
 *
 * The code is untrusted. Time and memory are linear in its size, up to FP_DISTANCE_MAX_CODE_BYTES.
 */
#pragma once

#include "libbase/error.h"
#include "libstack/derive/code_reader.h"
#include "libstack/derive/query.h"

enum {
	FP_DISTANCE_MAX_CODE_BYTES = 262144,
	FP_DISTANCE_MAX_ALIGNMENT = 256,
};

/* The frame pointer minus the stack pointer is from `min` to `min + slack`, in whole words. */
struct fp_distance {
	bool is_known;
	uint16_t slack; /* 0 unless the function aligns its stack pointer */
	uint32_t min;
};

struct fp_query {
	struct elf_vaddr address; /* of an instruction; with `is_caller`, the last byte of a call */
	bool is_caller;
	struct code_range function;

	/* It has no CFI, so it may come from a compiler whose callees remove their arguments. */
	bool has_unknown_abi;

	/*
	 * Finds the function that holds the target of a jump, if the code there runs in a frame
	 * that is already set up. Its context is that of the code source.
	 */
	bool (*find_part)(const void *context, struct elf_vaddr target, struct code_range *part);
};

/* `callees` may be NULL. It fails only for lack of memory. */
MUST_CHECK struct error *fp_distance_find(struct code_source source, struct callee_cache *callees,
					  const struct fp_query *query,
					  struct fp_distance *distance);
