// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/calltree.h"

/* The counts whose stacks share a base call: a tree's top, or its "[truncated]" call. */
struct batch {
	struct batch_key {
		struct call_group group;
		uint32_t is_truncated;
	} key;
	uint32_t last_count; /* an index among the plan's counts, plus one */
};

/* Most calls have one child, which needs no look-up. Only the further ones are in a table. */
struct sibling {
	struct sibling_key {
		call_id parent;
		function_id function;
	} key;
	call_id child;
};

struct label_owner {
	const char *label;    /* equal labels are one string */
	function_id function; /* plus one */
};

struct plan {
	const struct profile_count *const *counts;
	size_t count;
	bool is_part;
	bool merges_by_label;
};

struct builder {
	struct calltree *tree;
	struct dataset *data;
	struct plan plan;
	TABLE(const char *, struct label_owner) labels;
	TABLE(struct call_group, struct call_root) roots;
	TABLE(struct batch_key, struct batch) batches;
	uint32_t *earlier_counts; /* links the counts of each batch */
	TABLE(struct sibling_key, struct sibling) branches;
	call_id *node_calls; /* by node id; those from before the present batch are stale */
	VECTOR(node_id) path;
	VECTOR(call_id) siblings;
};

static void builder_deinit(struct builder *builder)
{
	vector_deinit(&builder->siblings);
	vector_deinit(&builder->path);
	free(builder->node_calls);
	table_deinit(&builder->branches);
	free(builder->earlier_counts);
	table_deinit(&builder->batches);
	table_deinit(&builder->roots);
	table_deinit(&builder->labels);
}

static struct error *add_call(struct calltree *tree, call_id parent, function_id function,
			      call_id *id)
{
	*id = (call_id)tree->calls.count;
	return vector_push(&tree->calls, (struct call){ .parent = parent, .function = function });
}

static struct error *merge_by_name(struct builder *builder, function_id *function)
{
	struct label_owner *owner = table_intern(
		&builder->labels, &names_function(&builder->data->names, *function)->label);
	TRY_ALLOC(owner);
	if (!owner->function)
		owner->function = *function + 1;
	*function = owner->function - 1;
	return NULL;
}

/* Moves *at to its child for `function`, which is made if it is new. */
static struct error *descend(struct builder *builder, call_id *at, function_id function)
{
	struct calltree *tree = builder->tree;
	call_id parent = *at;
	call_id first = tree->calls.items[parent].first_child;

	if (builder->plan.merges_by_label)
		TRY(merge_by_name(builder, &function));
	if (!first) {
		TRY(add_call(tree, parent, function, at));
		tree->calls.items[parent].first_child = *at;
	} else if (tree->calls.items[first].function == function) {
		*at = first;
	} else {
		struct sibling_key key = { parent, function };
		struct sibling *branch = table_intern(&builder->branches, &key);
		TRY_ALLOC(branch);
		if (!branch->child) {
			TRY(add_call(tree, parent, function, &branch->child));
			struct call *calls = tree->calls.items;
			calls[branch->child].next_sibling = calls[first].next_sibling;
			calls[first].next_sibling = branch->child;
		}
		*at = branch->child;
	}
	return NULL;
}

/*
 * Adds a stack below `base`. Only the nodes that no earlier stack of the batch shared are resolved.
 */
static struct error *add_stack(struct builder *builder, call_id base,
			       const struct profile_count *count)
{
	const struct profile_node *nodes = builder->data->profile.nodes.items;
	node_id node = count->site.node;

	for (; node && builder->node_calls[node] <= base; node = nodes[node].caller)
		TRY(vector_push(&builder->path, node));

	call_id at = node ? builder->node_calls[node] : base;
	while (builder->path.count) {
		node = builder->path.items[--builder->path.count];
		struct function_chain chain;
		TRY(names_expand(&builder->data->names, nodes[node].frame, &chain));
		FOR_EACH(function, &chain)
			TRY(descend(builder, &at, *function));
		builder->node_calls[node] = at;
	}
	weight_add(&builder->tree->calls.items[at].self, count->weight);
	return NULL;
}

/*
 * Each batch starts with a new call, so its call ids are higher than those of earlier batches.
 * add_stack() relies on that to recognize stale entries in `node_calls`.
 */
static struct error *add_batch(struct builder *builder, const struct batch *batch)
{
	struct call_root *root = table_intern(&builder->roots, &batch->key.group);
	TRY_ALLOC(root);
	if (!root->top)
		TRY(add_call(builder->tree, 0, 0, &root->top));

	call_id base = root->top;
	if (batch->key.is_truncated) {
		function_id truncated;
		TRY(names_truncated(&builder->data->names, &truncated));
		TRY(descend(builder, &base, truncated));
	}
	for (uint32_t at = batch->last_count; at; at = builder->earlier_counts[at - 1])
		TRY(add_stack(builder, base, builder->plan.counts[at - 1]));
	return NULL;
}

/* Complete stacks go first, because their batch must be the one that creates the tree's top. */
static struct error *add_batches(struct builder *builder)
{
	FOR_EACH(batch, &builder->batches) {
		if (!batch->key.is_truncated)
			TRY(add_batch(builder, batch));
	}
	FOR_EACH(batch, &builder->batches) {
		if (batch->key.is_truncated)
			TRY(add_batch(builder, batch));
	}
	return NULL;
}

static struct error *form_batches(struct builder *builder)
{
	struct dataset *data = builder->data;

