// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Folded stacks, the input of flame graph tools: "comm;outermost;...;leaf SAMPLES", or inverted,
 * "comm;leaf;...;outermost SAMPLES".
 */
#include <inttypes.h>
#include <math.h>

#include "libbase/message.h"
#include "libbase/text.h"
#include "report/data/wall_time.h"
#include "report/export/exporter.h"
#include "report/views/calltree.h"

/* The format has no escapes, so a semicolon in a name becomes a colon. */
static void put_frame(struct buffer *line, const char *name)
{
	size_t start = line->bytes.count;
	text_escape(line, name);
	for (size_t i = start; i < line->bytes.count; i++) {
		if (line->bytes.items[i] == ';')
			line->bytes.items[i] = ':';
	}
}

static void drop_frame(struct buffer *line)
{
	const uint8_t *last = memrchr(line->bytes.items, ';', line->bytes.count);
	line->bytes.count = (size_t)(last - line->bytes.items);
}

static struct error *put_stacks(const struct calltree *tree, const struct call_root *root,
				struct output *output)
{
	AUTO_BUFFER struct buffer line = { 0 };
	const char *comm = key_cell(tree->data, KEY_COMM, root->group.values[KEY_COMM]).text;
	put_frame(&line, comm ? comm : UNKNOWN_NAME);

	for (struct call_walk walk = call_walk_start(tree, root); call_walk_next(&walk);) {
		TRY(buffer_check(&line));
		if (walk.is_leaving) {
			drop_frame(&line);
			continue;
		}
		buffer_put_u8(&line, ';');
		put_frame(&line, call_function(tree, walk.call)->label);
		struct weight weight = call_remainder(tree, walk.call);
		if (weight.samples) {
			buffer_put(&output->pending, line.bytes.items, line.bytes.count);
			buffer_printf(
				&output->pending, " %" PRIu64 "\n",
				wall_time_count(tree->data, root->group.values[KEY_EVENT], weight));
			TRY(output_flush_if_full(output));
		}
	}
	return NULL;
}

static struct error *export_folded(const struct export_job *job, struct output *output)
{
	CLEANUP(calltree_deinit) struct calltree tree = { 0 };
	TRY(calltree_build_by_label(&tree, job->data, &(struct key_list){ { KEY_COMM }, 1 }));
	if (!tree.roots.count)
		return NULL;
	if (job->is_inverted)
		TRY(calltree_invert(&tree, 0));

	event_id event = tree.roots.items[0].group.values[KEY_EVENT];
	if (tree.roots.items[tree.roots.count - 1].group.values[KEY_EVENT] != event)
		message("folded stacks hold one event, so these are of %s alone; "
			"choose another with event:NAME",
			key_cell(job->data, KEY_EVENT, event).label);
	uint64_t period = wall_time_count_period(job->data, event);
	if (period != dataset_mean_period(job->data, event))
		message("the runs were sampled at different rates, so the counts are in units of "
			"%s",
			duration_text(period).text);
	FOR_EACH(root, &tree.roots) {
		if (root->group.values[KEY_EVENT] == event)
			TRY(put_stacks(&tree, root, output));
	}
	return NULL;
}

struct stack {
	string_id line;
	struct weight weights[SIDES];
};

struct diff_stacks {
	struct string_pool lines;
	TABLE(string_id, struct stack) table;
	struct weight totals[SIDES];
};

static void stacks_deinit(struct diff_stacks *stacks)
{
	table_deinit(&stacks->table);
	string_pool_deinit(&stacks->lines);
}

static struct error *add_stack(struct diff_stacks *stacks, const struct buffer *line,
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

static struct error *add_tree(struct diff_stacks *stacks, const struct profile_diff *diff,
			      enum side side, const struct calltree *tree,
			      const struct call_root *root)
{
	const struct diff_side *own = &diff->sides[side];
	AUTO_BUFFER struct buffer line = { 0 };

	put_frame(&line, diff->files.items[own->files[root->group.values[KEY_APPLICATION]]].label);
	for (struct call_walk walk = call_walk_start(tree, root); call_walk_next(&walk);) {
		if (walk.is_leaving) {
			drop_frame(&line);
			continue;
		}
		const struct matched_function *match =
			&diff->matches.items[own->matches.items[walk.call->function]];
		buffer_put_u8(&line, ';');
		put_frame(&line, match->label);
		if (match->is_unmatchable)
			buffer_printf(&line, " [%s]", side_name(side));
		TRY(buffer_check(&line));
		struct weight weight = call_remainder(tree, walk.call);
		if (weight.samples)
			TRY(add_stack(stacks, &line, side, weight));
	}
	return NULL;
}

static uint64_t count_of(const struct profile_diff *diff, enum side side, struct weight weight)
{
	return wall_time_count(&diff->sides[side].data, diff->sides[side].event, weight);
}

static double sample_cost(const struct diff_stacks *stacks, const struct profile_diff *diff,
			  enum side side)
{
	struct weight total = stacks->totals[side];
	return gaps_estimate_cost(&diff->gaps[side], total) / (double)count_of(diff, side, total);
}

/* The format has no periods, so a count must stand for the same cost on both sides. */
static double scale_of_before(const struct diff_stacks *stacks, const struct profile_diff *diff)
{
	static const double same_rate = 0.01;

	if (!stacks->totals[SIDE_BEFORE].samples || !stacks->totals[SIDE_AFTER].samples)
		return 1;
	double scale =
		sample_cost(stacks, diff, SIDE_BEFORE) / sample_cost(stacks, diff, SIDE_AFTER);
	if (fabs(scale - 1) < same_rate)
		return 1;
	message("the sides kept samples at different rates, so the first counts are scaled by %.3g",
		scale);
	return scale;
}

/* Each line has two counts, which flamegraph.pl draws as a differential graph. */
static struct error *export_folded_diff(const struct export_diff_job *job, struct output *output)
{
	static const struct key_list by_application = { { KEY_APPLICATION }, 1 };
	struct profile_diff *diff = job->diff;
	CLEANUP(stacks_deinit) struct diff_stacks stacks = { 0 };
	CLEANUP(calltree_deinit) struct calltree before = { 0 };
	CLEANUP(calltree_deinit) struct calltree after = { 0 };
	struct calltree *trees[SIDES] = { &before, &after };

	/* A function's label is final only once both sides are matched. */
	for (enum side side = 0; side < SIDES; side++) {
		TRY(calltree_build(trees[side], &diff->sides[side].data, &by_application));
		if (job->is_inverted)
			TRY(calltree_invert(trees[side], 0));
		TRY(profile_diff_match_functions(diff, side));
	}
	for (enum side side = 0; side < SIDES; side++) {
		FOR_EACH(root, &trees[side]->roots)
			TRY(add_tree(&stacks, diff, side, trees[side], root));
	}

	double scale = scale_of_before(&stacks, diff);
	FOR_EACH(stack, &stacks.table) {
		buffer_printf(
			&output->pending, "%s %.0f %" PRIu64 "\n",
			string_pool_text(&stacks.lines, stack->line),
			scale * (double)count_of(diff, SIDE_BEFORE, stack->weights[SIDE_BEFORE]),
			count_of(diff, SIDE_AFTER, stack->weights[SIDE_AFTER]));
		TRY(output_flush_if_full(output));
	}
	return NULL;
}

const struct exporter folded_exporter = {
	.write = export_folded,
	.write_diff = export_folded_diff,
	.scope = SCOPE_STACK,
	.can_invert = true,
};
