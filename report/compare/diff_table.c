// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/diff_table.h"

/* How much of one image has names that can be matched, on each side. */
struct name_coverage {
	uint64_t named[SIDES];
	uint64_t unmatched[SIDES];
};

/* A stack on its way into an inverted tree. */
struct pending_stack {
	struct weight weight;
	const struct call_root *root;
	enum side side;
	call_id frame; /* the innermost call that is still to be placed */
	uint32_t next; /* in its list: an index among the stacks plus one, or 0 */
};

/* A row of an inverted tree whose children are still to be added. */
struct pending_row {
	uint32_t row;	 /* an index plus one, or 0 for what is above the first level */
	uint32_t stacks; /* the head of the list of those that pass through it */
};

struct builder {
	struct diff_table *table;
	struct profile_diff *diff;
	const struct view *view;
	bool has_key[KEY_KINDS];
	struct name_coverage *coverage; /* by matched file */
	SET(struct diff_key) keys;	/* of the latest rows: all that can still be added to */
	const struct calltree *const *trees; /* by side */
	VECTOR(uint32_t) path;		     /* the rows of the calls that a walk is in */
	VECTOR(uint32_t) open_calls;	     /* by row: how often it is in `path` */
	VECTOR(struct pending_stack) stacks;
	VECTOR(struct pending_row) pending;
};

static void builder_deinit(struct builder *builder)
{
	vector_deinit(&builder->pending);
	vector_deinit(&builder->stacks);
	vector_deinit(&builder->open_calls);
	vector_deinit(&builder->path);
	table_deinit(&builder->keys);
	free(builder->coverage);
}

void diff_table_deinit(struct diff_table *table)
{
	vector_deinit(&table->symbols);
	vector_deinit(&table->changes);
	vector_deinit(&table->rows);
}

bool diff_table_reaches(const struct diff_table *table, uint32_t row, double percent)
{
	const struct weight *weights = table->changes.items[row].weights;
	const struct weight *totals = table->total.weights;

	return weight_percent(weights[SIDE_BEFORE], totals[SIDE_BEFORE]) >= percent ||
	       weight_percent(weights[SIDE_AFTER], totals[SIDE_AFTER]) >= percent;
}

/* `values` is by key, in the side's own ids. Its functions must have been matched. */
static struct error *find_row(struct builder *builder, enum side side, uint32_t parent,
			      const uint32_t *values, uint32_t *index)
{
	struct diff_table *table = builder->table;
	const struct diff_side *own = &builder->diff->sides[side];
	const struct profile_image *images = own->data.profile.images.items;
	struct diff_key key = { .parent = parent, .state = values[KEY_STATE] };

	if (builder->has_key[KEY_APPLICATION])
		key.application = own->files[values[KEY_APPLICATION]];
	if (builder->has_key[KEY_IMAGE])
		key.image =
			values[KEY_IMAGE] ? own->files[images[values[KEY_IMAGE]].path] : NO_FILE;
	if (builder->has_key[KEY_SYMBOL])
		key.symbol = own->matches.items[values[KEY_SYMBOL]];
	if (builder->has_key[KEY_FUNCTION])
		key.function = own->matches.items[values[KEY_FUNCTION]];

	size_t first = table->rows.count - builder->keys.count;
	const struct diff_key *known = table_intern(&builder->keys, &key);
	TRY_ALLOC(known);
	*index = (uint32_t)first + table_index(&builder->keys, known);
	if (*index < table->rows.count)
		return NULL;

	uint32_t depth = parent ? table->rows.items[parent - 1].depth + 1 : 0;
	TRY(vector_push(&table->rows,
			(struct diff_row){ .key = key, .depth = depth, .is_selected = true }));
	return vector_push(&table->changes, (struct change){ 0 });
}

static void add_coverage(struct builder *builder, enum side side, function_id function,
			 struct weight weight)
{
	const struct profile_diff *diff = builder->diff;
	const struct matched_function *match =
		&diff->matches.items[diff->sides[side].matches.items[function]];
	struct name_coverage *image = &builder->coverage[match->key.file];

	if (match->key.kind != FUNCTION_TRUNCATED)
		(match->is_unmatchable ? image->unmatched : image->named)[side] += weight.samples;
}

static struct error *add_flat_side(struct builder *builder, enum side side)
{
	struct diff_table *table = builder->table;
	struct dataset *data = &builder->diff->sides[side].data;
	enum key named_by = builder->has_key[KEY_SYMBOL] ? KEY_SYMBOL : KEY_FUNCTION;

	FOR_EACH(each, &data->counts) {
		const struct profile_count *count = *each;
		uint32_t values[KEY_KINDS] = { 0 };
		uint32_t row;
		TRY(key_values(data, &builder->view->levels[0], &count->site, values));
		TRY(profile_diff_match_functions(builder->diff, side));
		TRY(find_row(builder, side, 0, values, &row));

		weight_add(&table->changes.items[row].weights[side], count->weight);
		weight_add(&table->total.weights[side], count->weight);
		if (builder->has_key[named_by])
			add_coverage(builder, side, values[named_by], count->weight);
	}
	return NULL;
}

