// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Builds the table in one walk over the call trees. A call's total is added to its row and edge
 * only if no outer call has the same row or edge, whose total would already include it.
 *
 * The results are sums over samples, so the trees are built a part at a time. A view that is split,
 * as by thread, has one group of rows for each part of the split. Groups share neither rows nor
 * edges, so each is completed before the next, and only its own need to be looked up.
 */
#include "report/views/callgraph.h"

#include "report/views/calltree.h"
#include "report/views/table_builder.h"

#define NO_EDGE UINT32_MAX

struct edge_ends {
	uint32_t caller; /* rows */
	uint32_t callee;
};

struct edge {
	struct edge_ends ends;
	uint32_t open_calls;
};

/* Caches a function's row. It is valid only while `group_number` is the current group. */
struct cached_row {
	uint32_t group_number;
	uint32_t row;
};

/* One call on the path from the root to the current call. */
struct call_step {
	uint32_t row;
	uint32_t edge; /* an index among the group's edges */
};

struct grapher {
	struct report_table *table;
	bool has_row_per_function; /* in each group, and no other rows */
	const struct calltree *tree;
	struct call_group group;
	uint32_t group_number;		       /* from 1 */
	VECTOR(struct cached_row) cached_rows; /* by function id */
	VECTOR(uint32_t) open_calls;	       /* by row */
	VECTOR(struct edge_ends) edges;	       /* of all groups, the current one last */
	TABLE(struct edge_ends, struct edge) group_edges;
	VECTOR(struct call_step) path;
};

static void grapher_deinit(struct grapher *grapher)
{
	vector_deinit(&grapher->path);
	table_deinit(&grapher->group_edges);
	vector_deinit(&grapher->edges);
	vector_deinit(&grapher->open_calls);
	vector_deinit(&grapher->cached_rows);
}

static struct error *find_row(struct grapher *grapher, const struct call_root *root,
			      const struct call *call, uint32_t *row)
{
	struct cached_row *cached = &grapher->cached_rows.items[call->function];

	if (cached->group_number != grapher->group_number) {
		struct call_group all = call_values(grapher->tree, root, call);
		TRY(grapher->has_row_per_function
			    ? report_table_append(grapher->table, all.values, &cached->row)
			    : report_table_intern(grapher->table, all.values, &cached->row));
		cached->group_number = grapher->group_number;
		while (grapher->open_calls.count < grapher->table->rows.count)
			TRY(vector_push(&grapher->open_calls, 0));
	}
	*row = cached->row;
	return NULL;
}

static struct error *enter_edge(struct grapher *grapher, struct call_step *step, size_t class,
				struct weight total)
{
	size_t first_of_group = grapher->edges.count - grapher->group_edges.count;
	struct edge_ends ends = { grapher->path.items[grapher->path.count - 1].row, step->row };
	struct edge *edge = table_intern(&grapher->group_edges, &ends);
	TRY_ALLOC(edge);

	step->edge = table_index(&grapher->group_edges, edge);
	uint32_t id = (uint32_t)first_of_group + step->edge;
	if (id == grapher->edges.count)
		TRY(vector_push(&grapher->edges, ends));
	if (!edge->open_calls++)
		TRY(weight_matrix_add(&grapher->table->edge_weights, id, class, total));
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
	     row = table->rows.items[row].parent)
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
		row = grapher->table->rows.items[row].parent;
	if (step.edge != NO_EDGE)
		grapher->group_edges.items[step.edge].open_calls--;
}

static bool is_in_group(const struct grapher *grapher, const struct call_root *root)
{
	FOR_EACH(key, &grapher->tree->keys) {
		if (root->group.values[*key] != grapher->group.values[*key])
			return false;
	}
	return grapher->group_number != 0;
}

