// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/resolver.h"

#include <linux/perf_event.h>

#include "collector/pipeline/link_register.h"
#include "libbase/text.h"
#include "libmaps/kernel/idle.h"
#include "libstack/runtimes/runtimes.h"

/* One call of resolver_resolve(). */
struct resolution {
	struct resolver *resolver;
	struct symbolizer *symbolizer;
	const struct record *record;
	const struct process *process;
	bool may_wait;
	struct resolved_sample *result;
};

struct resolver *resolver_create(struct resolver_options options)
{
	struct resolver *resolver = calloc(1, sizeof(*resolver));
	if (resolver) {
		resolver->options = options;
		resolver->options.walker.stacks = &resolver->stacks;
	}
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
	if (!resolver)
		return;
	stack_tree_deinit(&resolver->tree);
	stack_cache_deinit(&resolver->stacks);
	interpreted_frames_deinit(&resolver->interleaver.frames);
	free(resolver);
}

void resolver_reset(struct resolver *resolver)
{
	resolver->idle_frame = 0;
	stack_tree_reset(&resolver->tree);
	interpreted_frames_reset(&resolver->interleaver.frames);
	stack_cache_deinit(&resolver->stacks);
}

bool resolver_has_assumed_idle(const struct resolver *resolver)
{
	const struct profile *profile = resolver->options.symbolizer->profile;
	return resolver->idle_frame && !profile->frames.items[resolver->idle_frame].address.value;
}

static bool waits_for(const struct resolution *resolution, struct image *awaited)
{
	if (awaited && resolution->may_wait)
		*resolution->result = (struct resolved_sample){ SAMPLE_WAITS, .awaited = awaited };
	return resolution->result->outcome == SAMPLE_WAITS;
}

static inline struct error *symbolize(const struct resolution *resolution, struct code *code,
				      frame_id *frame)
{
	if (!code->frame)
		TRY(symbolizer_user_frame(resolution->symbolizer, resolution->process, code));
	resolution->result->is_provisional |= code->is_provisional;
	*frame = code->frame;
	return NULL;
}

static struct error *find_leaf(const struct resolution *resolution, frame_id *leaf)
{
	const struct record *record = resolution->record;
	const struct sample *sample = &record->sample;

	if (sample->given) {
		*leaf = sample->given->frames[0];
		return NULL;
	}
	if (sample->mode == MODE_KERNEL)
		return symbolizer_kernel_frame(resolution->symbolizer, sample->ip, record->time, 0,
					       leaf);
	if (sample->mode == MODE_NO_STACK)
		return symbolizer_no_stack_frame(resolution->symbolizer, leaf);
	if (sample->mode == MODE_OTHER)
		return symbolizer_unmapped_frame(resolution->symbolizer, sample->ip, 0, leaf);

	struct code code;
	TRY(code_cache_find(resolution->resolver->options.walker.cache, resolution->process,
			    record->time, sample->ip, 0, &code));
	return waits_for(resolution, code_awaited_image(&code))
		       ? NULL
		       : symbolize(resolution, &code, leaf);
}

static const char *function_of(const struct profile *profile, frame_id frame)
{
	return profile_text(profile,
			    profile->symbols.items[profile->frames.items[frame].symbol].name);
}

/*
 * The idle task also runs the interrupts and softirqs that arrive on an idle CPU, and those are
 * real work. If kernel addresses are hidden (kptr_restrict), they cannot be told from the idle
 * loop.
 */
static bool is_idle(const struct resolution *resolution, frame_id leaf)
{
	struct resolver *resolver = resolution->resolver;
	const struct record *record = resolution->record;
	const struct profile *profile = resolution->symbolizer->profile;

	if (record->ids.pid || !resolver->options.separates_idle ||
	    record->sample.mode != MODE_KERNEL || record->sample.word_size)
		return false;
	if (leaf != resolver->idle_frame && profile->frames.items[leaf].address.value &&
	    !kernel_function_is_idle(function_of(profile, leaf)))
		return false;
	resolver->idle_frame = leaf;
	return true;
}

