// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/export/llvm_calls.h"

struct indirect_call {
	struct elf_vaddr last_byte; /* as a stack's frame has it: the return address less one */
	struct elf_vaddr address;
	double frequency;
};

void calls_deinit(struct calls *calls)
{
	table_deinit(&calls->callees);
	table_deinit(&calls->indirect);
	table_deinit(&calls->targets);
}

static bool is_direct_call(const struct blocks *blocks, const struct block_instruction *instruction)
{
	enum instruction_kind kind = instruction->class->kind;
	return kind == INSTRUCTION_CALL ||
	       (kind == INSTRUCTION_JUMP && !blocks_jump_target(blocks, instruction));
}

struct error *calls_add_caller(struct calls *calls, const struct blocks *blocks)
{
	FOR_EACH(instruction, &blocks->instructions) {
		double frequency = blocks->all.items[instruction->block].frequency;
		if (is_direct_call(blocks, instruction)) {
			struct callee *callee =
				table_intern(&calls->callees, &instruction->operand);
			TRY_ALLOC(callee);
			callee->direct_calls += frequency;
		} else if (instruction->class->kind == INSTRUCTION_INDIRECT_CALL) {
			struct elf_vaddr last = { instruction->address.value + instruction->size -
						  1 };
			struct indirect_call *call = table_intern(&calls->indirect, &last);
			TRY_ALLOC(call);
			call->address = instruction->address;
			call->frequency = frequency;
		}
	}
	return NULL;
}

struct error *calls_add_callee(struct calls *calls, struct callee callee)
{
	struct callee *stored = table_intern(&calls->callees, &callee.start);
	TRY_ALLOC(stored);
	callee.direct_calls = stored->direct_calls;
	*stored = callee;
	return NULL;
}

/*
 * When LLVM inlines a call, it subtracts the call's count from the callee's entries. If that left
 * none, it would optimise the callee for size, though other callers still use it. So of the two
 * estimates, the higher is the safe one.
 */
double callee_entries(const struct callee *callee)
{
	return MAX(callee->entries, callee->direct_calls);
}

/*
 * Samples measure time, so by them alone a slow callee would seem to be called more often than a
 * fast one. Instead, its entries are shared out among its callers in proportion to its samples.
 */
static struct error *add_count(struct calls *calls, const struct profile *profile,
			       const struct profile_count *count)
{
	node_id caller_node = profile->nodes.items[count->site.node].caller;
	const struct profile_frame *leaf = profile_leaf(profile, count->site.node);
	const struct profile_frame *caller = profile_leaf(profile, caller_node);
	if (!caller_node || !leaf->symbol || caller->image != leaf->image)
		return NULL;

	const struct indirect_call *call = table_find(&calls->indirect, &caller->address);
	const struct callee *callee =
		table_find(&calls->callees, &profile->symbols.items[leaf->symbol].start);
	if (!call || !callee || !callee->name)
		return NULL;

	struct call_target_key key = { call->address, callee->start };
	struct call_target *target = table_intern(&calls->targets, &key);
	TRY_ALLOC(target);
	double share = (double)count->weight.samples / (double)callee->samples;
	target->name = callee->name;
	target->frequency =
		MIN(target->frequency + share * callee_entries(callee), call->frequency);
	return NULL;
}

struct error *calls_find_targets(struct calls *calls, const struct export_target *target)
{
	FOR_EACH(count, &target->data->counts) {
		if (export_target_contains(target, &(*count)->site))
			TRY(add_count(calls, &target->data->profile, *count));
	}
	return NULL;
}
