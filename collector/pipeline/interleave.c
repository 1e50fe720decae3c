// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/interleave.h"

#include "libstack/runtimes/runtime.h"

/* Two frames that are further apart are on different stacks. */
#define MAX_FRAME_BYTES (16 * MIB)

/* One call of interleave(). */
struct merge {
	struct interleaver *interleaver;
	const struct interleave_input *input;
	const struct interpreter *interpreter;
	const frame_id *native_ids; /* for each frame of the native stack */

	const struct interpreted_frame *next; /* the innermost that has not been placed */
	const struct interpreted_frame *end;
	enum loop_match min_match;
	bool has_overflowed;
};

/* Returns 0 if it is not known. */
static uint64_t stack_pointer_of(const struct user_stack *native, size_t index)
{
	if (index >= native->count)
		return 0;
	if (index == 0)
		return native->unwinder.state.stack.bytes.left
			       ? state_sampled_sp(&native->unwinder.state)
			       : 0;
	return native->frames[index].position.stack_pointer;
}

/* Returns 0 if it is not known. */
static uint64_t size_of_frame(const struct user_stack *native, size_t index)
{
	uint64_t bottom = stack_pointer_of(native, index);
	uint64_t size = stack_pointer_of(native, index + 1) - bottom;
	return bottom && size <= MAX_FRAME_BYTES ? size : 0;
}

static enum loop_match match_loop(const struct merge *merge, size_t index)
{
	const struct profile *profile = merge->input->profile;
	const struct code *code = &merge->input->native->frames[index].code;
	symbol_id symbol = profile->frames.items[merge->native_ids[index]].symbol;
	const struct native_frame frame = {
		.address = code->address,
		.size = size_of_frame(merge->input->native, index),
		.function = profile_text(profile, profile->symbols.items[symbol].name),
		.is_caller = code->flags & FRAME_CALLER,
	};

	return merge->interpreter->match_loop(merge->input->instance, &frame);
}

static size_t count_loops(const struct merge *merge, enum loop_match min_match)
{
	size_t count = 0;
	for (size_t i = 0; i < merge->input->native->count; i++)
		count += match_loop(merge, i) >= min_match;
	return count;
}

/*
 * The user may have asked the interpreter to call its loop through a named stub for each function.
 */
static bool is_called_by_trampoline(const struct merge *merge, size_t index)
{
	const struct profile *profile = merge->input->profile;
	if (index + 1 >= merge->input->native->count)
		return false;

	uint32_t kind =
		profile->images.items[profile->frames.items[merge->native_ids[index + 1]].image]
			.kind;
	return kind == IMAGE_JIT || kind == IMAGE_ANON;
}

static bool lacks_frames(const struct merge *merge)
{
	for (size_t i = 0; i < merge->input->native->count; i++) {
		if (match_loop(merge, i) == LOOP_YES && !is_called_by_trampoline(merge, i))
			return true;
	}
	return false;
}

/* The last of the frames that the next call of the loop runs, or NULL if that is missing. */
static const struct interpreted_frame *next_entry(const struct merge *merge)
{
	for (const struct interpreted_frame *frame = merge->next; frame < merge->end; frame++) {
		if (frame->anchor != ANCHOR_NONE)
			return frame;
	}
	return NULL;
}

static bool runs(const struct merge *merge, size_t index, const struct interpreted_frame *entry)
{
	const struct user_stack *native = merge->input->native;
	uint64_t size = size_of_frame(native, index);

	if (entry && entry->anchor & ANCHOR_ADDRESS && size)
		return entry->anchor - (uint32_t)stack_pointer_of(native, index) < size;
	return match_loop(merge, index) >= merge->min_match;
}

/*
 * Without anchors, the calls of the loop and the entry frames pair up in order. Returns how many
 * native frames to pass first: a leaf that is just entering or leaving the loop runs no frame.
 */