/* The kernel's callchain skips the caller of a leaf that has no frame: see link_register.h. */
static struct error *add_caller_in_link_register(const struct resolution *resolution,
						 struct cursor callchain, struct frame_list *list)
{
	const struct record *record = resolution->record;
	struct runtime_addr call;
	if (!link_register_kernel_call_site(&record->sample, &call) ||
	    call.value == cursor_u64(&callchain) - 1)
		return NULL;

	frame_id frame;
	TRY(symbolizer_kernel_frame(resolution->symbolizer, call, record->time, FRAME_CALLER,
				    &frame));
	const struct profile_frame *frames = resolution->symbolizer->profile->frames.items;
	if (frames[frame].symbol && frames[frame].symbol != frames[list->frames[0]].symbol)
		list->frames[list->count++] = frame;
	return NULL;
}

static struct error *add_kernel_callers(const struct resolution *resolution,
					struct frame_list *list)
{
	const struct record *record = resolution->record;
	struct cursor callchain =
		callchain_part(record->sample.chain, (uint64_t)PERF_CONTEXT_KERNEL);

	cursor_u64(&callchain); /* the leaf */
	TRY(add_caller_in_link_register(resolution, callchain, list));
	while (callchain.left && list->count < STACK_MAX_FRAMES - 1) {
		struct runtime_addr call = { cursor_u64(&callchain) - 1 };
		frame_id frame;
		TRY(symbolizer_kernel_frame(resolution->symbolizer, call, record->time,
					    FRAME_CALLER, &frame));

		/* Hidden kernel addresses all resolve to one frame, which the leaf has already. */
		if (resolution->symbolizer->profile->frames.items[frame].address.value)
			list->frames[list->count++] = frame;
	}
	return NULL;
}

/*
 * A user thread also has no mappings late in its exit, but its outermost frame is not
 * ret_from_fork.
 */
static bool is_kernel_thread(const struct resolution *resolution, const struct frame_list *list)
{
	const struct process *process = resolution->process;
	const char *outermost =
		function_of(resolution->symbolizer->profile, list->frames[list->count - 1]);

	return !process->space && !process->just_started &&
	       (!process->pid || !*outermost || text_starts_with(outermost, "ret_from_"));
}

static struct error *symbolize_leaf_callers(const struct resolution *resolution, size_t depth)
{
	struct code *callers = resolution->resolver->user.leaf_callers;
	struct leaf_caller_candidates *leaf = &resolution->result->leaf;

	leaf->depth = (uint32_t)depth;
	for (size_t i = 0; i < LEAF_CALLER_CANDIDATES; i++) {
		if (callers[i].row)
			TRY(symbolize(resolution, &callers[i], &leaf->callers[i]));
	}
	return NULL;
}

static struct error *add_interpreted_frames(const struct resolution *resolution,
					    struct runtime_instance *instance,
					    struct frame_list *list)
{
	struct resolved_sample *result = resolution->result;
	const struct interleave_input input = {
		.profile = resolution->symbolizer->profile,
		.instance = instance,
		.pid = resolution->process->pid,
		.captured = resolution->record->sample.interpreted,
		.native = &resolution->resolver->user,
	};

	return interleave(&resolution->resolver->interleaver, &input, list, &result->key.stack_end,
			  &result->interpreted);
}

static struct error *add_user_frames(const struct resolution *resolution, struct frame_list *list)
{
	const struct sample *sample = &resolution->record->sample;
	struct user_stack *user = &resolution->resolver->user;
	uint32_t *end = &resolution->result->key.stack_end;
	const struct resolver_options *options = &resolution->resolver->options;
	struct runtime_instance *interpreter =
		runtimes_find_interpreter(resolution->process->runtimes);
	struct stack_walker walker = options->walker;

