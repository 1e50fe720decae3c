// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/derive/entry.h"

enum {
	SWEEP_BYTES = 512,     /* the code before an address is decoded in stretches of this size */
	SWEEP_LEAD_BYTES = 64, /* x86 decoding falls into step within a few instructions */
	SWEEP_MAX_DISTANCE = 16384,
	MAX_FRUITLESS_ENTRIES = 4,
};

/* An address that the instruction before it does not run into, or only if a callee returns. */
struct candidate {
	struct elf_vaddr address;
	enum control_flow previous_flow;
	struct elf_vaddr previous_target;
};

struct candidates {
	size_t count;
	struct candidate items[SWEEP_BYTES];
};

static bool may_end_function(enum control_flow flow)
{
	return flow != FLOW_NEXT && flow != FLOW_PADDING && flow != FLOW_SYSTEM_CALL &&
	       flow != FLOW_BRANCH && flow != FLOW_INDIRECT_CALL;
}

/* Lists the candidates in the SWEEP_BYTES that end with `last`, lowest first. */
static void sweep(struct analysis *analysis, struct elf_vaddr last, struct candidates *candidates)
{
	uint8_t alignment = analysis->cpu->instruction_alignment;
	struct elf_vaddr at = { last.value - MIN(last.value, SWEEP_BYTES + SWEEP_LEAD_BYTES) };

	candidates->count = 0;
	for (at.value -= at.value % alignment; at.value < last.value && analysis->budget;) {
		struct instruction instruction;
		if (!code_reader_decode(&analysis->reader, at, &instruction))
			instruction = (struct instruction){ .flow = FLOW_TRAP, .size = alignment };
		analysis->budget--;
		at.value += instruction.size;
		if (may_end_function(instruction.flow) && last.value - at.value < SWEEP_BYTES)
			candidates->items[candidates->count++] =
				(struct candidate){ at, instruction.flow, instruction.target };
	}
}

/* The child of clone() comes out of the system call on a new stack, and calls through a pointer. */
static bool may_follow_clone(const struct search *search)
{
	return search->instruction.flow == FLOW_INDIRECT_CALL && search->path.has_system_call &&
	       !search->path.cost;
}

enum evidence {
	EVIDENCE_AGAINST,
	EVIDENCE_NONE,
	EVIDENCE_FOR,
};

/*
 * Between its entry and its first call, a function aligns the stack and makes sure of its return
 * address. Code in the middle of a function does neither, since that has been done.
 */
static enum evidence judge_first_call(struct analysis *analysis, struct elf_vaddr start)
{
	const struct cpu *cpu = analysis->cpu;

	struct search search;

	analysis_start_search(analysis, &search, start, (struct code_range){ 0 });
	while (search_next(&search)) {
		if (!instruction_is_call(&search.instruction))
			continue;

		struct symbolic_state state = search.path.state;
		struct derived_frame frame;
		int64_t size;
		symbolic_execute(&state, &search.instruction);
		bool has_frame = frame_from_entry(&state, &frame);
		if (has_frame && frame_uses_frame_pointer(&frame, cpu))
			return EVIDENCE_FOR; /* V8's built-ins do not align the stack */
		if (!value_subtract(frame_cfa_at_entry(cpu), symbolic_stack_pointer(&state), &size))
			return EVIDENCE_NONE;
		if (has_frame && size % cpu->call_alignment == 0)
			return EVIDENCE_FOR;
		if (may_follow_clone(&search))
			break;

		/* Compilers do not align the stack for a leaf that they can see. */
		if (search.instruction.flow != FLOW_CALL ||
		    analysis_inspect_callee(analysis, search.instruction.target).kind !=
			    CALLEE_LEAF)
			return EVIDENCE_AGAINST;
	}
	return EVIDENCE_NONE;
}

/* Whether `start` has an empty frame, as a function's entry has. */
static enum evidence judge_entry(struct analysis *analysis, struct elf_vaddr start,
				 struct code_range function)
{
	struct found_return found;

	returns_find(analysis, start, function, &found);
	if (found.outcome == RETURN_FOUND && frame_is_empty(&found.frame, analysis->cpu))
		return found.doubt == DOUBT_SERIOUS ? judge_first_call(analysis, start)
						    : EVIDENCE_FOR;
	if (found.outcome == RETURN_FOUND && found.doubt != DOUBT_SERIOUS)
		return EVIDENCE_AGAINST;

	/* The code returns in a way that was not understood, so its first call is too little. */
	if (found.outcome == RETURN_CONFLICT && found.doubt == DOUBT_NONE)
		return judge_first_call(analysis, start) == EVIDENCE_AGAINST ? EVIDENCE_AGAINST
									     : EVIDENCE_NONE;
	return judge_first_call(analysis, start);
}

/* A new thread clears the frame pointer, or gives up the return address. */
static bool starts_thread(const struct search *search, const struct found_from_entry *found)
{
	const struct path *path = &search->path;
	struct value frame_pointer = path->state.registers[path->state.cpu->frame_pointer];

	return may_follow_clone(search) &&
	       (!found->has_frame || value_equals(frame_pointer, value_of_root(ROOT_CONSTANT)));
}