static struct error *find_call_row(struct builder *builder, enum side side, uint32_t parent,
				   const struct call_root *root, const struct call *call,
				   uint32_t *row)
{
	const struct calltree *tree = builder->trees[side];
	struct call_group all = call_values(tree, root, call);
	TRY(find_row(builder, side, parent, all.values, row));

	struct change *changes = builder->table->changes.items;
	if (call_function(tree, call)->key.kind == FUNCTION_TRUNCATED ||
	    (parent && changes[parent - 1].truncation == TRUNCATION_RAISES))
		changes[*row].truncation = TRUNCATION_RAISES;
	else if (parent || !builder->view->is_inverted)
		changes[*row].truncation = TRUNCATION_LOWERS;
	return NULL;
}

/*
 * Adds a call to an inclusive list or to a tree. A sample counts once for a row, even if its stack
 * passes through the row again, as it does under recursion or in a function's clone.
 */
static struct error *enter_call(struct builder *builder, enum side side,
				const struct call_root *root, const struct call *call)
{
	struct diff_table *table = builder->table;
	bool has_parent = builder->view->compared == VIEW_TREE && builder->path.count;
	uint32_t parent = has_parent ? builder->path.items[builder->path.count - 1] + 1 : 0;
	uint32_t index;
	TRY(find_call_row(builder, side, parent, root, call, &index));
	if (index == builder->open_calls.count)
		TRY(vector_push(&builder->open_calls, 0));

	struct diff_row *row = &table->rows.items[index];
	weight_add(&row->self[side], call->self);
	if (!builder->open_calls.items[index]++)
		weight_add(&table->changes.items[index].weights[side], call->total);
	return vector_push(&builder->path, index);
}

static struct error *add_calls(struct builder *builder, enum side side,
			       const struct call_root *root)
{
	for (struct call_walk walk = call_walk_start(builder->trees[side], root);
	     call_walk_next(&walk);) {
		if (walk.is_leaving)
			builder->open_calls.items[builder->path.items[--builder->path.count]]--;
		else
			TRY(enter_call(builder, side, root, walk.call));
	}
	return NULL;
}

static struct error *list_stacks(struct builder *builder, enum side side,
				 const struct call_root *root)
{
	for (struct call_walk walk = call_walk_start(builder->trees[side], root);
	     call_walk_next(&walk);) {
		if (walk.is_leaving || !walk.call->self.samples)
			continue;
		struct pending_stack stack = { .weight = walk.call->self,
					       .root = root,
					       .side = side,
					       .frame = (call_id)(walk.call - walk.calls),
					       .next = (uint32_t)builder->stacks.count };
		TRY(vector_push(&builder->stacks, stack));
	}
	return NULL;
}

/* Adds the stack's next frame below `parent`, and moves the stack to the list of that row. */
static struct error *place_frame(struct builder *builder, uint32_t parent,
				 struct pending_stack *stack)
{
	struct diff_table *table = builder->table;
	const struct call *frame = &builder->trees[stack->side]->calls.items[stack->frame];
	size_t known_rows = table->rows.count;
	uint32_t row;

	TRY(find_call_row(builder, stack->side, parent, stack->root, frame, &row));
	if (row == known_rows)
		TRY(vector_push(&builder->pending, (struct pending_row){ .row = row + 1 }));
	weight_add(&table->changes.items[row].weights[stack->side], stack->weight);
	if (!parent)
		weight_add(&table->rows.items[row].self[stack->side], stack->weight);

	stack->frame = frame->parent;
	if (stack->frame == stack->root->top)
		return NULL;
	struct pending_row *child =
		&builder->pending.items[builder->pending.count - (table->rows.count - row)];
	stack->next = child->stacks;
	child->stacks = (uint32_t)(stack - builder->stacks.items) + 1;
	return NULL;
}

static struct error *add_children(struct builder *builder, struct pending_row parent)
{
	/* Most rows have one child. Clearing a table takes as long as it has ever been large. */
	if (builder->keys.count > 1)
		table_deinit(&builder->keys);
	else
		table_clear(&builder->keys);

	for (uint32_t at = parent.stacks, next; at; at = next) {
		struct pending_stack *stack = &builder->stacks.items[at - 1];
		next = stack->next;
		TRY(place_frame(builder, parent.row, stack));
	}
	return NULL;
}

static bool needs_children(const struct builder *builder, uint32_t row)
{
	return change_samples(&builder->table->changes.items[row]) >= MIN_TESTED_PATH_SAMPLES ||
	       diff_table_reaches(builder->table, row, builder->view->threshold);
}

/*
 * Works as calltree_invert() does, but on both sides at once. Inverting each side alone would cut
 * off a path that is light there and heavy on the other.
 */