	for (uint32_t i = 0; i < builder->plan.count; i++) {
		const struct sample_key *site = &builder->plan.counts[i]->site;
		struct batch_key key = { .is_truncated = dataset_is_truncated(data, site) };
		TRY(key_values(data, &builder->tree->keys, site, key.group.values));

		struct batch *batch = table_intern(&builder->batches, &key);
		TRY_ALLOC(batch);
		builder->earlier_counts[i] = batch->last_count;
		batch->last_count = i + 1;
	}
	return NULL;
}

static int compare_calls(const void *left, const void *right, void *context)
{
	const struct calltree *tree = context;
	const struct call *a = &tree->calls.items[*(const call_id *)left];
	const struct call *b = &tree->calls.items[*(const call_id *)right];

	int order = weight_compare(b->total, a->total);
	return order ? order : names_compare(&tree->data->names, a->function, b->function);
}

static struct error *sort_children(struct builder *builder, struct call *parent)
{
	struct call *calls = builder->tree->calls.items;

	builder->siblings.count = 0;
	for (call_id child = parent->first_child; child; child = calls[child].next_sibling)
		TRY(vector_push(&builder->siblings, child));
	qsort_r(builder->siblings.items, builder->siblings.count, sizeof(call_id), compare_calls,
		builder->tree);

	call_id *link = &parent->first_child;
	FOR_EACH(child, &builder->siblings) {
		*link = *child;
		link = &calls[*child].next_sibling;
	}
	*link = 0;
	return NULL;
}

/* From the last call to the first, children come before their parent. */
static struct error *sum_and_sort(struct builder *builder)
{
	struct call *calls = builder->tree->calls.items;

	for (size_t id = builder->tree->calls.count - 1; id > 0; id--) {
		struct call *call = &calls[id];
		weight_add(&call->total, call->self);
		weight_add(&calls[call->parent].total, call->total);
		if (!builder->plan.is_part && calls[call->first_child].next_sibling)
			TRY(sort_children(builder, call));
	}
	return NULL;
}

static int compare_roots(const void *left, const void *right, void *context)
{
	const struct call *calls = context;
	const struct call_root *a = left;
	const struct call_root *b = right;

	int order = COMPARE(a->group.values[KEY_EVENT], b->group.values[KEY_EVENT]);
	if (!order)
		order = weight_compare(calls[b->top].total, calls[a->top].total);
	return order ? order : COMPARE(a->top, b->top);
}

static struct error *build(struct calltree *tree, struct dataset *data, const struct key_list *keys,
			   struct plan plan)
{
	*tree = (struct calltree){
		.data = data,
		.keys = *keys,
		.event_totals = calloc(data->profile.events.count, sizeof(struct weight)),
	};
	CLEANUP(builder_deinit)
	struct builder builder = {
		.tree = tree,
		.data = data,
		.plan = plan,
		.earlier_counts = calloc(plan.count + 1, sizeof(uint32_t)),
		.node_calls = calloc(data->profile.nodes.count, sizeof(call_id)),
	};
	TRY_ALLOC(tree->event_totals && builder.earlier_counts && builder.node_calls);

	call_id none;
	if (!plan.is_part)
		TRY(vector_reserve(&tree->calls, data->profile.nodes.count));
	TRY(add_call(tree, 0, 0, &none));
	TRY(form_batches(&builder));
	TRY(add_batches(&builder));
	TRY(sum_and_sort(&builder));

	TRY(vector_reserve(&tree->roots, builder.roots.count));
	FOR_EACH(root, &builder.roots) {
		tree->roots.items[tree->roots.count++] = *root;
		weight_add(&tree->event_totals[root->group.values[KEY_EVENT]],
			   tree->calls.items[root->top].total);
	}
	qsort_r(tree->roots.items, tree->roots.count, sizeof(struct call_root), compare_roots,
		tree->calls.items);
	return NULL;
}

static struct plan plan_all(const struct dataset *data, bool merges_by_label)
{
	return (struct plan){ .counts = data->counts.items,
			      .count = data->counts.count,
			      .merges_by_label = merges_by_label };
}

struct error *calltree_build(struct calltree *tree, struct dataset *data,
			     const struct key_list *keys)
{
	return build(tree, data, keys, plan_all(data, false));
}

struct error *calltree_build_by_label(struct calltree *tree, struct dataset *data,
				      const struct key_list *keys)
{
	return build(tree, data, keys, plan_all(data, true));
}

struct error *calltree_build_part(struct calltree *tree, struct dataset *data,
				  const struct key_list *keys, size_t first, size_t count)
{
	struct plan plan = { .counts = &data->counts.items[first],
			     .count = count,
			     .is_part = true };
	return build(tree, data, keys, plan);
}

struct error *calltree_locate(const struct calltree *tree, struct names *names, double threshold)
{
	FOR_EACH(root, &tree->roots) {
		struct weight whole = tree->event_totals[root->group.values[KEY_EVENT]];
		for (struct call_walk at = call_walk_start(tree, root); call_walk_next(&at);) {
			at.is_leaving |= weight_percent(at.call->total, whole) < threshold;
			if (!at.is_leaving)
				TRY(names_locate(names, at.call->function));
		}
	}
	return NULL;
}

void calltree_deinit(struct calltree *tree)
{
	free(TAKE(tree->event_totals));
	vector_deinit(&tree->calls);
	vector_deinit(&tree->roots);
}
