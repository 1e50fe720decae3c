// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds a frame by executing onwards to a return, which needs no knowledge of the function. */
#pragma once

#include "libstack/derive/frame.h"
#include "libstack/derive/search.h"

enum {
	ANALYSIS_MAX_INSTRUCTIONS = 32768, /* for one address, in all its searches */
};

/* What the searches for one address share. */
struct analysis {
	const struct cpu *cpu;
	size_t budget; /* of instructions */
	unsigned callee_depth;
	struct callee_cache *callees; /* may be NULL */
	struct code_reader reader;
};

void analysis_init(struct analysis *analysis, struct code_source source,
		   struct callee_cache *callees);

/* Begins a search that inspects the callees on its way. */
void analysis_start_search(struct analysis *analysis, struct search *search, struct elf_vaddr start,
			   struct code_range function);

struct callee analysis_inspect_callee(struct analysis *analysis, struct elf_vaddr address);

enum return_outcome {
	RETURN_FOUND,
	RETURN_NONE,	 /* every path loops or ends in a trap or in a call that does not return */
	RETURN_UNKNOWN,	 /* none was found, but some path could not be followed */
	RETURN_CONFLICT, /* the cheapest returns disagree, or give an impossible frame */
};

struct found_return {
	enum return_outcome outcome;
	enum doubt doubt;
	bool crosses_call; /* on the way to the return */
	bool has_calls;	   /* on any path that was followed */
	bool is_tail_call; /* only a jump out of the image was found */
	uint16_t popped_arguments;
	struct derived_frame frame;
};

/* Finds the frame at `start`, before its instruction executes. */
void returns_find(struct analysis *analysis, struct elf_vaddr start, struct code_range function,
		  struct found_return *found);
