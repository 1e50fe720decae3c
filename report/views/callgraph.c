// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * One walk over the call trees. A call's total goes to its row and its edge only where no call
 * further out is in that row or on that edge, since that one's total includes it.
 *
 * All of this adds up over samples, so the trees are built a part at a time. That keeps them small
 * enough for the cache, where the whole would take as much memory as the profile.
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

/* A function's row, which holds for one tree. */
struct placement {
	size_t tree_number;
	uint32_t row;
};

/* A call on the way from the top to the present one. */
struct call_step {
	uint32_t row;
	uint32_t edge;
};

struct grapher {
	struct sheet *sheet;
	struct calltree tree;
	size_t tree_number;		     /* of the one being walked, from 1 */
	VECTOR(struct placement) placements; /* by function id */
	VECTOR(uint32_t) open_calls;	     /* by row */
	TABLE(struct edge_key, struct edge) edges;
	VECTOR(struct call_step) path;
};

static void grapher_deinit(struct grapher *grapher)
{
	vector_deinit(&grapher->path);
	table_deinit(&grapher->edges);
	vector_deinit(&grapher->open_calls);
	vector_deinit(&grapher->placements);
	calltree_deinit(&grapher->tree);
}

static struct error *find_row(struct grapher *grapher, const struct call_root *root,
			      const struct call *call, uint32_t *row)
{
	struct placement *placement = &grapher->placements.items[call->function];

	if (placement->tree_number != grapher->tree_number) {
		struct call_group group = call_values(&grapher->tree, root, call);
		TRY(sheet_place(grapher->sheet, group.values, &placement->row));
		placement->tree_number = grapher->tree_number;
		while (grapher->open_calls.count < grapher->sheet->rows.count)
			TRY(vector_push(&grapher->open_calls, 0));
	}
	*row = placement->row;
	return NULL;
}

static struct error *enter_edge(struct grapher *grapher, struct call_step *step, size_t class,
				struct weight total)
{
	struct sheet *sheet = grapher->sheet;
	struct edge_key key = { grapher->path.items[grapher->path.count - 1].row, step->row };
	struct edge *edge = table_intern(&grapher->edges, &key);
	TRY_ALLOC(edge);

	step->edge = table_index(&grapher->edges, edge);
	if (!edge->open_calls++)
		TRY(weight_matrix_add(&sheet->link_weights, step->edge, class, total));
	return NULL;
}

static struct error *enter(struct grapher *grapher, const struct call_root *root,
			   const struct call *call, size_t class)
{
	struct sheet *sheet = grapher->sheet;
	struct call_step step = { .edge = NO_EDGE };
	TRY(find_row(grapher, root, call, &step.row));

	if (call->self.samples)
		TRY(sheet_add_weight(sheet, step.row, class, call->self));
	for (uint32_t row = step.row; row && !grapher->open_calls.items[row]++;
	     row = sheet->rows.items[row].key.parent)
		TRY(weight_matrix_add(&sheet->totals, row, class, call->total));

	if (sheet->view.kind == VIEW_CALLGRAPH && grapher->path.count)
		TRY(enter_edge(grapher, &step, class, call->total));
	return vector_push(&grapher->path, step);
}

static void leave(struct grapher *grapher)
{
	struct call_step step = grapher->path.items[--grapher->path.count];

	uint32_t row = step.row;
	while (row && !--grapher->open_calls.items[row])
		row = grapher->sheet->rows.items[row].key.parent;
	if (step.edge != NO_EDGE)
		grapher->edges.items[step.edge].open_calls--;
}

static struct error *add_tree(struct grapher *grapher, const struct call_root *root)
{
	size_t class = sheet_find_class(grapher->sheet, root->group.values);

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
 * both come in the order of their first sample, which makes the rise in ids a fair measure.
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
	struct key_list keys = view_stack_keys(&grapher->sheet->view);
	TRY(calltree_build_part(&grapher->tree, data, &keys, first, count));
	while (grapher->placements.count < data->names.functions.count)
		TRY(vector_push(&grapher->placements, (struct placement){ 0 }));

