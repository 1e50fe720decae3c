// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Follows the control flow from an address, and executes each path symbolically. A block is
 * executed once, by the first path to reach it, since compiled code has the same frame on every
 * path.
 *
 * What follows a call that does not return is unrelated code. So paths are taken in the order of
 * their cost: first those with no call, then those with ever more calls that are known to return,
 * and last those that need an assumption.
 */
#pragma once

#include "libstack/derive/callee_cache.h"
#include "libstack/derive/code_reader.h"
#include "libstack/derive/query.h"
#include "libstack/derive/symbolic.h"

enum {
	SEARCH_MAX_PENDING = 96,
	SEARCH_MAX_BLOCKS = 1024,
	SEARCH_BUCKETS = 2 * SEARCH_MAX_BLOCKS,
};

/* How much a path, or a result, takes for granted. */
enum doubt {
	DOUBT_NONE,
	DOUBT_IN_FUNCTION, /* a call may not return, but what follows is of the same function */
	DOUBT_IMPORT,	   /* or it passed a call of CALLEE_IMPORTED, which nearly always returns */
	DOUBT_SERIOUS,	   /* it may have strayed into another function */
};

struct path {
	struct elf_vaddr address;
	uint32_t cost;
	enum doubt doubt;
	bool has_system_call;

	/* Stack pointers at calls, which are unknown until there is such a call. */
	struct value highest_call; /* of more than a leaf */
	struct value opaque_call;  /* the last one of code that could not be followed */

	/* The call that a pending path is about to return from; else FLOW_NEXT. */
	enum control_flow call_flow;
	struct elf_vaddr call_target;

	struct symbolic_state state;
};

struct search_options {
	struct code_reader *reader;
	size_t *budget;		    /* of instructions; searches may share it */
	size_t max_instructions;    /* in this search alone */
	struct code_range function; /* empty if it is not known */

	struct callee (*inspect_callee)(void *context, struct elf_vaddr target);
	void *context;
};

struct search {
	/* After search_next(): an instruction, and the path that is about to execute it. */
	struct path path;
	struct instruction instruction;

	bool is_incomplete; /* some path could not be followed */

	/* The rest is private. */
	struct search_options options;
	bool is_running;
	uint32_t max_cost;
	size_t pending_count;
	size_t block_count;
	uint16_t buckets[SEARCH_BUCKETS]; /* positions in `blocks`, counted from 1 */
	struct visited_block {
		struct elf_vaddr address;
		struct value stack_pointer;
		enum doubt doubt;
	} blocks[SEARCH_MAX_BLOCKS];
	struct path pending[SEARCH_MAX_PENDING];
};

void search_init(struct search *search, const struct search_options *options,
		 struct elf_vaddr start);

/* Moves to the next instruction of this or another path. Fails when none is left. */
MUST_CHECK bool search_next(struct search *search);

/* Takes no path from now on that costs more than the present one. */
void search_limit_cost(struct search *search);

/* Assumes that the present instruction may also go on at `target`. */
void search_assume_jump(struct search *search, struct elf_vaddr target);

/* Whether two paths to one instruction show that its stack pointer is not fixed. */
bool search_stack_pointers_conflict(struct value a, struct value b);
