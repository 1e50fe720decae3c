// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Builds the table in one walk over the call trees. A call's total is added to its row and edge
 * only if no outer call has the same row or edge, whose total would already include it.
 *
 * The results are sums over samples, so the trees can be built for part of the samples at a time. A
 * part fits the CPU cache, whereas the whole would take as much memory as the profile.
 */
#include "report/views/callgraph.h"

#include "report/views/calltree.h"
#include "report/views/table_builder.h"

#define NO_EDGE UINT32_MAX

enum {
	MAX_PARTS = 16,
	MIN_PART = 64, /* nodes */
};

struct edge {
	struct edge_key {
		uint32_t caller; /* rows */
		uint32_t callee;
	} key;
	uint32_t open_calls;
};

/* Caches a function's row. It is valid only while `tree_number` is the current tree. */
struct cached_row {
	size_t tree_number;
	uint32_t row;
};

/* One call on the path from the root to the current call. */
struct call_step {
	uint32_t row;
	uint32_t edge;
};

struct grapher {
	struct report_table *table;
	struct calltree tree;
	size_t tree_number;		       /* of the one being walked, from 1 */
	VECTOR(struct cached_row) cached_rows; /* by function id */
	VECTOR(uint32_t) open_calls;	       /* by row */
	TABLE(struct edge_key, struct edge) edges;
	VECTOR(struct call_step) path;
};

static void grapher_deinit(struct grapher *grapher)
{
	vector_deinit(&grapher->path);
	table_deinit(&grapher->edges);
	vector_deinit(&grapher->open_calls);
	vector_deinit(&grapher->cached_rows);
	calltree_deinit(&grapher->tree);
}

static struct error *find_row(struct grapher *grapher, const struct call_root *root,
			      const struct call *call, uint32_t *row)
{
	struct cached_row *cached = &grapher->cached_rows.items[call->function];

	if (cached->tree_number != grapher->tree_number) {
		struct call_group group = call_values(&grapher->tree, root, call);
		TRY(report_table_intern(grapher->table, group.values, &cached->row));
		cached->tree_number = grapher->tree_number;
		while (grapher->open_calls.count < grapher->table->rows.count)
			TRY(vector_push(&grapher->open_calls, 0));
	}
	*row = cached->row;
	return NULL;
}

static struct error *enter_edge(struct grapher *grapher, struct call_step *step, size_t class,
				struct weight total)
{
	struct report_table *table = grapher->table;
	struct edge_key key = { grapher->path.items[grapher->path.count - 1].row, step->row };
	struct edge *edge = table_intern(&grapher->edges, &key);
	TRY_ALLOC(edge);

	step->edge = table_index(&grapher->edges, edge);
	if (!edge->open_calls++)
		TRY(weight_matrix_add(&table->edge_weights, step->edge, class, total));
	return NULL;
}

static struct error *enter(struct grapher *grapher, const struct call_root *root,
			   const struct call *call, size_t class)
{
	struct report_table *table = grapher->table;
	struct call_step step = { .edge = NO_EDGE };
	TRY(find_row(grapher, root, call, &step.row));

	if (call->self.samples)
		TRY(report_table_add_weight(table, step.row, class, call->self));
	for (uint32_t row = step.row; row && !grapher->open_calls.items[row]++;
	     row = table->rows.items[row].key.parent)
		TRY(weight_matrix_add(&table->totals, row, class, call->total));

	if (table->view.kind == VIEW_CALLGRAPH && grapher->path.count)
		TRY(enter_edge(grapher, &step, class, call->total));
	return vector_push(&grapher->path, step);
}

static void leave(struct grapher *grapher)
{
	struct call_step step = grapher->path.items[--grapher->path.count];

	uint32_t row = step.row;
	while (row && !--grapher->open_calls.items[row])
		row = grapher->table->rows.items[row].key.parent;
	if (step.edge != NO_EDGE)
		grapher->edges.items[step.edge].open_calls--;
}

static struct error *add_tree(struct grapher *grapher, const struct call_root *root)
{
	size_t class = report_table_find_class(grapher->table, root->group.values);

	grapher->tree_number++;
	for (struct call_walk walk = call_walk_start(&grapher->tree, root);
	     call_walk_next(&walk);) {
		if (walk.is_leaving)
			leave(grapher);
		else
			TRY(enter(grapher, root, walk.call, class));
	}
	return NULL;
}

/*
 * A few deep stacks can hold most of the nodes, so parts are measured in nodes. Counts and nodes
 * both come in the order of their first sample, so the increase in node ids estimates the size of a
 * part.
 */