static struct error *add_tree(const struct calltree *tree, const struct call_root *root,
			      void *context)
{
	struct grapher *grapher = context;
	size_t class = report_table_find_class(grapher->table, root->group.values);

	grapher->tree = tree;
	if (!is_in_group(grapher, root)) {
		grapher->group = root->group;
		grapher->group_number++;
		table_deinit(&grapher->group_edges);
	}
	while (grapher->cached_rows.count < tree->data->names.functions.count)
		TRY(vector_push(&grapher->cached_rows, (struct cached_row){ 0 }));

	for (struct call_walk walk = call_walk_start(tree, root); call_walk_next(&walk);) {
		if (walk.is_leaving)
			leave(grapher);
		else
			TRY(enter(grapher, root, walk.call, class));
	}
	return NULL;
}

static int compare_edges(const void *left, const void *right, void *context)
{
	const struct call_edge *a = left;
	const struct call_edge *b = right;

	int order = report_table_compare_weights(context, a->weights, b->weights);
	if (!order)
		order = COMPARE(a->is_self, b->is_self);
	return order ? order : COMPARE(a->other->name_rank, b->other->name_rank);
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
	if (row->is_shown && (call_edge.is_self || report_table_reaches_threshold(
							   table, call_edge.weights, row->totals)))
		list->items[list->count++] = call_edge;
}

static void sort_edges(struct report_table *table, struct call_edge_list *list)
{
	if (list->count > 1)
		qsort_r(list->items, list->count, sizeof(struct call_edge), compare_edges, table);
}

/* Only the rows that are shown get their callers and callees. */
static struct error *link_rows(struct grapher *grapher)
{
	struct report_table *table = grapher->table;
	struct row *rows = table->rows.items;
	size_t count = table->order.count;

	FOR_EACH(edge, &grapher->edges) {
		rows[edge->caller].callees.count += rows[edge->caller].is_shown;
		rows[edge->callee].callers.count += rows[edge->callee].is_shown;
		count += (size_t)rows[edge->caller].is_shown + rows[edge->callee].is_shown;
	}
	TRY(vector_reserve(&table->call_edges, count));
	FOR_EACH(row, &table->rows) {
		row->callees.count += row->is_shown;
		reserve_edges(table, &row->callers);
		reserve_edges(table, &row->callees);
		add_edge(table, row, &row->callees, (struct call_edge){ row, row->weights, true });
	}
	FOR_EACH(edge, &grapher->edges) {
		struct weight_list weights = weight_matrix_row(
			&table->edge_weights, (uint32_t)(edge - grapher->edges.items));
		struct row *caller = &rows[edge->caller];
		struct row *callee = &rows[edge->callee];
		add_edge(table, caller, &caller->callees,
			 (struct call_edge){ callee, weights, false });
		add_edge(table, callee, &callee->callers,
			 (struct call_edge){ caller, weights, false });
	}
	FOR_EACH(row, &table->rows) {
		sort_edges(table, &row->callers);
		sort_edges(table, &row->callees);
	}
	return NULL;
}

static struct error *locate_edges(const struct report_table *table,
				  const struct call_edge_list *call_edges)
{
	FOR_EACH(call_edge, call_edges)
		TRY(names_locate(table->names, row_value(table, call_edge->other, KEY_SYMBOL)));
	return NULL;
}

static struct error *locate_entries(const struct report_table *table)
{
	FOR_EACH(row, &table->order) {
		if ((*row)->depth == table->view.depth) {
			TRY(locate_edges(table, &(*row)->callers));
			TRY(locate_edges(table, &(*row)->callees));
		}
	}
	return NULL;
}

struct error *callgraph_build(struct report_table *table, struct dataset *data,
			      const struct view *view)
{
	CLEANUP(grapher_deinit)
	struct grapher grapher = {
		.table = table,
		.has_row_per_function = view->depth == 1 && key_list_has_function(&view->levels[0]),
	};
	struct key_list keys = view_stack_keys(view);

	TRY(report_table_begin(table, data, view));
	TRY(calltree_visit_parts(data, &keys, add_tree, &grapher));
	TRY(report_table_arrange(table));
	if (view->kind != VIEW_CALLGRAPH)
		return NULL;
	TRY(weight_matrix_finish(&table->edge_weights));
	TRY(link_rows(&grapher));
	return view->extras.sources ? locate_entries(table) : NULL;
}
