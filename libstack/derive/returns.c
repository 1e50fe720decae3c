// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/derive/returns.h"

enum {
	MAX_CALLEE_DEPTH = 3, /* each level keeps a `struct search` on the stack */
	CALLEE_MAX_INSTRUCTIONS = 1024,
	RESERVED_INSTRUCTIONS = 4096, /* callees must leave these to the search that asks */
};

void analysis_init(struct analysis *analysis, struct code_source source,
		   struct callee_cache *callees)
{
	analysis->cpu = source.cpu;
	analysis->budget = ANALYSIS_MAX_INSTRUCTIONS;
	analysis->callee_depth = 0;
	analysis->callees = callees;
	code_reader_init(&analysis->reader, source);
}

static uint64_t changed_registers(const struct derived_frame *frame, const struct cpu *cpu)
{
	uint64_t changed = 0;
	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		if (!value_equals(frame->registers[number], value_of_root(number)))
			changed |= REGISTER_BIT(number);
	}
	return changed & cpu->callee_saved;
}

/*
 * A path from a function's entry to a return must leave the stack as it found it. One that strayed
 * past a call that does not return fails this test, so other doubts about it do not matter.
 */
static struct callee judge_callee(const struct found_return *found, const struct cpu *cpu)
{
	if (found->outcome == RETURN_NONE)
		return (struct callee){ .kind = CALLEE_NEVER_RETURNS };
	if (found->outcome != RETURN_FOUND || found->is_tail_call ||
	    !frame_is_empty(&found->frame, cpu))
		return (struct callee){ .kind = CALLEE_MAY_RETURN };
	if (found->has_calls)
		return (struct callee){ CALLEE_RETURNS, found->popped_arguments, 0 };

	/* Only i386's thunks that load their caller's address have no frame and change these. */
	uint64_t changed = changed_registers(&found->frame, cpu);
	bool is_thunk = changed && value_equals(found->frame.registers[__builtin_ctzll(changed)],
						found->frame.return_address);
	return (struct callee){ CALLEE_LEAF, found->popped_arguments, is_thunk ? changed : 0 };
}

struct callee analysis_inspect_callee(struct analysis *analysis, struct elf_vaddr address)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t id = analysis->reader.source.id;
	uint64_t index = (address.value ^ id) * golden_ratio >> (64 - CALLEE_CACHE_BITS);
	struct cached_callee uncached = { 0 };
	struct cached_callee *cached =
		analysis->callees ? &analysis->callees->entries[index] : &uncached;
	uint8_t levels = (uint8_t)(MAX_CALLEE_DEPTH - analysis->callee_depth);

	/* A deeper look can only help where there was no answer. */
	if (cached->levels && cached->code_id == id && cached->address.value == address.value &&
	    (cached->callee.kind != CALLEE_MAY_RETURN || cached->levels >= levels))
		return cached->callee;
	if (!levels || analysis->budget < RESERVED_INSTRUCTIONS)
		return (struct callee){ .kind = CALLEE_MAY_RETURN };

	const struct code_source *source = &analysis->reader.source;
	enum callee_kind kind = source->classify_import
					? source->classify_import(source->context, address)
					: CALLEE_MAY_RETURN;
	if (kind != CALLEE_MAY_RETURN) {
		*cached = (struct cached_callee){ id, address, { .kind = kind }, levels };
		return cached->callee;
	}

	struct found_return found;
	analysis->callee_depth++;
	returns_find(analysis, address, (struct code_range){ 0 }, &found);
	analysis->callee_depth--;

	struct callee callee = judge_callee(&found, analysis->cpu);
	if (analysis->budget >= RESERVED_INSTRUCTIONS)
		*cached = (struct cached_callee){ id, address, callee, levels };
	return callee;
}

static struct callee inspect_callee(void *analysis, struct elf_vaddr target)
{
	return analysis_inspect_callee(analysis, target);
}

void analysis_start_search(struct analysis *analysis, struct search *search, struct elf_vaddr start,
			   struct code_range function)
{
	const struct search_options options = {
		.reader = &analysis->reader,
		.budget = &analysis->budget,
		.max_instructions = analysis->callee_depth ? CALLEE_MAX_INSTRUCTIONS : SIZE_MAX,
		.function = function,
		.inspect_callee = inspect_callee,
		.context = analysis,
	};
	search_init(search, &options, start);
}

