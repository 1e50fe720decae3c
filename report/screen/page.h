// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A page is one view on the screen. Its type turns the samples into rows, afresh whenever they or
 * the narrowing change, and knows nothing of the terminal. To add one, write a struct page_type,
 * and give it a key in browser.c and a line in page_text.c.
 */
#pragma once

#include "report/data/warnings.h"
#include "report/screen/annotation.h"
#include "report/screen/stack_index.h"

enum row_kind {
	ROW_TEXT,
	ROW_HEADING,
	ROW_FAINT, /* text that only accompanies the rows around it */
	ROW_FUNCTION,
	ROW_PROGRAM,
	ROW_PROCESS,
	ROW_THREAD,
	ROW_STATE,
};

struct screen_row {
	uint64_t id; /* the same after a refresh, so that the cursor stays on it */
	struct weight self;
	struct weight total;
	const char *text; /* not yet escaped */
	enum row_kind kind;
	function_id function;	       /* for ROW_FUNCTION */
	const struct sample_key *site; /* of one of the samples of a process, thread or state */
	uint32_t indent;
	bool has_siblings; /* in a tree */
	char mark; /* in a tree: '+' if it is closed, '-' if it is open, else ' '; otherwise 0 */
};

struct opened_call {
	uint64_t id;
	bool is_open;
};

struct page {
	const struct page_type *type;
	uint64_t subject;   /* the identity of the function that it is about, if any */
	char *subject_name; /* may be NULL */
	bool is_by_total;   /* a list of functions: its order */
	bool shows_assembly;
	TABLE(uint64_t, struct opened_call) opened; /* a tree: what the user has opened or closed */
	struct annotation annotation;

	/* Only the page that is shown has valid rows. */
	VECTOR(struct screen_row) rows;
	struct string_pool texts;
	struct weight total; /* what percentages are of */
	size_t first_row;    /* where the cursor belongs until the user moves it */

	size_t cursor;
	size_t top; /* the first row on the screen */
	uint64_t cursor_id;
	bool has_moved;
};

/* What pages are filled from. */
struct page_input {
	const struct stack_index *index;
	const struct warnings *warnings;
	const struct string_pool *notices; /* the lines written to stderr so far */
	const struct source_search *search;
	bool is_intel;
};

struct page_type {
	const char *title;   /* the subject's name follows it */
	const char *heading; /* of the rows' text; NULL if they have no weights */
	bool has_self;
	bool has_functions; /* and so a column for their images */
	bool has_wide_text; /* which on a narrow terminal displaces counts and images */
	struct error *(*fill)(struct page *page, const struct page_input *input);

	/* Opens whatever hides the best match of `text`, and sets `cursor_id`. May be NULL. */
	struct error *(*reveal)(struct page *page, const struct page_input *input,
				const char *text);
};

extern const struct page_type functions_page;
extern const struct page_type calls_page;
extern const struct page_type tree_page;
extern const struct page_type processes_page;
extern const struct page_type threads_page;
extern const struct page_type states_page;
extern const struct page_type code_page;
extern const struct page_type help_page;
extern const struct page_type warnings_page;

void page_deinit(struct page *page);

/* Replaces the rows, and finds the cursor's among them. */
MUST_CHECK struct error *page_refresh(struct page *page, const struct page_input *input);

/* Moves the cursor to a row, or as near as there is one. */
void page_move_to(struct page *page, ptrdiff_t row);

/* Moves to the first row with `text` from `start` on, in steps of 1 or -1 and round the ends. */
bool page_find(struct page *page, const char *text, size_t start, int step);

/* NULL on an empty page. */
static inline const struct screen_row *page_current(const struct page *page)
{
	return page->rows.count ? &page->rows.items[page->cursor] : NULL;
}

/* In page_tree.c. Takes effect at the next refresh. */
MUST_CHECK struct error *page_set_open(struct page *page, uint64_t id, bool is_open);

/* The rest is for page types. */

MUST_CHECK PRINTF_LIKE(3, 4) struct error *page_add_text(struct page *page, struct screen_row row,
							 const char *format, ...);

struct screen_row function_row(const struct stack_index *index, function_id function);

/* Orders the rows from `first` on, the heaviest first. */
void page_sort(struct page *page, size_t first, bool is_by_total);
