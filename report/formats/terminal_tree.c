// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/terminal_tree.h"

#include <inttypes.h>

#include "libbase/message.h"
#include "report/data/wall_time.h"
#include "report/formats/fitted_text.h"
#include "report/formats/records.h"
#include "report/formats/text_parts.h"
#include "report/names/elide.h"
#include "report/names/short_names.h"

#define HIDDEN_NOTE "calls under %g%% are hidden; -t 0 shows them"

enum {
	WIDE_TERMINAL = 120, /* from this width on, there is room for samples and images */
	AMOUNT_WIDTH = 9,
	IMAGE_WIDTH = 18,
	GUIDE_WIDTH = 2,
	MIN_NAME_WIDTH = 28,
	MAX_CHAINED_WIDTH = 40, /* of a name that shares its row */
	DEPTH_WIDTH = 8,	/* of "[N] ", with the marks that may follow it */
};

struct printer {
	const struct calltree *tree;
	const struct view *view;
	const struct terminal *terminal;
	struct output *output;
	struct buffer *out;
	bool shows_amounts;
	bool shows_images;
	size_t max_guides;
	struct short_names names;

	/* Of the tree that is being printed. */
	call_id top;
	struct weight event_total;
	bool is_time;
	VECTOR(call_id) forks; /* for each fork above the row: the next branch to print, or 0 */
};

/* How a row is joined to the one that it hangs from. */
enum joint {
	JOINT_NONE,
	JOINT_ONLY_CHILD,
	JOINT_BRANCH,
};

static void printer_deinit(struct printer *printer)
{
	vector_deinit(&printer->forks);
	short_names_deinit(&printer->names);
}

static const struct call *call_at(const struct printer *printer, call_id id)
{
	return &printer->tree->calls.items[id];
}

static void enter_root(struct printer *printer, const struct call_root *root)
{
	event_id event = root->group.values[KEY_EVENT];

	printer->top = root->top;
	printer->event_total = printer->tree->event_totals[event];
	printer->is_time = event_is_wall(&printer->tree->data->profile, event);
}

static bool reaches_threshold(const struct printer *printer, const struct call *call)
{
	return weight_percent(call->total, printer->event_total) >= printer->view->threshold;
}

/* Returns 0 for a call that is hidden. Siblings are sorted, so the later ones are hidden too. */
static call_id if_shown(const struct printer *printer, call_id id)
{
	return id && reaches_threshold(printer, call_at(printer, id)) ? id : 0;
}

/*
 * Functions are told apart within one tree. Generic ones are inlined all over it, so inlined
 * functions are told apart only from their siblings.
 */
static struct scoped_function scoped(const struct printer *printer, const struct call *call)
{
	bool is_inlined = call_function(printer->tree, call)->key.kind == FUNCTION_INLINED;
	return (struct scoped_function){ call->function, is_inlined ? call->parent : printer->top };
}

static struct error *gather_names(struct printer *printer, bool *hides_calls)
{
	FOR_EACH(root, &printer->tree->roots) {
		enter_root(printer, root);
		for (struct call_walk walk = call_walk_start(printer->tree, root);
		     call_walk_next(&walk);) {
			if (walk.is_leaving)
				continue;
			if (reaches_threshold(printer, walk.call))
				TRY(short_names_add(&printer->names, scoped(printer, walk.call)));
			else
				*hides_calls = walk.is_leaving = true;
		}
	}
	return short_names_mark(&printer->names, MIN_NAME_WIDTH);
}

static size_t margin_width(const struct printer *printer)
{
	return (printer->shows_amounts ? AMOUNT_WIDTH + 1U : 0) + 2 * SHORT_SHARE_WIDTH + 1 + 2 +
	       (printer->shows_images ? IMAGE_WIDTH + 2U : 0);
}

static void put_headings(const struct printer *printer)
{
	struct buffer *out = printer->out;

	terminal_begin_style(printer->terminal, out, STYLE_HEADING);
	if (printer->shows_amounts)
		buffer_printf(out, "%*s ", AMOUNT_WIDTH,
			      wall_time_is_selected(printer->tree->data) ? "time" : "samples");
	buffer_printf(out, "%*s %*s  ", SHORT_SHARE_WIDTH, "total", SHORT_SHARE_WIDTH, "self");
	if (printer->shows_images)
		buffer_printf(out, "%-*s  ", IMAGE_WIDTH, "image");
	buffer_put_text(out, printer->tree->is_inverted ? "function < its callers" : "function");
	terminal_end_style(printer->terminal, out, STYLE_HEADING);
	buffer_put_u8(out, '\n');
}