static struct error *invert_stacks(struct builder *builder)
{
	TRY(add_children(builder, (struct pending_row){ 0, (uint32_t)builder->stacks.count }));
	while (builder->pending.count) {
		struct pending_row next = builder->pending.items[--builder->pending.count];
		if (needs_children(builder, next.row - 1))
			TRY(add_children(builder, next));
	}
	return NULL;
}

static struct error *add_flat_profile(struct builder *builder, enum side side)
{
	struct diff_table *table = builder->table;
	struct diff_side *own = &builder->diff->sides[side];

	FOR_EACH(each, &own->data.counts) {
		const struct profile_count *count = *each;
		frame_id leaf = own->data.profile.nodes.items[count->site.node].frame;
		function_id symbol;
		TRY(names_resolve(&own->data.names, leaf, &symbol));
		TRY(profile_diff_match_functions(builder->diff, side));

		match_id match = own->matches.items[symbol];
		while (table->symbols.count <= match)
			TRY(vector_push(&table->symbols, (struct change){ 0 }));
		weight_add(&table->symbols.items[match].weights[side], count->weight);
		weight_add(&table->total.weights[side], count->weight);
		if (dataset_is_truncated(&own->data, &count->site))
			weight_add(&table->truncated[side], count->weight);
	}
	return NULL;
}

static struct error *add_stack_side(struct builder *builder, enum side side)
{
	const struct calltree *tree = builder->trees[side];

	TRY(profile_diff_match_functions(builder->diff, side));
	TRY(add_flat_profile(builder, side));
	for (call_id id = 1; id < tree->calls.count; id++) {
		const struct call *call = &tree->calls.items[id];
		if (call->parent)
			add_coverage(builder, side, call->function, call->total);
	}
	FOR_EACH(root, &tree->roots)
		TRY(builder->view->is_inverted ? list_stacks(builder, side, root)
					       : add_calls(builder, side, root));
	return NULL;
}

/* The function that decides whether a row can be matched and is selected. */
static match_id function_of(const struct builder *builder, const struct diff_row *row)
{
	return builder->has_key[KEY_SYMBOL] ? row->key.symbol : row->key.function;
}

/* In an inclusive list, -i and -e choose rows. A row stays if either side chooses its function. */
static struct error *select_rows(struct builder *builder)
{
	const struct profile_diff *diff = builder->diff;
	AUTO_FREE bool *is_selected = calloc(diff->matches.count + 1, sizeof(bool));
	TRY_ALLOC(is_selected);

	for (enum side side = 0; side < SIDES; side++) {
		const struct diff_side *own = &diff->sides[side];
		for (function_id id = 0; id < own->matches.count; id++)
			is_selected[own->matches.items[id]] |= selection_matches_function(
				own->data.selection, names_function(&own->data.names, id));
	}
	FOR_EACH(row, &builder->table->rows)
		row->is_selected = is_selected[function_of(builder, row)];
	return NULL;
}

/* If only one side's build is stripped, the functions that it cannot name look new or removed. */
static bool is_hidden_by_stripping(const struct name_coverage *image, const struct change *change)
{
	for (enum side side = 0; side < SIDES; side++) {
		if (!change->weights[side].samples && image->unmatched[side] > image->named[side] &&
		    image->named[!side] > image->unmatched[!side])
			return true;
	}
	return false;
}

/* A path of calls cannot be matched if any function on it cannot. */
static void mark_unmatched(struct builder *builder)
{
	struct diff_table *table = builder->table;
	struct change *changes = table->changes.items;

	FOR_EACH(row, &table->rows) {
		const struct matched_function *match =
			&builder->diff->matches.items[function_of(builder, row)];
		struct change *change = &changes[row - table->rows.items];
		bool has_image = match->key.kind != FUNCTION_TRUNCATED;
		uint32_t parent = row->key.parent;

		if (match->is_unmatchable ||
		    (has_image &&
		     is_hidden_by_stripping(&builder->coverage[match->key.file], change)) ||
		    (parent && changes[parent - 1].verdict == VERDICT_UNMATCHED))
			change->verdict = VERDICT_UNMATCHED;
	}
}

struct error *diff_table_build(struct diff_table *table, struct profile_diff *diff,
			       const struct view *view, const struct calltree *const trees[SIDES])
{
	CLEANUP(builder_deinit)
	struct builder builder = {
		.table = table,
		.diff = diff,
		.view = view,
		.trees = trees,
		.coverage = calloc(diff->files.count, sizeof(struct name_coverage)),
	};
	TRY_ALLOC(builder.coverage);
	FOR_EACH(key, &view->levels[0])
		builder.has_key[*key] = true;

	for (enum side side = 0; side < SIDES; side++)
		TRY(view->compared == VIEW_FLAT ? add_flat_side(&builder, side)
						: add_stack_side(&builder, side));
	if (view->is_inverted)
		TRY(invert_stacks(&builder));
	if (diff->sides[SIDE_AFTER].data.selection->scope == SCOPE_ROWS)
		TRY(select_rows(&builder));
	if (key_list_has_function(&view->levels[0]))
		mark_unmatched(&builder);
	return NULL;
}
