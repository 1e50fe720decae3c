// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * In the flow graph, block N is arc N, from a node for its start to one for its end. The arcs
 * between blocks have no cost and no samples.
 */
#include "report/frequency/estimate.h"

/*
 * An interrupt arrives after the instruction that took the time, so a sample is the previous
 * instruction's. A block's first instruction thus gets the samples of whatever led there, and a
 * function's those of the call.
 */
#define COST_OF_REACHING_BLOCK 2
#define COST_OF_REACHING_FUNCTION 4

/* Jump tables are not read. Every indirect jump leads here, and on to any block that needs it. */
#define DISPATCH_NODE (FLOW_OUTSIDE + 1)

/* A small cost on indirect tail calls, so that the fit assumes one only given evidence. */
#define COST_OF_TAIL_CALL 0.1

static uint32_t start_node(size_t block)
{
	return DISPATCH_NODE + 1 + 2 * (uint32_t)block;
}

static uint32_t end_node(size_t block)
{
	return start_node(block) + 1;
}

static struct error *add_arc(struct flow_graph *graph, uint32_t from, uint32_t to)
{
	return vector_push(&graph->arcs, (struct flow_arc){ .from = from, .to = to });
}

static double cost_at(const struct blocks *blocks, const struct block_instruction *instruction)
{
	if (instruction == blocks->instructions.items)
		return COST_OF_REACHING_FUNCTION;
	if (instruction->starts_block)
		return COST_OF_REACHING_BLOCK;
	return instruction->class->kind == INSTRUCTION_PADDING ? 0 : instruction[-1].class->cost;
}

static struct error *add_blocks(struct flow_graph *graph, const struct blocks *blocks)
{
	FOR_EACH(instruction, &blocks->instructions) {
		uint32_t block = instruction->block;
		if (instruction->starts_block)
			TRY(add_arc(graph, start_node(block), end_node(block)));
		graph->arcs.items[block].samples += instruction->samples;
		graph->arcs.items[block].cost += cost_at(blocks, instruction);
	}
	return NULL;
}

/* Adds the ways out of a block. A jump out of the function is a tail call. */
static struct error *add_successors(struct flow_graph *graph, const struct blocks *blocks,
				    size_t block)
{
	const struct block_instruction *last = blocks->all.items[block].last;
	const struct block_instruction *target = blocks_jump_target(blocks, last);
	uint32_t taken = target ? start_node(target->block) : FLOW_OUTSIDE;
	uint32_t next = block + 1 < blocks->all.count ? start_node(block + 1) : FLOW_OUTSIDE;

	switch (last->class->kind) {
	case INSTRUCTION_BRANCH:
		TRY(add_arc(graph, end_node(block), next));
		return add_arc(graph, end_node(block), taken);
	case INSTRUCTION_JUMP:
	case INSTRUCTION_EXIT:
		return add_arc(graph, end_node(block), taken);
	case INSTRUCTION_INDIRECT_JUMP:
		return add_arc(graph, end_node(block), DISPATCH_NODE);
	case INSTRUCTION_PLAIN:
	case INSTRUCTION_PADDING:
	case INSTRUCTION_CALL:
	case INSTRUCTION_INDIRECT_CALL:
		break;
	}
	return add_arc(graph, end_node(block), next);
}

/*
 * Adds a way into each block that has none. It is a case of a switch if the function has an
 * indirect jump, and otherwise an exception handler. An indirect jump may also be a tail call.
 */
static struct error *add_hidden_arcs(struct flow_graph *graph, const struct blocks *blocks)
{
	AUTO_FREE bool *is_entered = calloc(graph->nodes, sizeof(*is_entered));
	TRY_ALLOC(is_entered);
	FOR_EACH(arc, &graph->arcs)
		is_entered[arc->to] = true;

	uint32_t source = is_entered[DISPATCH_NODE] ? DISPATCH_NODE : FLOW_OUTSIDE;
	for (size_t block = 0; block < blocks->all.count; block++) {
		if (!is_entered[start_node(block)])
			TRY(add_arc(graph, source, start_node(block)));
	}

	struct flow_arc tail_call = { .from = DISPATCH_NODE,
				      .to = FLOW_OUTSIDE,
				      .cost = COST_OF_TAIL_CALL };
	return is_entered[DISPATCH_NODE] ? vector_push(&graph->arcs, tail_call) : NULL;
}

struct error *frequency_estimate(struct blocks *blocks, struct flow_graph *graph, double *entries)
{
	size_t count = blocks->all.count;

	graph->nodes = start_node(count);
	graph->arcs.count = 0;
	TRY(add_blocks(graph, blocks));
	TRY(add_arc(graph, FLOW_OUTSIDE, start_node(0)));
	for (size_t block = 0; block < count; block++)
		TRY(add_successors(graph, blocks, block));
	TRY(add_hidden_arcs(graph, blocks));
	TRY(flow_graph_fit(graph));

	for (size_t block = 0; block < count; block++)
		blocks->all.items[block].frequency = graph->arcs.items[block].flow;
	*entries = graph->arcs.items[count].flow;
	return NULL;
}