static size_t find_part_end(const struct dataset *data, size_t first, size_t *node_limit)
{
	*node_limit = MAX(*node_limit, data->counts.items[first]->site.node) +
		      data->profile.nodes.count / MAX_PARTS + MIN_PART;

	size_t end = first + 1;
	while (end < data->counts.count && data->counts.items[end]->site.node <= *node_limit)
		end++;
	return end;
}

static struct error *add_part(struct grapher *grapher, struct dataset *data, size_t first,
			      size_t count)
{
	struct key_list keys = view_stack_keys(&grapher->table->view);
	TRY(calltree_build_part(&grapher->tree, data, &keys, first, count));
	while (grapher->cached_rows.count < data->names.functions.count)
		TRY(vector_push(&grapher->cached_rows, (struct cached_row){ 0 }));

	FOR_EACH(root, &grapher->tree.roots)
		TRY(add_tree(grapher, root));
	calltree_deinit(&grapher->tree);
	return NULL;
}

static int compare_edges(const void *left, const void *right, void *context)
{
	const struct call_edge *a = left;
	const struct call_edge *b = right;

	int order = report_table_compare_weights(context, a->weights, b->weights);
	if (!order)
		order = COMPARE(a->is_self, b->is_self);
	return order ? order : report_table_compare_names(context, a->other, b->other);
}

/* Reserves `list->count` entries for the list, and leaves it empty. */
static void reserve_edges(struct report_table *table, struct call_edge_list *list)
{
	size_t room = list->count;
	*list = (struct call_edge_list){
		.items = &table->call_edges.items[table->call_edges.count]
	};
	table->call_edges.count += room;
}

static void add_edge(const struct report_table *table, const struct row *row,
		     struct call_edge_list *list, struct call_edge call_edge)
{
	if (call_edge.is_self ||
	    report_table_reaches_threshold(table, call_edge.weights, row->totals))
		list->items[list->count++] = call_edge;
}

static struct error *link_rows(struct grapher *grapher)
{
	struct report_table *table = grapher->table;
	struct row *rows = table->rows.items;

	TRY(weight_matrix_finish(&table->edge_weights));
	TRY(vector_reserve(&table->call_edges,
			   2 * (size_t)grapher->edges.count + table->rows.count));
	FOR_EACH(edge, &grapher->edges) {
		rows[edge->key.caller].callees.count++;
		rows[edge->key.callee].callers.count++;
	}
	FOR_EACH(row, &table->rows) {
		row->callees.count++;
		reserve_edges(table, &row->callers);
		reserve_edges(table, &row->callees);
		add_edge(table, row, &row->callees, (struct call_edge){ row, row->weights, true });
	}
	FOR_EACH(edge, &grapher->edges) {
		struct weight_list weights =
			weight_matrix_row(&table->edge_weights, table_index(&grapher->edges, edge));
		struct row *caller = &rows[edge->key.caller];
		struct row *callee = &rows[edge->key.callee];
		add_edge(table, caller, &caller->callees,
			 (struct call_edge){ callee, weights, false });
		add_edge(table, callee, &callee->callers,
			 (struct call_edge){ caller, weights, false });
	}
	FOR_EACH(row, &table->rows) {
		qsort_r(row->callers.items, row->callers.count, sizeof(struct call_edge),
			compare_edges, table);
		qsort_r(row->callees.items, row->callees.count, sizeof(struct call_edge),
			compare_edges, table);
	}
	return NULL;
}

static struct error *locate_edges(struct names *names, const struct call_edge_list *call_edges)
{
	FOR_EACH(call_edge, call_edges)
		TRY(names_locate(names, call_edge->other->key.values[KEY_SYMBOL]));
	return NULL;
}

static struct error *locate_entries(const struct report_table *table)
{
	FOR_EACH(row, &table->order) {
		if ((*row)->depth == table->view.depth) {
			TRY(locate_edges(table->names, &(*row)->callers));
			TRY(locate_edges(table->names, &(*row)->callees));
		}
	}
	return NULL;
}

struct error *callgraph_build(struct report_table *table, struct dataset *data,
			      const struct view *view)
{
	CLEANUP(grapher_deinit) struct grapher grapher = { .table = table };
	TRY(report_table_begin(table, data, view));

	size_t node_limit = 0;
	for (size_t first = 0; first < data->counts.count;) {
		size_t end = find_part_end(data, first, &node_limit);
		TRY(add_part(&grapher, data, first, end - first));
		first = end;
	}

	TRY(report_table_arrange(table));
	if (view->kind != VIEW_CALLGRAPH)
		return NULL;
	TRY(link_rows(&grapher));
	return view->extras.sources ? locate_entries(table) : NULL;
}