	FOR_EACH(root, &grapher->tree.roots)
		TRY(add_tree(grapher, root));
	calltree_deinit(&grapher->tree);
	return NULL;
}

static int compare_links(const void *left, const void *right, void *context)
{
	const struct link *a = left;
	const struct link *b = right;

	int order = sheet_compare_weights(context, a->weights, b->weights);
	if (!order)
		order = COMPARE(a->is_self, b->is_self);
	return order ? order : sheet_compare_names(context, a->other, b->other);
}

/* Gives an empty list the room that its count asked for. */
static void allot_links(struct sheet *sheet, struct link_list *list)
{
	size_t room = list->count;
	*list = (struct link_list){ .items = &sheet->links.items[sheet->links.count] };
	sheet->links.count += room;
}

static void add_link(const struct sheet *sheet, const struct row *row, struct link_list *list,
		     struct link link)
{
	if (link.is_self || sheet_reaches_threshold(sheet, link.weights, row->totals))
		list->items[list->count++] = link;
}

static struct error *link_rows(struct grapher *grapher)
{
	struct sheet *sheet = grapher->sheet;
	struct row *rows = sheet->rows.items;

	TRY(weight_matrix_finish(&sheet->link_weights));
	TRY(vector_reserve(&sheet->links, 2 * (size_t)grapher->edges.count + sheet->rows.count));
	FOR_EACH(edge, &grapher->edges) {
		rows[edge->key.caller].callees.count++;
		rows[edge->key.callee].callers.count++;
	}
	FOR_EACH(row, &sheet->rows) {
		row->callees.count++;
		allot_links(sheet, &row->callers);
		allot_links(sheet, &row->callees);
		add_link(sheet, row, &row->callees, (struct link){ row, row->weights, true });
	}
	FOR_EACH(edge, &grapher->edges) {
		struct weight_list weights =
			weight_matrix_row(&sheet->link_weights, table_index(&grapher->edges, edge));
		struct row *caller = &rows[edge->key.caller];
		struct row *callee = &rows[edge->key.callee];
		add_link(sheet, caller, &caller->callees, (struct link){ callee, weights, false });
		add_link(sheet, callee, &callee->callers, (struct link){ caller, weights, false });
	}
	FOR_EACH(row, &sheet->rows) {
		qsort_r(row->callers.items, row->callers.count, sizeof(struct link), compare_links,
			sheet);
		qsort_r(row->callees.items, row->callees.count, sizeof(struct link), compare_links,
			sheet);
	}
	return NULL;
}

static struct error *locate_links(struct names *names, const struct link_list *links)
{
	FOR_EACH(link, links)
		TRY(names_locate(names, link->other->key.values[KEY_SYMBOL]));
	return NULL;
}

static struct error *locate_entries(const struct sheet *sheet)
{
	FOR_EACH(row, &sheet->order) {
		if ((*row)->depth == sheet->view.depth) {
			TRY(locate_links(sheet->names, &(*row)->callers));
			TRY(locate_links(sheet->names, &(*row)->callees));
		}
	}
	return NULL;
}

struct error *callgraph_build(struct sheet *sheet, struct dataset *data, const struct view *view)
{
	CLEANUP(grapher_deinit) struct grapher grapher = { .sheet = sheet };
	TRY(sheet_begin(sheet, data, view));

	size_t node_limit = 0;
	for (size_t first = 0; first < data->counts.count;) {
		size_t end = find_part_end(data, first, &node_limit);
		TRY(add_part(&grapher, data, first, end - first));
		first = end;
	}

	TRY(sheet_arrange(sheet));
	if (view->kind != VIEW_CALLGRAPH)
		return NULL;
	TRY(link_rows(&grapher));
	return view->extras.sources ? locate_entries(sheet) : NULL;
}
