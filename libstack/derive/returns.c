// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/derive/returns.h"

enum {
	MAX_CALLEE_DEPTH = 3, /* each level keeps a `struct search` on the stack */
	CALLEE_MAX_INSTRUCTIONS = 2048,
	PLT_HEADER_MAX_BYTES = 24,
};

void analysis_init(struct analysis *analysis, struct code_source source)
{
	analysis->cpu = source.cpu;
	analysis->budget = ANALYSIS_MAX_INSTRUCTIONS;
	analysis->callee_depth = 0;
	memset(analysis->callees, 0, sizeof(analysis->callees));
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
	struct known_callee *known =
		&analysis->callees[(address.value ^ address.value >> 4) % ANALYSIS_CALLEES];
	if (known->address.value == address.value)
		return known->callee;
	if (analysis->callee_depth == MAX_CALLEE_DEPTH)
		return (struct callee){ .kind = CALLEE_MAY_RETURN };

	size_t held_back =
		analysis->budget - MIN(analysis->budget, (size_t)CALLEE_MAX_INSTRUCTIONS);
	struct found_return found;
	analysis->budget -= held_back;
	analysis->callee_depth++;
	returns_find(analysis, address, (struct code_range){ 0 }, &found);
	analysis->callee_depth--;
	analysis->budget += held_back;

	/* A nested search is cut shorter, so its lack of an answer is not final. */
	struct callee callee = judge_callee(&found, analysis->cpu);
	if (callee.kind != CALLEE_MAY_RETURN || !analysis->callee_depth)
		*known = (struct known_callee){ address, callee };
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
		.function = function,
		.inspect_callee = inspect_callee,
		.context = analysis,
	};
	search_init(search, &options, start);
}

/*
 * The ABI aligns the stack at calls. A path that runs from a call into the entry of the next
 * function is off by the return address.
 */
static bool is_aligned_at_calls(const struct path *path, const struct derived_frame *frame)
{
	int64_t size;
	return !value_subtract(frame->cfa, path->call_stack_pointer, &size) ||
	       (size > 0 && size % path->state.cpu->call_alignment == 0);
}

static enum doubt doubt_about(const struct search *search, struct elf_vaddr start,
			      const struct derived_frame *frame)
{
	const struct path *path = &search->path;
	const struct cpu *cpu = path->state.cpu;

	/* Perhaps this code switches to another stack, as longjmp() and coroutines do. */
	bool is_own_stack =
		frame->cfa.root == cpu->stack_pointer || frame->cfa.root == cpu->frame_pointer;

	/* The PLT's first entry pushes two words, and then makes what looks like a tail call. */
	bool may_be_in_plt = search->instruction.flow == FLOW_EXTERNAL_JUMP &&
			     path->address.value - start.value < PLT_HEADER_MAX_BYTES &&
			     frame_is_empty(frame, cpu);

	return is_own_stack && !may_be_in_plt && is_aligned_at_calls(path, frame) ? path->doubt
										  : DOUBT_SERIOUS;
}

static void note_return(const struct search *search, struct elf_vaddr start,
			struct found_return *found)
{
	struct derived_frame frame;
	if (!frame_from_return(&search->path.state, &frame)) {
		found->outcome = RETURN_CONFLICT;
		return;
	}

	bool is_tail_call = search->instruction.flow == FLOW_EXTERNAL_JUMP;
	enum doubt doubt = doubt_about(search, start, &frame);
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
		.has_calls = search->path.cost != 0,
		.is_tail_call = is_tail_call,
		.popped_arguments = search->instruction.popped_arguments,
		.frame = frame,
	};
}

void returns_find(struct analysis *analysis, struct elf_vaddr start, struct code_range function,
		  struct found_return *found)
{
	struct search search;

	found->outcome = RETURN_NONE;
	analysis_start_search(analysis, &search, start, function);
	while (found->outcome != RETURN_CONFLICT && search_next(&search)) {
		enum control_flow flow = search.instruction.flow;
		search.is_incomplete |= flow == FLOW_INDIRECT_JUMP;
		if (flow != FLOW_RETURN && flow != FLOW_EXTERNAL_JUMP)
			continue;

		note_return(&search, start, found);
		search_limit_cost(&search);

		/* Of a callee, it is enough to know that it can return. */
		if (analysis->callee_depth && flow == FLOW_RETURN)
			break;
	}
	if (found->outcome == RETURN_NONE && search.is_incomplete)
		found->outcome = RETURN_UNKNOWN;
}
