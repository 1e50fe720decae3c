// SPDX-License-Identifier: GPL-3.0-or-later
/* The list of functions, and one function's callers and callees. */
#include "report/screen/page.h"

struct function_sum {
	struct weight self;
	struct call_sum calls;
};

/* `salt` keeps apart the rows of a function that is both a caller and a callee. */
static struct error *add_functions(struct page *page, const struct stack_index *index,
				   const struct function_sum *sums, uint64_t salt)
{
	for (function_id id = 0; id < index->function_count; id++) {
		if (!sums[id].calls.total.samples)
			continue;
		struct screen_row row = function_row(index, id);
		row.id += salt;
		row.self = sums[id].self;
		row.total = sums[id].calls.total;
		row.indent = salt != 0;
		TRY(vector_push(&page->rows, row));
	}
	return NULL;
}

static void add_call(struct function_sum *sum, const struct stack_index *index, call_position at)
{
	weight_add(&sum->self, stack_index_self(index, at));
	call_sum_add(&sum->calls, index, at);
}

static struct error *fill_functions(struct page *page, const struct page_input *input)
{
	const struct stack_index *index = input->index;
	AUTO_FREE struct function_sum *sums = calloc(index->function_count + 1, sizeof(*sums));
	TRY_ALLOC(sums);

	for (call_position at = 0; at < index->call_count; at++) {
		if (index->calls[at].function != NO_FUNCTION)
			add_call(&sums[index->calls[at].function], index, at);
	}
	TRY(add_functions(page, index, sums, 0));
	page_sort(page, 0, page->is_by_total);
	return NULL;
}

const struct page_type functions_page = {
	.title = "Functions",
	.heading = "function",
	.has_self = true,
	.has_functions = true,
	.fill = fill_functions,
};

static struct error *add_section(struct page *page, const struct stack_index *index,
				 const char *title, const struct function_sum *sums)
{
	uint64_t salt = XXH3_64bits(title, strlen(title));
	size_t first = page->rows.count + 1;

	TRY(page_add_text(page, (struct screen_row){ .id = salt, .kind = ROW_HEADING }, "%s",
			  title));
	TRY(add_functions(page, index, sums, salt));
	page_sort(page, first, true);
	if (page->rows.count > first)
		return NULL;
	return page_add_text(
		page, (struct screen_row){ .id = ~salt, .kind = ROW_FAINT, .indent = 1 }, "none");
}

/* As in `report --callgraph`, a sample counts once for each pair of a caller and a callee. */
static struct error *fill_calls(struct page *page, const struct page_input *input)
{
	const struct stack_index *index = input->index;
	const struct indexed_call *calls = index->calls;
	function_id subject = stack_index_find(index, page->subject);
	if (subject == NO_FUNCTION)
		return NULL;

	AUTO_FREE struct function_sum *callers = calloc(index->function_count, sizeof(*callers));
	AUTO_FREE struct function_sum *callees = calloc(index->function_count, sizeof(*callees));
	struct function_sum own = { 0 };
	TRY_ALLOC(callers && callees);
	for (call_position at = 0; at < index->call_count; at++) {
		function_id caller = calls[calls[at].parent].function;
		if (calls[at].function == subject)
			add_call(&own, index, at);
		if (calls[at].function == subject && caller != NO_FUNCTION)
			add_call(&callers[caller], index, at);
		if (caller == subject)
			add_call(&callees[calls[at].function], index, at);
	}

	struct screen_row row = function_row(index, subject);
	row.self = own.self;
	row.total = own.calls.total;
	TRY(vector_push(&page->rows, row));
	TRY(add_section(page, index, "Callers", callers));
	page->first_row = page->rows.items[2].kind == ROW_FUNCTION ? 2 : 0;
	return add_section(page, index, "Callees", callees);
}

const struct page_type calls_page = {
	.title = "Callers and callees of",
	.heading = "function",
	.has_self = true,
	.has_functions = true,
	.fill = fill_calls,
};