/* `image` may be 0. */
static void put_margin(const struct printer *printer, const struct call *call, image_id image)
{
	struct buffer *out = printer->out;

	if (printer->shows_amounts) {
		put_amount(out, call->total, printer->is_time, AMOUNT_WIDTH);
		buffer_put_u8(out, ' ');
	}
	put_short_share(out, printer->terminal, call->total, printer->event_total);
	buffer_put_u8(out, ' ');
	put_short_share(out, printer->terminal, call->self, printer->event_total);
	buffer_put_text(out, "  ");
	if (!printer->shows_images)
		return;

	size_t start = out->bytes.count;
	if (image) {
		terminal_begin_style(printer->terminal, out, STYLE_FAINT);
		put_fitted_cell(out, KEY_IMAGE, key_cell(printer->tree->data, KEY_IMAGE, image),
				IMAGE_WIDTH);
		terminal_end_style(printer->terminal, out, STYLE_FAINT);
	}
	pad_column(out, start, IMAGE_WIDTH + 2);
}

static const char *arrow(const struct printer *printer)
{
	return printer->tree->is_inverted ? "< " : "> ";
}

/* Forks that would leave the name no room are counted instead of drawn. */
static void put_guides(const struct printer *printer, enum joint joint)
{
	const __auto_type forks = &printer->forks;
	size_t drawn = MIN(forks->count - (joint == JOINT_BRANCH), printer->max_guides);
	struct buffer *out = printer->out;

	terminal_begin_style(printer->terminal, out, STYLE_FAINT);
	for (size_t i = 0; i < drawn; i++)
		buffer_put_text(out, forks->items[i] ? "| " : "  ");
	if (forks->count - (joint == JOINT_BRANCH) > drawn)
		buffer_printf(out, "[%zu] ", forks->count);
	if (joint == JOINT_BRANCH)
		buffer_put_text(out, forks->items[forks->count - 1] ? "|-" : "`-");
	else if (joint == JOINT_ONLY_CHILD)
		buffer_put_text(out, arrow(printer));
	terminal_end_style(printer->terminal, out, STYLE_FAINT);
}

/* The call that shares a row with `call`, and comes next on it; or NULL. */
static const struct call *next_in_row(const struct printer *printer, const struct call *call)
{
	const struct call *child = call_at(printer, call->first_child);

	if (printer->view->extras.starts || printer->view->extras.sources)
		return NULL;
	return call->first_child && !child->next_sibling &&
			       child->total.samples == call->total.samples && !call->self.samples &&
			       !child->self.samples
		       ? child
		       : NULL;
}

/* The image of a row's functions, or 0 if they have several. */
static image_id row_image(const struct printer *printer, const struct call *call)
{
	image_id image = call_function(printer->tree, call)->key.image;

	while ((call = next_in_row(printer, call))) {
		if (call_function(printer->tree, call)->key.image != image)
			return 0;
	}
	return image;
}

/* What --show-address and --debug-info add, in at most `room` columns each. */
static void put_extras(const struct printer *printer, function_id function, size_t room,
		       struct buffer *out)
{
	const struct dataset *data = printer->tree->data;
	struct cell start = function_start_cell(data, function);

	if (printer->view->extras.starts && start.kind == CELL_ADDRESS)
		buffer_printf(out, " 0x%" PRIx64, start.number);
	if (printer->view->extras.sources &&
	    function_source_cell(data, function).kind == CELL_TEXT) {
		buffer_put_text(out, " at ");
		put_fitted_cell(out, KEY_LINE, function_source_cell(data, function),
				room - MIN(room, terminal_columns(out, 0)));
	}
}

/* A function that occurs `repeats` times in a row. */
static void put_function(const struct printer *printer, const struct call *call, size_t repeats,
			 size_t room, struct buffer *out)
{
	AUTO_BUFFER struct buffer tail = { 0 };
	if (repeats > 1)
		buffer_printf(&tail, " (%zu times)", repeats);
	put_extras(printer, call->function, room * 2 / 3, &tail);

	short_names_put(&printer->names, scoped(printer, call),
			room - MIN(room, terminal_columns(&tail, 0)), out);
	buffer_put_text(out, buffer_text(&tail));
	out->failed |= tail.failed;
}

/* Appends a function to the row, which goes on to another line if this one is full. */
static void put_chained(const struct printer *printer, const struct call *call, size_t repeats,
			size_t room)
{
	AUTO_BUFFER struct buffer name = { 0 };
	struct buffer *out = printer->out;

	put_function(printer, call, repeats, room, &name);
	if (terminal_columns(&name, 0) + 1 + GUIDE_WIDTH <=
	    terminal_room_left(printer->terminal, out)) {
		terminal_begin_style(printer->terminal, out, STYLE_FAINT);
		buffer_printf(out, " %s", arrow(printer));
		terminal_end_style(printer->terminal, out, STYLE_FAINT);
		buffer_put_text(out, buffer_text(&name));
	} else {
		buffer_put_u8(out, '\n');
		put_repeated(out, ' ', margin_width(printer));
		put_guides(printer, JOINT_ONLY_CHILD);
		size_t left = terminal_room_left(printer->terminal, out);
		put_function(printer, call, repeats, MIN(room, left), out);
	}
	out->failed |= name.failed;
}

/* Prints the row that starts with `first`, and returns its last call. */
static const struct call *put_row(const struct printer *printer, const struct call *first,
				  enum joint joint)
{
	put_margin(printer, first, row_image(printer, first));
	put_guides(printer, joint);