static void note_arrival(struct search *search, bool is_caller, struct found_from_entry *found)
{
	const struct path *path = &search->path;

	if (!found->is_reached) {
		found->is_reached = true;
		found->doubt = path->doubt;
		found->state = path->state;
		search_limit_cost(search);
	} else if (search_stack_pointers_conflict(symbolic_stack_pointer(&found->state),
						  symbolic_stack_pointer(&path->state))) {
		symbolic_clobber(&found->state, REGISTER_BIT(path->state.cpu->stack_pointer));
	} else {
		return;
	}

	struct symbolic_state state = found->state;
	if (is_caller)
		symbolic_execute(&state, &search->instruction);
	found->has_frame = frame_from_entry(&state, &found->frame);
	found->starts_thread = starts_thread(search, found);
}

static bool uses_frame_pointer(const struct symbolic_state *state)
{
	struct derived_frame frame;
	return frame_from_entry(state, &frame) && frame_uses_frame_pointer(&frame, state->cpu);
}

/* A jump through a pointer with no frame left may be a tail call. With a frame, it stays inside. */
static bool has_frame_left(const struct symbolic_state *state)
{
	return !value_equals(symbolic_stack_pointer(state),
			     value_of_root(state->cpu->stack_pointer));
}

/* `block` starts the straight-line code around the address, which a jump table may lead to. */
static void run_from(struct analysis *analysis, const struct derive_query *query,
		     struct elf_vaddr entry, struct elf_vaddr block, struct found_from_entry *found)
{
	struct search search;

	analysis_start_search(analysis, &search, entry, query->function);
	while (search_next(&search)) {
		const struct path *path = &search.path;
		enum control_flow flow = search.instruction.flow;

		if (path->address.value == query->address.value)
			note_arrival(&search, query->is_caller, found);
		if (instruction_is_call(&search.instruction) && !path->cost &&
		    !found->calls_with_frame_pointer)
			found->calls_with_frame_pointer = uses_frame_pointer(&path->state);
		if (flow == FLOW_INDIRECT_JUMP && has_frame_left(&path->state) &&
		    (!query->function.size || code_range_holds(query->function, path->address)))
			search_assume_jump(&search, block);

		/* Until its symbol is bound, a PLT stub's jump leads to its next instruction. */
		if ((flow == FLOW_EXTERNAL_JUMP || flow == FLOW_INDIRECT_JUMP) &&
		    query->start == START_IS_PLT_STUB)
			search_assume_jump(&search, (struct elf_vaddr){ path->address.value +
									search.instruction.size });
	}
}

static bool may_be_entry(struct analysis *analysis, const struct candidate *candidate)
{
	/* Any other callee may return only for some arguments, as error() does. */
	if (candidate->previous_flow == FLOW_CALL &&
	    analysis_inspect_callee(analysis, candidate->previous_target).kind == CALLEE_LEAF)
		return false;

	/* Most candidates are blocks inside a function, and the first test is the quicker. */
	return judge_first_call(analysis, candidate->address) != EVIDENCE_AGAINST &&
	       judge_entry(analysis, candidate->address, (struct code_range){ 0 }) == EVIDENCE_FOR;
}

/* The last candidate that no call precedes, or else `fallback`. */
static struct elf_vaddr find_block(const struct candidates *candidates, struct elf_vaddr fallback)
{
	for (size_t i = candidates->count; i--;) {
		enum control_flow flow = candidates->items[i].previous_flow;
		if (flow != FLOW_CALL && flow != FLOW_EXTERNAL_CALL)
			return candidates->items[i].address;
	}
	return fallback;
}

static void run_from_symbol(struct analysis *analysis, const struct derive_query *query,
			    struct found_from_entry *found)
{
	struct elf_vaddr entry = query->function.start;
	struct candidates candidates;

	sweep(analysis, query->address, &candidates);
	struct elf_vaddr block = find_block(&candidates, entry);
	run_from(analysis, query, entry, code_range_holds(query->function, block) ? block : entry,
		 found);

	/* A label in the middle of a function does not go on to set up a frame pointer. */
	if (found->has_frame && !frame_uses_frame_pointer(&found->frame, analysis->cpu) &&
	    query->start == START_UNCERTAIN &&
	    judge_entry(analysis, entry, query->function) == EVIDENCE_AGAINST)
		found->has_frame = false;
}

static void run_from_candidates(struct analysis *analysis, const struct derive_query *query,
				struct found_from_entry *found)
{
	struct candidates candidates;
	struct elf_vaddr block = { 0 };
	unsigned fruitless = 0;

	for (uint64_t distance = 0; distance < MIN(query->address.value, SWEEP_MAX_DISTANCE);
	     distance += SWEEP_BYTES) {
		sweep(analysis, (struct elf_vaddr){ query->address.value - distance }, &candidates);
		if (!block.value)
			block = find_block(&candidates, block);

		for (size_t i = candidates.count; i-- && analysis->budget;) {
			struct elf_vaddr entry = candidates.items[i].address;
			if (!may_be_entry(analysis, &candidates.items[i]))
				continue;
			run_from(analysis, query, entry, block.value ? block : entry, found);
			if (found->is_reached || ++fruitless == MAX_FRUITLESS_ENTRIES)
				return;
		}
	}
}

void entry_find_frame(struct analysis *analysis, const struct derive_query *query,
		      struct found_from_entry *found)
{
	found->is_reached = false;
	found->has_frame = false;
	found->starts_thread = false;
	found->calls_with_frame_pointer = false;
	if (query->start == START_IS_COLD_PART)
		return;

	if (query->function.size) {
		run_from_symbol(analysis, query, found);
	} else {
		run_from_candidates(analysis, query, found);
		found->calls_with_frame_pointer = false; /* that may have been another function */
	}
}
