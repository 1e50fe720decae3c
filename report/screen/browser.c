// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/screen/browser.h"

#include "report/data/interpreted.h"
#include "report/data/wall_time.h"

#define NO_STACKS_MESSAGE "The session has no call stacks. Record with -g for those."

enum {
	MAX_PAGES = 64 /* in the history */
};

void browser_deinit(struct browser *browser)
{
	FOR_EACH(page, &browser->pages)
		page_deinit(page);
	vector_deinit(&browser->pages);
	stack_index_deinit(&browser->index);
	warnings_deinit(&browser->warnings);
	string_pool_deinit(&browser->notices);
	buffer_deinit(&browser->narrowed_name);
	buffer_deinit(&browser->message);
	buffer_deinit(&browser->search);
}

void browser_say(struct browser *browser, const char *format, ...)
{
	va_list args;

	buffer_clear(&browser->message);
	va_start(args, format);
	buffer_vprintf(&browser->message, format, args);
	va_end(args);
}

struct error *browser_add_notice(struct browser *browser, const char *text)
{
	string_id id;
	browser_say(browser, "%s", text);
	return string_pool_add(&browser->notices, text, &id);
}

static struct page_input input_of(const struct browser *browser)
{
	return (struct page_input){ &browser->index, &browser->warnings, &browser->notices,
				    browser->options.source_search, browser->options.is_intel };
}

static struct error *refresh_page(const struct browser *browser)
{
	const struct page_input input = input_of(browser);
	return page_refresh(browser_page(browser), &input);
}

static struct error *narrow(struct browser *browser)
{
	stack_index_narrow(&browser->index, &browser->narrowing);
	return refresh_page(browser);
}

/* The first selected event after `event`, going round; 0 if there is none. */
static event_id next_event(const struct dataset *data, event_id event)
{
	uint32_t count = data->profile.events.count;

	for (uint32_t step = 1; step <= count; step++) {
		event_id next = (event + step) % count;
		if (next && data->event_is_selected[next])
			return next;
	}
	return 0;
}

/* The innermost functions of waits, and of interpreted programs, are the same in any program. */
static bool should_charge_callers(const struct dataset *data)
{
	uint64_t samples = 0;

	if (selection_filters_frames(data->selection))
		return false;
	FOR_EACH(count, &data->counts) {
		const struct sample_key *site = &(*count)->site;
		if (site->state || interpreted_context(data, site->node).owner)
			samples += (*count)->weight.samples;
	}
	return samples > data->selected_samples / 2;
}

struct error *browser_show(struct browser *browser, struct dataset *data)
{
	browser->data = data;
	stack_index_deinit(&browser->index);
	warnings_deinit(&browser->warnings);
	browser->index = (struct stack_index){ 0 };
	browser->warnings = (struct warnings){ 0 };
	if (!browser->has_shown_samples)
		browser->charges_callers = should_charge_callers(data);
	browser->has_shown_samples |= data->counts.count != 0;
	TRY(stack_index_build(&browser->index, data, browser->charges_callers));
	TRY(warnings_gather(&browser->warnings, data));

	if (!browser->narrowing.event || browser->narrowing.event >= data->profile.events.count)
		browser->narrowing.event = next_event(data, 0);
	if (!browser->pages.count)
		TRY(vector_push(&browser->pages, (struct page){ .type = &functions_page }));
	return narrow(browser);
}

static void drop_pages(struct browser *browser, size_t kept)
{
	while (browser->pages.count > kept)
		page_deinit(&browser->pages.items[--browser->pages.count]);
}

/* Takes over `page`. If the history has such a page, this goes back to that one instead. */
static struct error *open_page(struct browser *browser, struct page page)
{
	__auto_type pages = &browser->pages;

	FOR_EACH(open, pages) {
		if (open->type != page.type || open->subject != page.subject)
			continue;
		page_deinit(&page);
		drop_pages(browser, (size_t)(open - pages->items) + 1);
		return refresh_page(browser);
	}
	if (pages->count == MAX_PAGES) {
		page_deinit(&pages->items[1]);
		memmove(&pages->items[1], &pages->items[2], (--pages->count - 1) * sizeof(page));
	}

	struct error *err = vector_push(pages, page);
	if (err)
		page_deinit(&page);
	return err ? err : refresh_page(browser);
}

static struct error *open_list(struct browser *browser, const struct page_type *type)
{
	if (type == &states_page &&
	    !event_is_wall(&browser->data->profile, browser->narrowing.event))
		browser_say(browser, "States are recorded only with --wall.");
	else if (type == &tree_page && browser->data->totals.samples &&
		 !dataset_has_stacks(browser->data))
		browser_say(browser, NO_STACKS_MESSAGE);
	else
		return open_page(browser, (struct page){ .type = type });
	return NULL;
}

