// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/screen/page.h"

void page_deinit(struct page *page)
{
	free(page->subject_name);
	table_deinit(&page->opened);
	annotation_deinit(&page->annotation);
	vector_deinit(&page->rows);
	string_pool_deinit(&page->texts);
}

static size_t find_cursor(const struct page *page)
{
	if (!page->has_moved)
		return page->first_row;
	if (page->cursor < page->rows.count && page->rows.items[page->cursor].id == page->cursor_id)
		return page->cursor;
	FOR_EACH(row, &page->rows) {
		if (row->id == page->cursor_id)
			return (size_t)(row - page->rows.items);
	}
	return MIN(page->cursor, page->rows.count - !!page->rows.count);
}

struct error *page_refresh(struct page *page, const struct page_input *input)
{
	page->rows.count = page->first_row = 0;
	string_pool_deinit(&page->texts);
	page->total = stack_index_all(input->index);
	TRY(page->type->fill(page, input));
	page->cursor = find_cursor(page);
	return NULL;
}

void page_move_to(struct page *page, ptrdiff_t row)
{
	if (!page->rows.count)
		return;
	page->cursor = MIN((size_t)MAX(row, 0), page->rows.count - 1);
	page->cursor_id = page->rows.items[page->cursor].id;
	page->has_moved = true;
}

bool page_find(struct page *page, const char *text, size_t start, int step)
{
	size_t count = page->rows.count;

	for (size_t i = 0; i < count; i++) {
		size_t at = (step > 0 ? start + i : start + count - i) % count;
		if (strcasestr(page->rows.items[at].text, text)) {
			page_move_to(page, (ptrdiff_t)at);
			return true;
		}
	}
	return false;
}

struct error *page_add_text(struct page *page, struct screen_row row, const char *format, ...)
{
	AUTO_BUFFER struct buffer text = { 0 };
	string_id id;
	va_list args;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	TRY(buffer_check(&text));
	TRY(string_pool_add(&page->texts, buffer_text(&text), &id));
	row.text = string_pool_text(&page->texts, id);
	return vector_push(&page->rows, row);
}

struct screen_row function_row(const struct stack_index *index, function_id function)
{
	return (struct screen_row){
		.id = index->identities[function],
		.text = names_function(&index->data->names, function)->label,
		.kind = ROW_FUNCTION,
		.function = function,
	};
}

/* Ties go by id, so that equal rows do not trade places at each refresh. */
static int compare_totals(const void *left, const void *right)
{
	const struct screen_row *a = left;
	const struct screen_row *b = right;
	int order = weight_compare(b->total, a->total);
	return order ? order : COMPARE(a->id, b->id);
}

static int compare_selves(const void *left, const void *right)
{
	const struct screen_row *a = left;
	const struct screen_row *b = right;
	int order = weight_compare(b->self, a->self);
	return order ? order : compare_totals(left, right);
}

void page_sort(struct page *page, size_t first, bool is_by_total)
{
	if (page->rows.count > first)
		qsort(&page->rows.items[first], page->rows.count - first, sizeof(struct screen_row),
		      is_by_total ? compare_totals : compare_selves);
}
