// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/stack_cache.h"

enum {
	MAX_CACHED_FRAMES = 512
};

void stack_cache_deinit(struct stack_cache *cache)
{
	for (size_t i = 0; i < ARRAY_COUNT(cache->by_thread); i++)
		vector_deinit(&cache->by_thread[i].frames);
}

static bool holds(const struct thread_state *state, uint64_t slot, uint64_t expected)
{
	uint64_t word;
	return state_read(state, slot, &word) && word == expected;
}

void cached_stack_validate(struct cached_stack *stack, uint64_t space,
			   const struct thread_state *state)
{
	if (stack->space != space)
		stack->frames.count = 0;
	stack->space = space;

	/* These loads do not depend on each other as a walk's do, so their cache misses overlap. */
	for (size_t i = 1; i < stack->frames.count; i++) {
		const struct cached_frame *frame = &stack->frames.items[i];
		if (!holds(state, frame->return_slot, frame->return_word) ||
		    (frame->fp_slot &&
		     !holds(state, frame->fp_slot, frame[-1].position.frame_pointer)))
			stack->frames.count = i;
	}
}

/* Notes what the step from `frame` to `caller` depends on. Fails if that is more than two words. */
static bool link_to_caller(struct cached_frame *frame, const struct cached_frame *caller,
			   const struct cfi_row *row, const struct thread_state *state)
{
	const struct cpu *cpu = state->cpu;
	uint64_t cfa = caller->position.stack_pointer;

	frame->needs_frame_pointer = row->cfa.source == cpu->frame_pointer;
	if (row->kind != ROW_CFI || !row->fast_path_bytes || row->is_signal_frame ||
	    cfi_row_has(row, TRAIT_SWITCHES_STACK) ||
	    (!frame->needs_frame_pointer && row->cfa.source != cpu->stack_pointer))
		return false;

	if (caller->needs_frame_pointer && row->saved_mask & REGISTER_BIT(cpu->frame_pointer))
		frame->fp_slot = cfa + (uint64_t)cfi_row_rule(row, cpu->frame_pointer).offset;
	else
		frame->needs_frame_pointer |= caller->needs_frame_pointer;
	frame->return_slot = cfa + (uint64_t)cfi_row_rule(row, cpu->program_counter).offset;
	return state_read(state, frame->return_slot, &frame->return_word);
}

bool cached_stack_push(struct cached_stack *stack, const struct thread_state *state,
		       const struct walked_frame *walked)
{
	__auto_type frames = &stack->frames;
	if (!walked->position.stack_pointer || frames->count == MAX_CACHED_FRAMES ||
	    (frames->count == frames->raw.capacity &&
	     !vector_grow(&frames->raw, sizeof(*frames->items), 1)))
		return false;

	struct cached_frame *frame = &frames->items[frames->count];
	*frame = (struct cached_frame){ .position = walked->position, .node = walked->node };
	if (frames->count ? !link_to_caller(frame, frame - 1, walked->row, state)
			  : walked->row->kind != ROW_OUTERMOST)
		return false;
	frames->count++;
	return true;
}