	size_t room = terminal_room_left(printer->terminal, printer->out);
	if (next_in_row(printer, first))
		room = MIN(room, MAX_CHAINED_WIDTH);

	const struct call *last = first;
	for (const struct call *call = first, *next; call; call = next) {
		size_t repeats = 1;
		for (last = call;
		     (next = next_in_row(printer, last)) && next->function == call->function;
		     last = next)
			repeats++;
		if (call == first)
			put_function(printer, call, repeats, room, printer->out);
		else
			put_chained(printer, call, repeats, room);
	}
	buffer_put_u8(printer->out, '\n');
	return last;
}

/* Such as "pid 812, comm make". A program's name needs no key before it. */
static void put_group(const struct printer *printer, const struct call_root *root,
		      const struct key_list *keys)
{
	AUTO_BUFFER struct buffer text = { 0 };
	FOR_EACH(key, keys) {
		buffer_put_text(&text, key == keys->items ? "" : ", ");
		if (*key != KEY_APPLICATION)
			buffer_printf(&text, "%s ", key_word(*key));
		put_text_cell(&text, key_cell(printer->tree->data, *key, root->group.values[*key]));
	}

	struct buffer *out = printer->out;
	put_margin(printer, call_at(printer, root->top), 0);
	terminal_begin_style(printer->terminal, out, STYLE_HEADING);
	elide_text(buffer_text(&text), terminal_room_left(printer->terminal, out), out);
	terminal_end_style(printer->terminal, out, STYLE_HEADING);
	buffer_put_u8(out, '\n');
	out->failed |= text.failed;
}

/* Finds the row after the one that ends with `last`. Stores 0 at the end of the tree. */
static struct error *find_next_row(struct printer *printer, const struct call *last, call_id *next,
				   enum joint *joint)
{
	__auto_type forks = &printer->forks;

	*next = if_shown(printer, last->first_child);
	*joint = JOINT_ONLY_CHILD;
	if (*next && !if_shown(printer, call_at(printer, *next)->next_sibling))
		return NULL;
	if (*next)
		TRY(vector_push(forks, *next));

	while (forks->count && !forks->items[forks->count - 1])
		forks->count--;
	if (forks->count) {
		call_id *branch = &forks->items[forks->count - 1];
		*next = *branch;
		*branch = if_shown(printer, call_at(printer, *next)->next_sibling);
		*joint = JOINT_BRANCH;
	}
	return NULL;
}

static struct error *put_root(struct printer *printer, const struct call_root *root,
			      const struct key_list *keys)
{
	const struct call *last = call_at(printer, root->top);

	enter_root(printer, root);
	if (!reaches_threshold(printer, last))
		return NULL;
	if (keys->count)
		put_group(printer, root, keys);
	for (;;) {
		call_id next;
		enum joint joint;
		TRY(find_next_row(printer, last, &next, &joint));
		if (!next)
			return NULL;
		if (!last->parent && !keys->count && joint == JOINT_ONLY_CHILD)
			joint = JOINT_NONE;
		last = put_row(printer, call_at(printer, next), joint);
		TRY(output_flush_if_full(printer->output));
	}
}

/* The keys that tell the trees apart. */
static struct key_list group_keys(const struct document *document)
{
	struct key_list all = record_keys(document);
	struct key_list keys = { 0 };

	FOR_EACH(key, &all) {
		if (*key != KEY_IMAGE && !key_is_function(*key))
			key_list_add(&keys, *key);
	}
	return keys;
}

static void put_header(const struct printer *printer, bool hides_calls)
{
	put_fitted_preamble(printer->out, printer->tree->data, printer->terminal);
	if (hides_calls) {
		size_t start = printer->out->bytes.count;
		buffer_printf(printer->out, "Note: " HIDDEN_NOTE "\n", printer->view->threshold);
		terminal_wrap(printer->terminal, printer->out, start);
	}
	if (printer->tree->roots.count)
		put_headings(printer);
}

struct error *put_terminal_tree(const struct document *document, const struct terminal *terminal,
				struct output *output)
{
	size_t width = terminal_room(terminal);
	CLEANUP(printer_deinit)
	struct printer printer = {
		.tree = document->tree,
		.view = document->view,
		.terminal = terminal,
		.output = output,
		.out = &output->pending,
		.shows_amounts = width >= WIDE_TERMINAL || wall_time_is_selected(document->data),
		.shows_images = width >= WIDE_TERMINAL,
		.names.names = &document->data->names,
	};
	size_t reserved = margin_width(&printer) + DEPTH_WIDTH + MIN_NAME_WIDTH;
	printer.max_guides = (width - MIN(width, reserved)) / GUIDE_WIDTH;

	bool hides_calls = false;
	TRY(gather_names(&printer, &hides_calls));
	if (!document->omits_header)
		put_header(&printer, hides_calls);
	else if (hides_calls)
		message(HIDDEN_NOTE, printer.view->threshold);

	struct key_list keys = group_keys(document);
	FOR_EACH(root, &document->tree->roots)
		TRY(put_root(&printer, root, &keys));
	return NULL;
}
