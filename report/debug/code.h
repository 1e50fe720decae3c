// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The machine code of one image, with the names and lines of any address in it, sampled or not.
 * Addresses are the session's. Errors are clauses that can follow "PATH: ".
 */
#pragma once

#include "libimage/elf/functions.h"
#include "report/debug/linkage.h"
#include "report/debug/runtime_lines.h"
#include "report/debug/spans.h"
#include "report/debug/units.h"

/* Starts as CODE_NONE, and must not move while it is open. */
struct code {
	const struct profile *profile;
	struct binary binary; /* closed for generated code, whose bytes are in the session */
	uint16_t machine;     /* ELF's e_machine */
	uint64_t build_time;  /* an upper bound, in nanoseconds since 1970 */
	bool has_changed;     /* opening failed because another file has taken its place */

	struct functions functions;
	struct functions late_functions; /* of a debug file found since, or a module's targets */
	TABLE(struct elf_vaddr, struct entry_point) entry_points; /* of generated code */
	struct spans folded; /* the sampled code that several functions share */
	struct units *units;
	struct runtime_tables runtime;
	struct linkage_names linkage;
	struct position_list positions;
};

#define CODE_NONE ((struct code){ .binary = BINARY_NONE })

/* Call code_close() even after a failure. */
MUST_CHECK struct error *code_open(struct code *code, const struct profile *profile,
				   image_id image);
void code_close(struct code *code);

static inline bool code_is_generated(const struct code *code)
{
	return !code->binary.file.elf;
}

/*
 * Replaces the content of `out` with the bytes of `range`. For JIT code, they come from `symbol`.
 */
MUST_CHECK struct error *code_load(const struct code *code, symbol_id symbol,
				   struct image_function range, struct buffer *out);

/* The name of the section that holds `address`. */
const char *code_section(const struct code *code, struct elf_vaddr address);

/* Prepares for code_function(). */
MUST_CHECK struct error *code_read_names(struct code *code, image_id image);

/* The function at `address`. Its name is NULL unless that is certain. */
struct image_function code_function(const struct code *code, struct elf_vaddr address);

/* Prepares for code_locate(). Having no debug data is no failure. */
MUST_CHECK struct error *code_read_lines(struct code *code);

/* As lines_resolve(). The chain lasts until the next call, and its strings until closing. */
MUST_CHECK struct error *code_locate(struct code *code, struct elf_vaddr address,
				     struct position_chain *chain);
