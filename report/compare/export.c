// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/export.h"

#include <inttypes.h>
#include <math.h>

#include "libbase/message.h"
#include "report/formats/json_value.h"
#include "report/html/payload.h"
#include "report/views/calltree.h"

struct stack {
	string_id line;
	struct weight weights[SIDES];
};

struct paired_stacks {
	struct string_pool lines;
	TABLE(string_id, struct stack) table;
	struct weight totals[SIDES];
};

static void stacks_deinit(struct paired_stacks *stacks)
{
	table_deinit(&stacks->table);
	string_pool_deinit(&stacks->lines);
}

static struct error *add_stack(struct paired_stacks *stacks, const struct buffer *line,
			       enum side side, struct weight weight)
{
	string_id id;
	TRY(string_pool_add_bytes(&stacks->lines, line->bytes.items, line->bytes.count, &id));
	struct stack *stack = table_intern(&stacks->table, &id);
	TRY_ALLOC(stack);
	weight_add(&stack->weights[side], weight);
	weight_add(&stacks->totals[side], weight);
	return NULL;
}

static struct error *add_tree(struct paired_stacks *stacks, const struct pair *pair, enum side side,
			      const struct calltree *tree, const struct call_root *root)
{
	const struct pair_side *own = &pair->sides[side];
	AUTO_BUFFER struct buffer line = { 0 };

	folded_put_frame(&line,
			 pair->files.items[own->files[root->group.values[KEY_APPLICATION]]].label);
	for (struct call_walk walk = call_walk_start(tree, root); call_walk_next(&walk);) {
		if (walk.is_leaving) {
			folded_drop_frame(&line);
			continue;
		}
		const struct paired_routine *routine =
			&pair->routines.items[own->routines.items[walk.call->function]];
		buffer_put_u8(&line, ';');
		folded_put_frame(&line, routine->label);
		if (routine->is_unmatchable)
			buffer_printf(&line, " [%s]", side_name(side));
		TRY(buffer_check(&line));
		if (walk.call->self.samples)
			TRY(add_stack(stacks, &line, side, walk.call->self));
	}
	return NULL;
}

static double sample_cost(const struct paired_stacks *stacks, const struct pair *pair,
			  enum side side)
{
	struct weight total = stacks->totals[side];
	return gaps_estimate_cost(&pair->gaps[side], total) / (double)total.samples;
}

/* The format has no periods, so a count must stand for the same cost on both sides. */
static double scale_of_before(const struct paired_stacks *stacks, const struct pair *pair)
{
	static const double same_rate = 0.01;

	if (!stacks->totals[SIDE_BEFORE].samples || !stacks->totals[SIDE_AFTER].samples)
		return 1;
	double scale =
		sample_cost(stacks, pair, SIDE_BEFORE) / sample_cost(stacks, pair, SIDE_AFTER);
	if (fabs(scale - 1) < same_rate)
		return 1;
	message("the sides kept samples at different rates, so the first counts are scaled by %.3g",
		scale);
	return scale;
}

struct error *compare_export_folded(struct pair *pair, struct output *output)
{
	static const struct key_list by_application = { { KEY_APPLICATION }, 1 };
	CLEANUP(stacks_deinit) struct paired_stacks stacks = { 0 };
	CLEANUP(calltree_deinit) struct calltree before = { 0 };
	CLEANUP(calltree_deinit) struct calltree after = { 0 };
	struct calltree *trees[SIDES] = { &before, &after };

	/* A routine's label is settled only once both sides are matched. */
	for (enum side side = 0; side < SIDES; side++) {
		TRY(calltree_build(trees[side], &pair->sides[side].data, &by_application));
		TRY(pair_match_functions(pair, side));
	}
	for (enum side side = 0; side < SIDES; side++) {
		FOR_EACH(root, &trees[side]->roots)
			TRY(add_tree(&stacks, pair, side, trees[side], root));
	}

	double scale = scale_of_before(&stacks, pair);
	FOR_EACH(stack, &stacks.table) {
		buffer_printf(&output->pending, "%s %.0f %" PRIu64 "\n",
			      string_pool_text(&stacks.lines, stack->line),
			      scale * (double)stack->weights[SIDE_BEFORE].samples,
			      stack->weights[SIDE_AFTER].samples);
		TRY(output_spill(output));
	}
	return NULL;
}

/* The page gets both profiles whole, with each function's routine, and lays one over the other. */
struct error *compare_export_html(struct pair *pair, bool omits_source, struct output *output)
{
	AUTO_BUFFER struct buffer json = { 0 };

	buffer_put_text(&json, "{\"sides\":[");
	for (enum side side = 0; side < SIDES; side++) {
		struct pair_side *own = &pair->sides[side];
		/* The page shows only the later side's source. */
		struct export_job job = { &own->data, &own->caveats,
					  omits_source || side == SIDE_BEFORE };

		buffer_put_text(&json, side == SIDE_BEFORE ? "{\"stored\":" : ",{\"stored\":");
		TRY(html_put_payload(&json, &job));
		TRY(pair_match_functions(pair, side));
		buffer_put_text(&json, ",\"event\":");
		json_put_text(&json, pair_event_name(pair, side));
		buffer_printf(&json, ",\"costScale\":%.6f", gaps_scale(&pair->gaps[side]));
		buffer_put_text(&json, ",\"routines\":[");
		for (size_t i = 0; i < own->routines.count; i++)
			buffer_printf(&json, "%s%" PRIu32, i ? "," : "", own->routines.items[i]);
		buffer_put_text(&json, "]}");
	}
	buffer_put_text(&json, "]}");
	TRY(buffer_check(&json));
	return html_put_page(&json, output);
}
