// SPDX-License-Identifier: GPL-3.0-or-later
/* The call tree, from the top down. Heavy calls start open, and the rest closed. */
#include "report/screen/page.h"

#define OPEN_PERCENT 5.0

/* A row that is yet to be added, with its call. */
struct branch {
	struct screen_row row;
	call_position call;
};

typedef VECTOR(struct branch) branch_stack;

static const char *program_name(const struct stack_index *index, call_position program)
{
	const struct dataset *data = index->data;
	task_id task = index->stacks[index->calls[program].first_stack].site.task;
	return names_path_label(&data->names, data->profile.tasks.items[task].application);
}

/* A hash of the call's path. */
static uint64_t call_row_id(const struct stack_index *index, call_position at, uint64_t parent_id)
{
	function_id function = index->calls[at].function;
	if (function != NO_FUNCTION)
		return XXH3_64bits_withSeed(&index->identities[function], sizeof(uint64_t),
					    parent_id);

	const char *name = program_name(index, at);
	return XXH3_64bits(name, strlen(name));
}

static int compare_branches(const void *left, const void *right)
{
	const struct screen_row *a = &((const struct branch *)left)->row;
	const struct screen_row *b = &((const struct branch *)right)->row;
	int order = weight_compare(a->total, b->total);
	return order ? order : COMPARE(a->id, b->id);
}

/*
 * Pushes the siblings from `first` up to `end`, the heaviest last. An only child is not indented,
 * so that a long chain of calls does not run off the screen.
 */
static struct error *push_children(branch_stack *stack, const struct stack_index *index,
				   const struct screen_row *parent, call_position first,
				   call_position end)
{
	size_t base = stack->count;

	for (call_position at = first; at < end; at = index->calls[at].end) {
		function_id function = index->calls[at].function;
		struct weight total = stack_index_total(index, at);
		if (!total.samples)
			continue;

		struct screen_row row =
			function != NO_FUNCTION
				? function_row(index, function)
				: (struct screen_row){ .kind = ROW_PROGRAM,
						       .text = program_name(index, at) };
		row.id = call_row_id(index, at, parent->id);
		row.self = stack_index_self(index, at);
		row.total = total;
		TRY(vector_push(stack, (struct branch){ row, at }));
	}

	size_t count = stack->count - base;
	bool is_indented = parent->mark && (count > 1 || parent->has_siblings);
	for (size_t i = base; i < stack->count; i++) {
		stack->items[i].row.indent = parent->indent + is_indented;
		stack->items[i].row.has_siblings = count > 1;
	}
	if (count)
		qsort(&stack->items[base], count, sizeof(struct branch), compare_branches);
	return NULL;
}

static bool is_open(const struct page *page, const struct screen_row *row)
{
	const struct opened_call *choice = table_find(&page->opened, &row->id);
	return choice ? choice->is_open : weight_percent(row->total, page->total) >= OPEN_PERCENT;
}

static struct error *fill_tree(struct page *page, const struct page_input *input)
{
	const struct stack_index *index = input->index;
	AUTO_VECTOR branch_stack stack = { 0 };

	TRY(push_children(&stack, index, &(struct screen_row){ 0 }, 0, index->call_count));
	while (stack.count) {
		struct branch branch = stack.items[--stack.count];
		struct screen_row *row = &branch.row;
		bool has_children = row->total.samples > row->self.samples;

		row->mark = (char)(!has_children ? ' ' : is_open(page, row) ? '-' : '+');
		TRY(vector_push(&page->rows, *row));
		if (row->mark == '-')
			TRY(push_children(&stack, index, row, branch.call + 1,
					  index->calls[branch.call].end));
	}
	return NULL;
}

struct error *page_set_open(struct page *page, uint64_t id, bool is_open)
{
	struct opened_call *choice = table_intern(&page->opened, &id);
	TRY_ALLOC(choice);
	choice->is_open = is_open;
	return NULL;
}

static struct error *open_path(struct page *page, const struct stack_index *index, call_position at)
{
	AUTO_VECTOR VECTOR(call_position) path = { 0 };
	uint64_t id = 0;

	for (; index->calls[at].function != NO_FUNCTION; at = index->calls[at].parent)
		TRY(vector_push(&path, at));
	id = call_row_id(index, at, id);
	while (path.count) {
		TRY(page_set_open(page, id, true));
		id = call_row_id(index, path.items[--path.count], id);
	}
	page->cursor_id = id;
	page->has_moved = true;
	return NULL;
}

/* The best match is the heaviest call, which may lie below closed ones. */
static struct error *reveal(struct page *page, const struct page_input *input, const char *text)
{
	const struct stack_index *index = input->index;
	AUTO_FREE bool *matches = calloc(index->function_count + 1, sizeof(*matches));
	struct weight heaviest = { 0 };
	call_position best = 0;

	TRY_ALLOC(matches);
	for (function_id id = 0; id < index->function_count; id++)
		matches[id] = strcasestr(names_function(&index->data->names, id)->label, text);
	for (call_position at = 0; at < index->call_count; at++) {
		function_id function = index->calls[at].function;
		if (function == NO_FUNCTION || !matches[function] ||
		    weight_compare(stack_index_total(index, at), heaviest) <= 0)
			continue;
		heaviest = stack_index_total(index, at);
		best = at;
	}
	return heaviest.samples ? open_path(page, index, best) : NULL;
}

const struct page_type tree_page = {
	.title = "Call tree",
	.heading = "function",
	.has_self = true,
	.has_functions = true,
	.has_wide_text = true,
	.fill = fill_tree,
	.reveal = reveal,
};
