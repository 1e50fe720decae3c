// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/derive/search.h"

enum {
	SETUP_INSTRUCTIONS = 32, /* what starting a search takes from the budget */
	CALL_COST = 1,
	ASSUMPTION_COST = 1 << 10,
};

/* Returns the block's bucket, or the empty one where it belongs. The table is never full. */
static uint16_t *find_bucket(struct search *search, struct elf_vaddr address)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);

	for (size_t index = (size_t)(address.value * golden_ratio >> 32);; index++) {
		uint16_t *bucket = &search->buckets[index % SEARCH_BUCKETS];
		if (!*bucket || search->blocks[*bucket - 1].address.value == address.value)
			return bucket;
	}
}

bool search_stack_pointers_conflict(struct value a, struct value b)
{
	int64_t difference;
	if (a.root == ROOT_MOVED_STACK || b.root == ROOT_MOVED_STACK)
		return a.root != b.root;
	return value_subtract(a, b, &difference) && difference;
}

/* Whether a block must be executed again, as when a loop probes the stack page by page. */
static bool needs_second_visit(const struct visited_block *block, const struct path *path)
{
	return block->stack_pointer.root != ROOT_MOVED_STACK && path->doubt <= block->doubt &&
	       search_stack_pointers_conflict(block->stack_pointer,
					      symbolic_stack_pointer(&path->state));
}

/* Returns whether the present path should go on with the block that it has reached. */
static bool enter_block(struct search *search)
{
	struct path *path = &search->path;
	uint16_t *bucket = find_bucket(search, path->address);

	if (*bucket) {
		if (!needs_second_visit(&search->blocks[*bucket - 1], path))
			return false;
		if (symbolic_stack_pointer(&path->state).root != ROOT_MOVED_STACK)
			symbolic_clobber(&path->state,
					 REGISTER_BIT(path->state.cpu->stack_pointer));
	} else if (search->block_count < SEARCH_MAX_BLOCKS) {
		*bucket = (uint16_t)++search->block_count;
	} else {
		search->is_incomplete = true;
		return false;
	}
	search->blocks[*bucket - 1] =
		(struct visited_block){ path->address, symbolic_stack_pointer(&path->state),
					path->doubt };
	return true;
}

static void copy_path(struct path *to, const struct path *from)
{
	memmove(to, from,
		offsetof(struct path, state.slots) + from->state.slot_count * sizeof(struct slot));
}

/*
 * Keeps a copy of the present path, which will go on at `address`. Returns NULL if it is dropped.
 */
static struct path *postpone(struct search *search, struct elf_vaddr address)
{
	uint16_t position = *find_bucket(search, address);
	if (position && !needs_second_visit(&search->blocks[position - 1], &search->path))
		return NULL;
	if (search->pending_count == SEARCH_MAX_PENDING) {
		search->is_incomplete = true;
		return NULL;
	}

	struct path *path = &search->pending[search->pending_count++];
	copy_path(path, &search->path);
	path->address = address;
	return path;
}

void search_init(struct search *search, const struct search_options *options,
		 struct elf_vaddr start)
{
	struct path *path = &search->path;

	*options->budget -= MIN(*options->budget, (size_t)SETUP_INSTRUCTIONS);
	search->options = *options;
	search->is_incomplete = false;
	search->is_running = false;
	search->max_cost = UINT32_MAX;
	search->pending_count = 0;
	search->block_count = 0;
	memset(search->buckets, 0, sizeof(search->buckets));

	memset(path, 0, offsetof(struct path, state));
	path->highest_call = path->opaque_call = value_of_root(ROOT_UNKNOWN);
	symbolic_init(&path->state, options->reader->source.cpu);
	postpone(search, start);
}

void search_limit_cost(struct search *search)
{
	search->max_cost = MIN(search->max_cost, search->path.cost);
}

/* `doubt` applies if the target is not known to be in the same function. */
static void assume(struct search *search, struct elf_vaddr target, enum doubt doubt)
{
	struct path *path = postpone(search, target);
	if (!path)
		return;
	if (code_range_holds(search->options.function, target))
		doubt = DOUBT_IN_FUNCTION;
	path->doubt = MAX(path->doubt, doubt);
	path->cost += ASSUMPTION_COST;
}

void search_assume_jump(struct search *search, struct elf_vaddr target)
{
	assume(search, target, DOUBT_SERIOUS);
}

