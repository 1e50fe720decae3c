// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/stack_fixup.h"

/* One call of stack_fixup(). */
struct fixup {
	struct resolver *resolver;
	const struct jit *jit;
	const struct pending_sample *pending;
	struct fixed_stack *fixed;
};

/* Replaces *frame if it has a better name now, and then sets *row too. */
static struct error *resymbolize(const struct fixup *fixup, bool is_leaf, frame_id *frame,
				 const struct cfi_row **row)
{
	struct symbolizer *symbolizer = fixup->resolver->options.symbolizer;
	const struct profile *profile = symbolizer->profile;
	const struct profile_frame old = profile->frames.items[*frame];
	uint32_t kind = profile->images.items[old.image].kind;
	bool was_reached = fixup->pending->was_reached;

	/*
	 * Code that has bytes came from a jitdump. Once that covers the sample's time, later
	 * records cannot change the symbol.
	 */
	if ((kind != IMAGE_JIT && kind != IMAGE_ANON) || old.flags & FRAME_INTERPRETED ||
	    profile->symbols.items[old.symbol].load & LOAD_FROM_RUNTIME ||
	    (was_reached && profile->symbols.items[old.symbol].code))
		return NULL;

	struct runtime_addr address = { old.address.value };
	uint64_t time = fixup->pending->sample.time;
	struct jit_lookup lookup = was_reached ? jit_find_again(fixup->jit, address, time)
					       : jit_find(fixup->jit, address, time);
	if (!lookup.code && was_reached && kind == IMAGE_JIT)
		return NULL;
	fixup->fixed->is_final &= lookup.is_final;
	fixup->fixed->is_ambiguous |= is_leaf && lookup.is_ambiguous;
	if (!lookup.code && profile->images.items[old.image].cause == CAUSE_JIT_GONE)
		return NULL;

	struct code code = { .address = address, .flags = old.flags, .jit_code = lookup.code };
	TRY(code_cache_find_jit(symbolizer->cache, fixup->jit->pid, &code));
	if (!code.frame)
		TRY(symbolizer_jit_frame(symbolizer, fixup->jit->pid, fixup->jit, &code));
	if (code.frame != *frame)
		*row = code.row;
	*frame = code.frame;
	return NULL;
}

/*
 * Given the leaf's real unwind row, returns the caller that the frame-pointer walk skipped, or 0.
 */
static frame_id skipped_caller(const struct cpu *cpu, const struct leaf_caller_candidates *leaf,
			       const struct cfi_row *row)
{
	if (!cpu || row->kind != ROW_CFI || row->cfa.kind != RULE_REGISTER ||
	    row->cfa.source != cpu->stack_pointer)
		return 0;

	struct register_rule return_address = cfi_row_rule(row, cpu->program_counter);
	if (return_address.kind != RULE_OFFSET)
		return 0;

	uint64_t words =
		(uint64_t)((int64_t)row->cfa.offset + return_address.offset) / cpu->word_size;
	return words < ARRAY_COUNT(leaf->callers) ? leaf->callers[words] : 0;
}

/*
 * The same for a CPU with a link register: see link_register.h. The walk may have taken that caller
 * already, and then *next moves past it.
 */
static struct error *caller_in_link_register(const struct fixup *fixup, frame_id leaf,
					     const struct cfi_row *row, node_id *next,
					     frame_id *skipped)
{
	const struct cpu *cpu = fixup->resolver->options.walker.cpu;
	const struct profile *profile = fixup->resolver->options.symbolizer->profile;
	frame_id caller = fixup->pending->leaf.callers[0];
	if (!caller || !cpu || cpu->link_register == NO_REGISTER)
		return NULL;

	bool is_next = *next && profile_leaf(profile, *next)->address.value ==
					profile->frames.items[caller].address.value;
	bool is_caller = row->kind == ROW_CFI && !row->keeps_frame_pointer;
	if (row->kind == ROW_FRAME_POINTER && !is_next) {
		const struct cfi_row *unused;
		frame_id named = caller;
		TRY(resymbolize(fixup, false, &named, &unused));
		symbol_id symbol = profile->frames.items[named].symbol;
		is_caller = symbol && symbol != profile->frames.items[leaf].symbol;
	}
	if (is_caller && is_next)
		*next = profile->nodes.items[*next].caller;
	*skipped = is_caller ? caller : 0;
	return NULL;
}

struct error *stack_fixup(struct resolver *resolver, const struct jit *jit,
			  struct pending_sample *pending, struct fixed_stack *fixed)
{
	const struct fixup fixup = { resolver, jit, pending, fixed };
	struct profile *profile = resolver->options.symbolizer->profile;
	struct frame_list *list = &resolver->list;
	struct sample_key *key = &fixed->key;
	frame_id skipped = 0;

	*fixed = (struct fixed_stack){ .key = pending->sample.site, .is_final = true };
	list->count = 0;
	for (node_id at = key->node; skipped || at;) {
		if (list->count == STACK_MAX_FRAMES) {
			key->stack_end = STACK_TOO_DEEP;
			break;
		}

		const struct cfi_row *row = NULL;
		frame_id *frame = &list->frames[list->count++];
		*frame = skipped ? skipped : profile->nodes.items[at].frame;
		at = skipped ? at : profile->nodes.items[at].caller;
		skipped = 0;
		TRY(resymbolize(&fixup, list->count == 1, frame, &row));
		if (!row || key->stack_end == STACK_ABSENT)
			continue;

		bool is_leaf = list->count - 1 == pending->leaf.depth;
		if (is_leaf)
			TRY(caller_in_link_register(&fixup, *frame, row, &at, &skipped));
		if (row->keeps_frame_pointer && !skipped)
			continue;
		if (is_leaf && !skipped)
			skipped = skipped_caller(resolver->options.walker.cpu, &pending->leaf, row);
		pending->leaf = (struct leaf_caller_candidates){ 0 };
		if (!skipped) {
			key->stack_end = STACK_JIT_NO_FP;
			break;
		}
	}
	return stack_tree_intern(&resolver->tree, profile, list, &key->node);
}