static size_t prepare_pairing(struct merge *merge)
{
	size_t entries = (size_t)(merge->end - merge->next);
	if (merge->next->anchor != ANCHOR_UNKNOWN)
		return 0;

	size_t loops = count_loops(merge, LOOP_YES);
	if (loops < entries)
		merge->min_match = LOOP_MAYBE;
	return loops == entries + 1 && match_loop(merge, 0) == LOOP_YES;
}

static void append(struct merge *merge, frame_id frame)
{
	struct frame_list *merged = &merge->interleaver->merged;

	if (merged->count < STACK_MAX_FRAMES)
		merged->frames[merged->count++] = frame;
	else
		merge->has_overflowed = true;
}

static struct error *append_interpreted(struct merge *merge, const struct interpreted_frame *end)
{
	for (; merge->next < end; merge->next++) {
		const struct interpreted_frame *frame = merge->next;
		const struct interpreted_frame_key key = { frame->function, merge->input->pid,
							   frame->position };
		frame_id id;

		TRY(interpreted_frames_find(&merge->interleaver->frames, merge->input->profile,
					    merge->interpreter, key, &id));
		for (uint32_t i = 0; i <= frame->repeats && !merge->has_overflowed; i++)
			append(merge, id);
	}
	return NULL;
}

/* If the outer interpreted frames are missing, the native ones among them are left out too. */
static struct error *merge_frames(struct merge *merge, bool is_cut)
{
	const struct interpreted_frame *entry = next_entry(merge);
	size_t passed = prepare_pairing(merge);

	for (size_t i = 0; i < merge->input->native->count; i++) {
		append(merge, merge->native_ids[i]);
		if (i < passed || merge->next == merge->end || !runs(merge, i, entry))
			continue;

		TRY(append_interpreted(merge, entry ? entry + 1 : merge->end));
		if (is_cut && merge->next == merge->end)
			break;
		entry = next_entry(merge);
		i += is_called_by_trampoline(merge, i);
	}
	return NULL;
}

struct error *interleave(struct interleaver *interleaver, const struct interleave_input *input,
			 struct frame_list *list, uint32_t *end, enum interleave_outcome *outcome)
{
	size_t depth = list->count - input->native->count;
	struct merge merge = { interleaver, input, input->instance->runtime->interpreter,
			       list->frames + depth, .min_match = LOOP_YES };
	struct cursor captured = input->captured;
	const struct interpreted_stack *stack = cursor_bytes(&captured, sizeof(*stack));

	merge.next = cursor_bytes(&captured, stack ? stack->count * sizeof(*merge.next) : 0);
	if (!stack || !stack->count || captured.failed) {
		if (stack && stack->status == INTERPRETED_INVALID)
			*outcome = INTERLEAVE_INVALID;
		else if (lacks_frames(&merge) || (!stack && *end != STACK_WHOLE))
			*outcome = INTERLEAVE_NOT_CAPTURED; /* the loop may have been cut off */
		else
			*outcome = INTERLEAVE_NOT_NEEDED;
		return NULL;
	}

	struct frame_list *merged = &interleaver->merged;
	bool is_cut = stack->status == INTERPRETED_CUT;
	merge.end = merge.next + stack->count;
	merged->count = depth;
	TRY(merge.interpreter->define(captured, &interleaver->frames.functions));
	TRY(merge_frames(&merge, is_cut));
	if (merge.next < merge.end && *end == STACK_WHOLE) {
		*outcome = INTERLEAVE_INVALID;
		return NULL;
	}

	/* These are right, even though the native frames between them could not be found. */
	TRY(append_interpreted(&merge, merge.end));
	if (is_cut || merge.has_overflowed)
		*end = STACK_TOO_DEEP;
	list->count = merged->count;
	memcpy(list->frames + depth, merged->frames + depth,
	       (merged->count - depth) * sizeof(frame_id));
	*outcome = INTERLEAVE_DONE;
	return NULL;
}
