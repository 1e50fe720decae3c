// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/calltree.h"

#include "report/views/ranks.h"
#include "report/views/tuples.h"

enum {
	STACKS_AHEAD = 12,
	MAX_PARTS = 16,
	MIN_PART = 4096, /* calls */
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

/* The call that a node of the profile leads to. It is valid while `stamp` is the builder's. */
struct node_call {
	uint32_t stamp;
	call_id call;
};

/*
 * The counts are added one batch at a time, so that the calls being worked on stay in the CPU's
 * cache. A batch is the counts whose stacks share a base call: a tree's top, or its "[truncated]"
 * call.
 */
struct builder {
	struct calltree *tree;
	struct dataset *data;
	bool merges_by_label;
	call_id *ends;		 /* see calltree_build_unsorted(); may be NULL */
	calltree_visitor *visit; /* NULL if the trees are kept */
	void *context;

	struct tuples batches;	 /* the tag tells whether the stacks are truncated */
	uint32_t *count_batches; /* by the index among the dataset's counts */
	uint32_t *count_order;	 /* those indexes, batch after batch */

	TABLE(const char *, struct label_owner) labels;
	TABLE(struct sibling_key, struct sibling) branches; /* of the present tree */
	call_id base;
	uint32_t stamp;		      /* changes whenever `base` does */
	struct node_call *node_calls; /* by node id */
	node_id ahead[STACKS_AHEAD];  /* see prefetch_stacks() */
	VECTOR(node_id) path;
	VECTOR(call_id) siblings;
};

static void builder_deinit(struct builder *builder)
{
	vector_deinit(&builder->siblings);
	vector_deinit(&builder->path);
	free(builder->node_calls);
	table_deinit(&builder->branches);
	table_deinit(&builder->labels);
	free(builder->count_order);
	free(builder->count_batches);
	tuples_deinit(&builder->batches);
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

	if (builder->merges_by_label)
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

/* Only the nodes that no earlier stack of the batch shared are resolved. */
static struct error *add_stack(struct builder *builder, uint32_t index)
{
	const struct profile_count *count = builder->data->counts.items[index];
	const struct profile_node *nodes = builder->data->profile.nodes.items;
	node_id node = count->site.node;

	for (; node && builder->node_calls[node].stamp != builder->stamp; node = nodes[node].caller)
		TRY(vector_push(&builder->path, node));

	call_id at = node ? builder->node_calls[node].call : builder->base;
	while (builder->path.count) {
		node = builder->path.items[--builder->path.count];
		struct function_chain chain;
		TRY(names_expand(&builder->data->names, nodes[node].frame, &chain));
		FOR_EACH(function, &chain)
			TRY(descend(builder, &at, *function));
		builder->node_calls[node] = (struct node_call){ builder->stamp, at };
	}
	weight_add(&builder->tree->calls.items[at].self, count->weight);
	if (builder->ends)
		builder->ends[index] = at;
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

void calltree_link_children(struct calltree *tree, call_id parent, call_id *children, size_t count)
{
	call_id *link = &tree->calls.items[parent].first_child;

	if (count > 1)
		qsort_r(children, count, sizeof(call_id), compare_calls, tree);
	for (size_t i = 0; i < count; i++) {
		*link = children[i];
		link = &tree->calls.items[children[i]].next_sibling;
	}
	*link = 0;
}

static struct error *sort_children(struct builder *builder, call_id parent)
{
	const struct call *calls = builder->tree->calls.items;

	builder->siblings.count = 0;
	for (call_id child = calls[parent].first_child; child; child = calls[child].next_sibling)
		TRY(vector_push(&builder->siblings, child));
	calltree_link_children(builder->tree, parent, builder->siblings.items,
			       builder->siblings.count);
	return NULL;
}

/* Completes the latest tree. From its last call to its first, children come before their parent. */
static struct error *end_tree(struct builder *builder)
{
	struct calltree *tree = builder->tree;
	struct call *calls = tree->calls.items;
	if (!tree->roots.count)
		return NULL;

	const struct call_root *root = &tree->roots.items[tree->roots.count - 1];
	for (call_id id = (call_id)tree->calls.count - 1; id >= root->top; id--) {
		struct call *call = &calls[id];
		weight_add(&call->total, call->self);
		weight_add(&calls[call->parent].total, call->total);
		if (!builder->visit && !builder->ends && calls[call->first_child].next_sibling)
			TRY(sort_children(builder, id));
	}
	weight_add(&tree->event_totals[root->group.values[KEY_EVENT]], calls[root->top].total);
	table_deinit(&builder->branches);
	if (!builder->visit)
		return NULL;

	TRY(builder->visit(tree, root, builder->context));
	tree->roots.count = 0;
	tree->calls.count = 1;
	return NULL;
}

static struct error *begin_batch(struct builder *builder, uint32_t batch, bool needs_new_tree)
{
	struct calltree *tree = builder->tree;
	struct call_root root = { 0 };

	tuples_expand(&builder->batches, batch, root.group.values);
	if (needs_new_tree || !tree->roots.count ||
	    memcmp(&root.group, &tree->roots.items[tree->roots.count - 1].group,
		   sizeof(root.group)) != 0) {
		TRY(end_tree(builder));
		TRY(add_call(tree, 0, 0, &root.top));
		TRY(vector_push(&tree->roots, root));
	}

	builder->stamp++;
	builder->base = tree->roots.items[tree->roots.count - 1].top;
	if (!tuples_tag(&builder->batches, batch))
		return NULL;
	function_id truncated;
	TRY(names_truncated(&builder->data->names, &truncated));
	return descend(builder, &builder->base, truncated);
}

/*
 * A large profile's counts and nodes lie all over memory, and each load gives the address of the
 * next. So several stacks are followed ahead of time, each by one step for every count that is
 * added.
 */
static void prefetch_stacks(struct builder *builder, size_t position)
{
	const struct dataset *data = builder->data;
	const struct profile_node *nodes = data->profile.nodes.items;

	if (position + STACKS_AHEAD + 4 >= data->counts.count)
		return;
	const uint32_t *order = &builder->count_order[position + STACKS_AHEAD];
	__builtin_prefetch(&data->counts.items[order[4]]);
	__builtin_prefetch(&builder->count_batches[order[4]]);
	__builtin_prefetch(data->counts.items[order[2]]);

	for (size_t i = 0; i < STACKS_AHEAD; i++) {
		node_id *node = &builder->ahead[i];
		*node = i == position % STACKS_AHEAD ? data->counts.items[*order]->site.node
						     : nodes[*node].caller;
		__builtin_prefetch(&nodes[*node]);
		__builtin_prefetch(&builder->node_calls[*node]);
	}
}

static struct error *add_batches(struct builder *builder)
{
	const struct dataset *data = builder->data;
	size_t max_calls =
		builder->visit ? data->profile.nodes.count / MAX_PARTS + MIN_PART : SIZE_MAX;
	uint32_t batch = UINT32_MAX;

	for (size_t i = 0; i < data->counts.count; i++) {
		uint32_t index = builder->count_order[i];
		prefetch_stacks(builder, i);
		bool is_full = builder->tree->calls.count > max_calls;
		if (is_full || builder->count_batches[index] != batch) {
			batch = builder->count_batches[index];
			TRY(begin_batch(builder, batch, is_full));
		}
		TRY(add_stack(builder, index));
	}
	return end_tree(builder);
}

static int compare_batches(uint32_t a, uint32_t b, void *batches)
{
	return tuples_compare(batches, a, b);
}

/* The event is the last key, so that the trees which differ only in that come together. */
static struct error *form_batches(struct builder *builder)
{
	struct dataset *data = builder->data;
	struct key_list keys = builder->tree->keys;
	size_t count = data->counts.count;
	AUTO_FREE uint32_t *ranks = calloc(count + 1, sizeof(*ranks));
	TRY_ALLOC(ranks);

	key_list_add(&keys, KEY_EVENT);
	tuples_init(&builder->batches, &keys);
	for (size_t i = 0; i < count; i++) {
		const struct sample_key *site = &data->counts.items[i]->site;
		uint32_t values[KEY_KINDS];
		TRY(key_values(data, &builder->tree->keys, site, values));
		TRY(tuples_intern(&builder->batches, dataset_is_truncated(data, site), values,
				  &builder->count_batches[i]));
		ranks[i] = builder->count_batches[i];
	}

	uint32_t batches = tuples_count(&builder->batches);
	TRY(ranks_assign(ranks, count, batches, compare_batches, &builder->batches));
	return ranks_sort(builder->count_order, count, ranks, batches);
}

static int compare_roots(const void *left, const void *right, void *context)
{
	const struct calltree *tree = context;
	const struct call *calls = tree->calls.items;
	enum key first = tree->keys.items[0];
	const struct call_root *a = left;
	const struct call_root *b = right;

	int order = COMPARE(a->group.values[KEY_EVENT], b->group.values[KEY_EVENT]);
	if (!order && key_list_is_chronological(&tree->keys))
		order = key_compare(tree->data, first, a->group.values[first],
				    b->group.values[first]);
	if (!order)
		order = weight_compare(calls[b->top].total, calls[a->top].total);
	return order ? order : COMPARE(a->top, b->top);
}

/* The builder has its tree, its dataset and any options. The caller deinitializes it. */
static struct error *build(struct builder *builder, const struct key_list *keys)
{
	struct calltree *tree = builder->tree;
	const struct dataset *data = builder->data;

	*tree = (struct calltree){
		.data = data,
		.keys = *keys,
		.event_totals = calloc(data->profile.events.count, sizeof(struct weight)),
	};
	builder->count_batches = calloc(data->counts.count + 1, sizeof(uint32_t));
	builder->count_order = ranks_identity(data->counts.count);
	builder->node_calls = calloc(data->profile.nodes.count, sizeof(struct node_call));
	TRY_ALLOC(tree->event_totals && builder->count_batches && builder->count_order &&
		  builder->node_calls);

	call_id none;
	TRY(vector_reserve(&tree->calls, builder->visit ? MIN_PART : data->profile.nodes.count));
	TRY(vector_reserve(&tree->roots, 1));
	TRY(add_call(tree, 0, 0, &none));
	TRY(form_batches(builder));
	TRY(add_batches(builder));
	qsort_r(tree->roots.items, tree->roots.count, sizeof(struct call_root), compare_roots,
		tree);
	return NULL;
}

struct error *calltree_build(struct calltree *tree, struct dataset *data,
			     const struct key_list *keys)
{
	CLEANUP(builder_deinit) struct builder builder = { .tree = tree, .data = data };
	return build(&builder, keys);
}

struct error *calltree_build_by_label(struct calltree *tree, struct dataset *data,
				      const struct key_list *keys)
{
	CLEANUP(builder_deinit)
	struct builder builder = { .tree = tree, .data = data, .merges_by_label = true };
	return build(&builder, keys);
}

struct error *calltree_build_unsorted(struct calltree *tree, struct dataset *data,
				      const struct key_list *keys, call_id *ends)
{
	CLEANUP(builder_deinit) struct builder builder = { .tree = tree, .data = data };
	builder.ends = ends;
	return build(&builder, keys);
}

struct error *calltree_visit_parts(struct dataset *data, const struct key_list *keys,
				   calltree_visitor *visit, void *context)
{
	CLEANUP(calltree_deinit) struct calltree tree = { 0 };
	CLEANUP(builder_deinit)
	struct builder builder = {
		.tree = &tree, .data = data, .visit = visit, .context = context
	};
	return build(&builder, keys);
}

struct error *calltree_locate(const struct calltree *tree, struct names *names, double threshold)
{
	FOR_EACH(root, &tree->roots) {
		struct weight total = tree->event_totals[root->group.values[KEY_EVENT]];
		for (struct call_walk at = call_walk_start(tree, root); call_walk_next(&at);) {
			at.is_leaving |= weight_percent(at.call->total, total) < threshold;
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