/* The function is that of the cursor's row, or else the one that the page is about. */
static struct error *open_function(struct browser *browser, const struct page_type *type)
{
	const struct page *from = browser_page(browser);
	const struct screen_row *row = page_current(from);
	bool has_function = row && row->kind == ROW_FUNCTION;

	if (!has_function && !from->subject_name) {
		browser_say(browser, "Select a function first.");
		return NULL;
	}
	if (type == &calls_page && !dataset_has_stacks(browser->data)) {
		browser_say(browser, NO_STACKS_MESSAGE);
		return NULL;
	}

	struct page page = {
		.type = type,
		.subject = has_function ? browser->index.identities[row->function] : from->subject,
		.subject_name = strdup(has_function ? row->text : from->subject_name),
		.shows_assembly = true,
	};
	TRY_ALLOC(page.subject_name);
	return open_page(browser, page);
}

static struct error *annotate(struct browser *browser)
{
	struct page *page = browser_page(browser);

	if (page->type != &code_page)
		return open_function(browser, &code_page);
	page->shows_assembly = !page->shows_assembly;
	page->has_moved = false;
	return refresh_page(browser);
}

static struct error *narrow_to(struct browser *browser, const struct screen_row *row)
{
	const struct profile *profile = &browser->data->profile;
	const struct profile_task *task = &profile->tasks.items[row->site->task];
	struct narrowing *narrowing = &browser->narrowing;

	if (row->kind == ROW_STATE) {
		narrowing->state = row->site->state;
	} else {
		narrowing->pid = task->pid;
		narrowing->tid = task->tid;
		narrowing->has_pid = true;
		narrowing->has_tid = row->kind == ROW_THREAD;
		buffer_clear(&browser->narrowed_name);
		buffer_put_text(&browser->narrowed_name, profile_text(profile, task->comm));
	}

	/* The first page is a list of functions, so there is always one to go back to. */
	while (browser_page(browser)->type != &functions_page &&
	       browser_page(browser)->type != &tree_page)
		drop_pages(browser, browser->pages.count - 1);
	browser_page(browser)->has_moved = false;
	return narrow(browser);
}

static struct error *widen(struct browser *browser)
{
	browser->narrowing = (struct narrowing){ .event = browser->narrowing.event };
	return narrow(browser);
}

static struct error *set_open(const struct browser *browser, bool is_open)
{
	struct page *page = browser_page(browser);

	page_move_to(page, (ptrdiff_t)page->cursor);
	TRY(page_set_open(page, page->cursor_id, is_open));
	return refresh_page(browser);
}

static struct error *enter(struct browser *browser, int key)
{
	const struct screen_row *row = page_current(browser_page(browser));

	if (!row)
		return NULL;
	if (row->mark)
		return set_open(browser, key == PRESS_RIGHT || row->mark != '-');
	if (row->site)
		return narrow_to(browser, row);
	if (row->kind != ROW_FUNCTION)
		return NULL;
	return open_function(browser, dataset_has_stacks(browser->data) ? &calls_page : &code_page);
}

static struct error *go_back(struct browser *browser, int key)
{
	const struct screen_row *row = page_current(browser_page(browser));

	if (key == PRESS_LEFT && row && row->mark == '-')
		return set_open(browser, false);
	if (browser->pages.count == 1)
		return widen(browser);
	drop_pages(browser, browser->pages.count - 1);
	return refresh_page(browser);
}

/* A `step` of 0 finds the first match, and 1 or -1 the next or the previous. */
static struct error *find(struct browser *browser, int step)
{
	struct page *page = browser_page(browser);
	const char *text = buffer_text(&browser->search);

	if (!*text)
		return NULL;
	if (!step && page->type->reveal) {
		const struct page_input input = input_of(browser);
		TRY(page->type->reveal(page, &input, text));
		TRY(refresh_page(browser));
		if (page_find(page, text, page->cursor, 1))
			return NULL;
	}

	size_t start = step ? page->cursor + page->rows.count + (size_t)step : 0;
	if (!page_find(page, text, start, step ? step : 1))
		browser_say(browser, "Nothing on this page matches '%s'.", text);
	return NULL;
}

static struct error *type_search(struct browser *browser, int key)
{
	__auto_type bytes = &browser->search.bytes;

	browser->is_typing = key != PRESS_ENTER && key != PRESS_ESCAPE;
	if (key == PRESS_ENTER)
		return find(browser, 0);
	if (key == PRESS_BACKSPACE) {
		/* The later bytes of a UTF-8 character go with its first. */
		while (bytes->count && (bytes->items[--bytes->count] & 0xc0) == 0x80)
			continue;
	} else if (key >= ' ' && key <= UINT8_MAX) {
		buffer_put_u8(&browser->search, (uint8_t)key);
	}
	return buffer_check(&browser->search);
}