static bool is_function_end(const struct search *search, struct elf_vaddr address)
{
	struct code_range function = search->options.function;
	return function.size && address.value == function.start.value + function.size;
}

/* Returns whether the path goes on at once. */
static bool execute(struct search *search)
{
	const struct instruction *instruction = &search->instruction;
	struct path *path = &search->path;
	struct path *returning;

	symbolic_execute(&path->state, instruction);
	path->address.value += instruction->size;
	switch (instruction->flow) {
	case FLOW_NEXT:
	case FLOW_PADDING:
		return true;
	case FLOW_SYSTEM_CALL:
		path->has_system_call = true;
		return !is_function_end(search, path->address);
	case FLOW_BRANCH:
		postpone(search, instruction->target);
		return enter_block(search);
	case FLOW_JUMP:
		path->address = instruction->target;
		return enter_block(search);
	case FLOW_CALL:
	case FLOW_INDIRECT_CALL:
	case FLOW_EXTERNAL_CALL:
		returning = is_function_end(search, path->address)
				    ? NULL
				    : postpone(search, path->address);
		if (returning) {
			returning->cost += CALL_COST;
			returning->call_flow = instruction->flow;
			returning->call_target = instruction->target;
		}
		return false;
	default:
		return false;
	}
}

/* Compilers end a block after a call only if they know the callee, which a pointer hides. */
static struct callee inspect_callee(const struct search *search)
{
	const struct path *path = &search->path;

	if (path->call_flow == FLOW_CALL)
		return search->options.inspect_callee(search->options.context, path->call_target);
	return (struct callee){ .kind = path->call_flow == FLOW_INDIRECT_CALL ? CALLEE_RETURNS
									      : CALLEE_MAY_RETURN };
}

static void note_call(struct path *path, enum callee_kind kind)
{
	struct value stack_pointer = symbolic_stack_pointer(&path->state);
	int64_t rise;

	if (kind == CALLEE_MAY_RETURN || kind == CALLEE_IMPORTED || path->call_flow != FLOW_CALL)
		path->opaque_call = stack_pointer;
	if (kind != CALLEE_LEAF &&
	    (!value_is_known(path->highest_call) ||
	     (value_subtract(stack_pointer, path->highest_call, &rise) && rise > 0)))
		path->highest_call = stack_pointer;
}

/* Returns whether the path goes on at once. */
static bool return_from_call(struct search *search)
{
	struct path *path = &search->path;
	struct value *stack_pointer = &path->state.registers[path->state.cpu->stack_pointer];
	struct callee callee = inspect_callee(search);

	if (callee.kind == CALLEE_NEVER_RETURNS)
		return false;
	note_call(path, callee.kind);
	path->call_flow = FLOW_NEXT;
	*stack_pointer = value_add(*stack_pointer, callee.popped_arguments);
	symbolic_clobber(&path->state, callee.clobbered);
	if (callee.kind == CALLEE_RETURNS || callee.kind == CALLEE_LEAF)
		return true;

	assume(search, path->address,
	       callee.kind == CALLEE_IMPORTED ? DOUBT_IMPORT : DOUBT_SERIOUS);
	return false;
}

/* Takes up the cheapest pending path, and of several the latest. */
static bool resume(struct search *search)
{
	while (search->pending_count) {
		struct path *last = &search->pending[search->pending_count - 1];
		struct path *best = last;
		for (struct path *path = search->pending; path < last; path++) {
			if (path->cost < best->cost)
				best = path;
		}
		if (best->cost > search->max_cost)
			return false;

		copy_path(&search->path, best);
		if (best != last)
			copy_path(best, last);
		search->pending_count--;
		if ((search->path.call_flow == FLOW_NEXT || return_from_call(search)) &&
		    enter_block(search))
			return true;
	}
	return false;
}

bool search_next(struct search *search)
{
	size_t *budget = search->options.budget;

	search->is_running = search->is_running && execute(search);
	while (search->is_running || resume(search)) {
		if (!*budget || !search->options.max_instructions) {
			search->is_incomplete = true;
			return false;
		}
		--*budget;
		search->options.max_instructions--;
		search->is_running = code_reader_decode(search->options.reader,
							search->path.address, &search->instruction);
		if (search->is_running)
			return true;
		search->is_incomplete = true;
	}
	return false;
}
