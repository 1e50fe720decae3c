// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/derive/derive.h"

#include "libstack/derive/entry.h"

enum agreement {
	METHODS_INCOMPARABLE,
	METHODS_AGREE,
	METHODS_DISAGREE,
};

static enum agreement compare(const struct found_return *onwards,
			      const struct found_from_entry *from_entry)
{
	if (onwards->outcome != RETURN_FOUND || !from_entry->has_frame)
		return METHODS_INCOMPARABLE;

	const struct symbolic_state *state = &from_entry->state;
	int64_t difference;
	if (!value_subtract(symbolic_evaluate(state, onwards->frame.cfa),
			    frame_cfa_at_entry(state->cpu), &difference))
		return METHODS_INCOMPARABLE;
	if (difference)
		return METHODS_DISAGREE;

	/* Frames of one size are common, so the saved registers must be in the same places too. */
	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		struct value saved = onwards->frame.registers[number];
		if (value_is_known(saved) && value_is_known(from_entry->frame.registers[number]) &&
		    !value_equals(symbolic_evaluate(state, saved), value_of_root(number)))
			return METHODS_DISAGREE;
	}
	return METHODS_AGREE;
}

/* A return alone does not show whether the frame pointer points at the record that it pops. */
static bool may_hide_frame_pointer(const struct derived_frame *frame, const struct cpu *cpu)
{
	return frame_has_record(frame, cpu) && !frame_uses_frame_pointer(frame, cpu);
}

/*
 * Whether the path pops the frame record through the frame pointer. That holds up even past a call
 * that does not return, because the next function would first set a frame pointer of its own.
 */
static bool pops_through_frame_pointer(const struct derived_frame *frame, const struct cpu *cpu)
{
	return frame_has_record(frame, cpu) && frame_uses_frame_pointer(frame, cpu);
}

/*
 * Whether a result from the entry needs no confirmation. A function that keeps a frame pointer has
 * the same rule at every call, so it matters little how a path got there.
 */
static bool stands_alone(const struct found_from_entry *found, const struct derive_query *query,
			 const struct cpu *cpu)
{
	return found->has_frame &&
	       (found->doubt != DOUBT_SERIOUS ||
		(query->is_caller && frame_uses_frame_pointer(&found->frame, cpu)));
}

enum derivation derive_frame(struct code_source source, struct callee_cache *callees,
			     const struct derive_query *query, struct derived_frame *frame)
{
	struct analysis analysis;
	struct found_return onwards;
	struct found_from_entry from_entry;

	analysis_init(&analysis, source, callees);
	analysis.budget /= 2; /* the rest is for the other method */
	returns_find(&analysis, query->address, query->function, &onwards);
	bool returns = onwards.outcome == RETURN_FOUND;

	/* Arguments that were pushed for a call that does not return are never popped. */
	bool is_proven = returns && onwards.doubt == DOUBT_NONE &&
			 !(source.cpu->pushes_arguments && onwards.crosses_call);
	if (returns)
		*frame = onwards.frame;
	if (is_proven && !may_hide_frame_pointer(frame, source.cpu))
		return DERIVED_FRAME;
	if (returns && pops_through_frame_pointer(frame, source.cpu))
		return frame->cfa.root == source.cpu->frame_pointer ? DERIVED_FRAME
								    : DERIVED_FRAME_POINTER;

	analysis.budget += ANALYSIS_MAX_INSTRUCTIONS / 2;
	entry_find_frame(&analysis, query, &from_entry);
	if (from_entry.starts_thread && (!returns || onwards.doubt == DOUBT_SERIOUS))
		return DERIVED_OUTERMOST;

	enum agreement agreement = compare(&onwards, &from_entry);
	if (agreement == METHODS_DISAGREE)
		return is_proven ? DERIVED_FRAME : DERIVED_NOTHING;
	if (agreement == METHODS_AGREE ||
	    (!is_proven && stands_alone(&from_entry, query, source.cpu))) {
		*frame = from_entry.frame;
		return DERIVED_FRAME;
	}

	/* A function that keeps a frame pointer has set it up at all of its calls. */
	if (query->is_caller && from_entry.calls_with_frame_pointer &&
	    (!returns || may_hide_frame_pointer(frame, source.cpu)))
		return DERIVED_FRAME_POINTER;
	return returns && onwards.doubt != DOUBT_SERIOUS ? DERIVED_FRAME : DERIVED_NOTHING;
}