/*
 * A path that runs from a call into the entry of the next function finds no frame at that call.
 * Where the callee is opaque, the compiler has also aligned the stack, so a misaligned result shows
 * that the callee removed its arguments.
 */
static bool fits_its_calls(const struct path *path, const struct derived_frame *frame)
{
	const struct cpu *cpu = path->state.cpu;
	int64_t size;

	if (value_subtract(frame->cfa, path->highest_call, &size) && size <= cpu->word_size)
		return false;
	return !value_subtract(frame->cfa, path->opaque_call, &size) ||
	       size % cpu->call_alignment == 0;
}

static enum doubt doubt_about(const struct search *search, const struct derived_frame *frame)
{
	const struct path *path = &search->path;
	const struct cpu *cpu = path->state.cpu;

	/* Perhaps this code switches to another stack, as longjmp() and coroutines do. */
	bool is_own_stack =
		frame->cfa.root == cpu->stack_pointer || frame->cfa.root == cpu->frame_pointer;

	/*
	 * With no frame taken down before it, that may not be a tail call. The PLT's first entry
	 * jumps with two words pushed, and gcc jumps through fixed entries of its own jump tables.
	 */
	bool may_have_frame =
		search->instruction.flow == FLOW_EXTERNAL_JUMP && frame_is_empty(frame, cpu);

	/* The code that this method strays into may be a cold part, whose return looks right. */
	bool is_sound = is_own_stack && !may_have_frame && path->doubt != DOUBT_IMPORT &&
			fits_its_calls(path, frame);
	return is_sound ? path->doubt : DOUBT_SERIOUS;
}

static void note_return(const struct search *search, struct found_return *found)
{
	struct derived_frame frame;
	if (!frame_from_return(&search->path.state, &frame)) {
		found->outcome = RETURN_CONFLICT;
		found->doubt = search->path.doubt;
		return;
	}

	bool is_tail_call = search->instruction.flow == FLOW_EXTERNAL_JUMP;
	enum doubt doubt = doubt_about(search, &frame);
	if (found->outcome == RETURN_FOUND) {
		int64_t difference;
		if (value_subtract(frame.cfa, found->frame.cfa, &difference) && difference)
			found->outcome = RETURN_CONFLICT;
		if (is_tail_call || !found->is_tail_call)
			return;
	}
	if (found->outcome == RETURN_CONFLICT)
		return;
	*found = (struct found_return){
		.outcome = RETURN_FOUND,
		.doubt = doubt,
		.crosses_call = search->path.cost != 0,
		.is_tail_call = is_tail_call,
		.popped_arguments = search->instruction.popped_arguments,
		.frame = frame,
	};
}

void returns_find(struct analysis *analysis, struct elf_vaddr start, struct code_range function,
		  struct found_return *found)
{
	struct search search;
	bool has_calls = false;

	found->outcome = RETURN_NONE;
	analysis_start_search(analysis, &search, start, function);
	while (found->outcome != RETURN_CONFLICT && search_next(&search)) {
		enum control_flow flow = search.instruction.flow;
		search.is_incomplete |= flow == FLOW_INDIRECT_JUMP;
		has_calls |= instruction_is_call(&search.instruction);
		if (flow == FLOW_RETURN || flow == FLOW_EXTERNAL_JUMP)
			note_return(&search, found);
		if (found->outcome == RETURN_FOUND &&
		    (flow == FLOW_RETURN || (flow == FLOW_EXTERNAL_JUMP && !found->doubt)))
			search_limit_cost(&search);

		/* Of a callee, it is enough to know that it can return, and if it is a leaf. */
		if (analysis->callee_depth && has_calls && found->outcome == RETURN_FOUND &&
		    !found->is_tail_call)
			break;
	}
	found->has_calls = has_calls || search.is_incomplete;
	if (found->outcome == RETURN_NONE && search.is_incomplete)
		found->outcome = RETURN_UNKNOWN;
}