	/* The same native frames may be running other interpreted functions than last time. */
	if (interpreter && (sample->interpreted.left || options->expects_interpreted_frames))
		walker.stacks = NULL;

	/*
	 * A user-mode sample's leaf is already there, from its IP, which may be more precise than
	 * the registers.
	 */
	size_t known = sample->mode == MODE_USER;
	size_t depth = list->count - known;
	TRY(stack_walk(&walker, resolution->record, resolution->process, STACK_MAX_FRAMES - depth,
		       user));
	if (waits_for(resolution, user->awaited))
		return NULL;

	*end = user->end == STACK_NO_USER_STATE && is_kernel_thread(resolution, list) ? STACK_WHOLE
										      : user->end;
	if (sample->stack_was_dropped && *end != STACK_WHOLE)
		*end = STACK_DROPPED;

	/* Only the stack shows which function an interpreter is running. */
	if (known && user->count && user->frames[0].code.described.frame &&
	    user->frames[0].code.address.value == sample->ip.value)
		TRY(symbolize(resolution, &user->frames[0].code, &list->frames[0]));
	for (size_t i = known; i < user->count; i++)
		TRY(symbolize(resolution, &user->frames[i].code, &list->frames[list->count++]));
	if (interpreter && user->count)
		TRY(add_interpreted_frames(resolution, interpreter, list));
	return user->has_leaf_callers ? symbolize_leaf_callers(resolution, depth) : NULL;
}

static struct error *add_callers(const struct resolution *resolution, struct frame_list *list)
{
	const struct sample *sample = &resolution->record->sample;

	if (sample->given) {
		resolution->result->key.stack_end = sample->given->end;
		list->count = sample->given->count;
		memcpy(list->frames, sample->given->frames, list->count * sizeof(frame_id));
		return NULL;
	}
	if (!sample->has_stack)
		return NULL;
	if (sample->mode == MODE_KERNEL)
		TRY(add_kernel_callers(resolution, list));
	return add_user_frames(resolution, list);
}

static struct error *classify_leaf(const struct resolution *resolution, frame_id leaf)
{
	struct sample_filter *filter = resolution->resolver->options.filter;
	bool matches = true;

	if (is_idle(resolution, leaf)) {
		resolution->result->outcome = SAMPLE_IDLE;
		return NULL;
	}
	if (filter)
		TRY(sample_filter_matches(filter, resolution->symbolizer->profile, leaf, &matches));
	resolution->result->outcome = matches ? SAMPLE_KEPT : SAMPLE_FILTERED;
	return NULL;
}

struct error *resolver_resolve(struct resolver *resolver, const struct record *record,
			       const struct thread *thread, bool may_wait,
			       struct resolved_sample *result)
{
	struct symbolizer *symbolizer = resolver->options.symbolizer;
	const struct resolution resolution = { resolver,	symbolizer, record,
					       thread->process, may_wait,   result };
	struct frame_list *list = &resolver->list;

	*result = (struct resolved_sample){ .outcome = SAMPLE_KEPT, .key.cpu = record->cpu };
	list->count = 1;
	resolver->user.callers = 0;
	resolver->user.cached = NULL;
	TRY(find_leaf(&resolution, &list->frames[0]));
	if (result->outcome == SAMPLE_KEPT)
		TRY(classify_leaf(&resolution, list->frames[0]));
	if (result->outcome == SAMPLE_KEPT)
		TRY(add_callers(&resolution, list));
	if (result->outcome != SAMPLE_KEPT)
		return NULL;

	TRY(tasks_define(resolver->options.tasks, record, thread, &result->key.task));
	TRY(stack_tree_extend(&resolver->tree, symbolizer->profile, resolver->user.callers, list,
			      &result->key.node));
	stack_walk_remember(&resolver->user, resolver->tree.last_nodes);
	return NULL;
}