static bool move_cursor(const struct browser *browser, int key)
{
	struct page *page = browser_page(browser);
	ptrdiff_t at = (ptrdiff_t)page->cursor;
	ptrdiff_t height = (ptrdiff_t)browser->page_height;

	if (key == PRESS_UP || key == 'k')
		page_move_to(page, at - 1);
	else if (key == PRESS_DOWN || key == 'j')
		page_move_to(page, at + 1);
	else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
		page_move_to(page, key == PRESS_PAGE_UP ? at - height : at + height);
	else if (key == PRESS_HOME || key == 'g')
		page_move_to(page, 0);
	else if (key == PRESS_END || key == 'G')
		page_move_to(page, PTRDIFF_MAX);
	else
		return false;
	return true;
}

static struct error *change_order(struct browser *browser)
{
	struct page *page = browser_page(browser);

	if (page->type != &functions_page) {
		browser_say(browser, "Only the list of functions has another order.");
		return NULL;
	}
	page->is_by_total = !page->is_by_total;
	page->has_moved = false;
	return refresh_page(browser);
}

static struct error *change_event(struct browser *browser)
{
	event_id next = next_event(browser->data, browser->narrowing.event);

	if (next == browser->narrowing.event)
		browser_say(browser, "There is no other event.");
	browser->narrowing.event = next;
	if (!event_is_wall(&browser->data->profile, next))
		browser->narrowing.state = STATE_NONE;
	return narrow(browser);
}

/* A live session's debug data would have to be read again every second. */
static struct error *toggle_inlines(struct browser *browser)
{
	struct names *names = &browser->data->names;

	if (names->hides_functions) {
		browser_say(browser,
			    "With --show-frames or --hide-frames, only --no-inline changes that.");
		return NULL;
	}
	names_omit_inlines(names, !names->style.omits_inlines);
	browser->is_paused |= browser->options.is_live && !browser->has_ended;
	browser_say(browser, "Inlined functions are %s.",
		    names->style.omits_inlines ? "hidden" : "shown");
	return browser_show(browser, browser->data);
}

static struct error *toggle_libraries(struct browser *browser)
{
	if (!dataset_has_stacks(browser->data)) {
		browser_say(browser, browser->data->totals.samples ? NO_STACKS_MESSAGE
								   : "There are no samples yet.");
		return NULL;
	}
	browser->charges_callers = !browser->charges_callers;
	browser_page(browser)->has_moved = false;
	return browser_show(browser, browser->data);
}

static void control_recording(struct browser *browser, int key)
{
	if (!browser->options.is_live)
		browser_say(browser, "This session is stored already, and does not change.");
	else if (key == 's')
		browser->wants_save = true;
	else
		browser->is_paused = !browser->is_paused;
}

static const struct page_type *list_of_key(int key)
{
	static const struct {
		char key;
		const struct page_type *type;
	} lists[] = {
		{ 'f', &functions_page }, { 't', &tree_page },	 { 'p', &processes_page },
		{ 'T', &threads_page },	  { 'S', &states_page }, { 'w', &warnings_page },
		{ '?', &help_page },
	};

	for (size_t i = 0; i < ARRAY_COUNT(lists); i++) {
		if (lists[i].key == key)
			return lists[i].type;
	}
	return NULL;
}

bool browser_may_be_slow(const struct browser *browser, int key)
{
	return !browser->is_typing &&
	       (key == 'i' || (key == 'a' && browser_page(browser)->type != &code_page));
}

struct error *browser_press(struct browser *browser, int key)
{
	buffer_clear(&browser->message);
	if (browser->is_typing)
		return type_search(browser, key);
	if (move_cursor(browser, key))
		return NULL;
	if (list_of_key(key))
		return open_list(browser, list_of_key(key));

	switch (key) {
	case PRESS_ENTER:
	case PRESS_RIGHT:
		return enter(browser, key);
	case PRESS_ESCAPE:
	case PRESS_BACKSPACE:
	case PRESS_LEFT:
		return go_back(browser, key);
	case 'c':
		return open_function(browser, &calls_page);
	case 'a':
		return annotate(browser);
	case 'h':
		browser_page(browser)->has_moved = false;
		return refresh_page(browser);
	case '/':
		buffer_clear(&browser->search);
		browser->is_typing = true;
		return NULL;
	case 'n':
	case 'N':
		return find(browser, key == 'n' ? 1 : -1);
	case 'x':
		return widen(browser);
	case 'o':
		return change_order(browser);
	case 'e':
		return change_event(browser);
	case 'i':
		return toggle_inlines(browser);
	case 'l':
		return toggle_libraries(browser);
	case ' ':
	case 's':
		control_recording(browser, key);
		return NULL;
	case 'q':
		browser->wants_quit = true;
		return NULL;
	default:
		browser_say(browser, "That key does nothing here. Press ? for those that do.");
		return NULL;
	}
}
