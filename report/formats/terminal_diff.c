// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A comparison for a terminal: each row's cost before and after, the change and its mark. Costs are
 * shown in place of samples, because the sides may have been sampled at different rates. A tree is
 * drawn as in terminal_tree.h, but with a row for every call.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "libbase/text.h"
#include "report/formats/fitted_text.h"
#include "report/formats/formats.h"
#include "report/formats/text_parts.h"
#include "report/names/elide.h"
#include "report/names/short_names.h"

#define NUMBER_COLUMNS "%6s %6s %7s %6s"

enum {
	NUMBERS_WIDTH = 28,
	GAP = 2, /* between the columns of words */
	MIN_COLUMN = 8,
	MIN_NAME = 22,	      /* what indentation leaves for a function's name */
	MAX_JOINT = 7,	      /* the usual "[12] |-" before it */
	MIN_TREE_WIDTH = 120, /* of the terminal, for a tree to show its images */
};

/* The part of the room for names that the main column gets first. */
#define MAIN_COLUMN_SHARE 0.65

/* Where a row of a tree is drawn. A row with no siblings stays at the level of its parent. */
struct branch {
	uint32_t children; /* those that are shown */
	uint32_t drawn;	   /* those of them that have been written */
	uint32_t level;
};

struct layout {
	const struct comparison *comparison;
	struct terminal terminal;
	struct buffer *out;
	bool is_time;
	size_t mark_width;
	struct key_list keys;	  /* in the order of their columns */
	enum key main_key;	  /* the function, or else the last */
	size_t widths[KEY_KINDS]; /* by key */
	struct branch *branches;  /* in a tree, by a row's index plus one; else NULL */
	size_t max_level;	  /* that is shown by indentation */
	struct buffer trunks;	  /* for each level above the present row, "| " or blanks */

	struct names matches; /* has only `functions`: the matched ones, by their ids */
	struct short_names names;
};

static void layout_deinit(struct layout *layout)
{
	short_names_deinit(&layout->names);
	table_deinit(&layout->matches.functions);
	buffer_deinit(&layout->trunks);
	free(layout->branches);
}

struct short_text {
	char text[16];
};

/* Three significant digits and a unit. Sampling seldom gives more. */
static struct short_text cost_text(const struct layout *layout, const char *sign, double cost)
{
	static const char *const time_units[] = { "ns", "us", "ms", "s", NULL };
	static const char *const count_units[] = { "", "k", "M", "G", "T", "P", "E", NULL };
	const char *const *units = layout->is_time ? time_units : count_units;
	struct short_text result = { "0" };
	size_t unit = 0;

	if (cost < 0.5)
		return result;
	for (; cost >= 999.5 && units[unit + 1]; unit++)
		cost /= 1000;
	int decimals = unit ? (cost < 99.95) + (cost < 9.995) : 0;
	snprintf(result.text, sizeof(result.text), "%s%.*f%s", sign, decimals, cost, units[unit]);
	return result;
}

static struct short_text side_text(const struct layout *layout, const struct change *change,
				   enum side side)
{
	const struct gaps *gaps = &layout->comparison->diff->gaps[side];
	return cost_text(layout, "", gaps_estimate_cost(gaps, change->weights[side]));
}

static struct short_text growth_text(const struct change *change, double percent)
{
	struct short_text result = { "new" };

	if (!change->weights[SIDE_AFTER].samples)
		return (struct short_text){ "gone" };
	if (percent >= 9999.5)
		snprintf(result.text, sizeof(result.text), "%.0fx", fmin(1 + percent / 100, 99999));
	else if (change->weights[SIDE_BEFORE].samples)
		snprintf(result.text, sizeof(result.text), "%+.*f%%", fabs(percent) < 9.95,
			 percent);
	return result;
}

static enum text_style style_of(enum verdict verdict)
{
	if (verdict == VERDICT_GREW)
		return STYLE_HOT;
	return verdict == VERDICT_SHRANK ? STYLE_WARM : STYLE_PLAIN;
}

static const char *mark_of(enum verdict verdict)
{
	return verdict == VERDICT_NOISE ? "." : verdict_name(verdict);
}

/* The function comes before its image, since it is what a reader looks for. */
static void choose_columns(struct layout *layout)
{
	const struct key_list *keys = comparison_keys(layout->comparison);
	bool has_function = key_list_has_function(keys);
	size_t width = layout->terminal.width;

	FOR_EACH(key, keys) {
		if (*key != KEY_IMAGE || !has_function) {
			key_list_add(&layout->keys, *key);
			if (!key_is_function(layout->main_key) || key_is_function(*key))
				layout->main_key = *key;
		}
	}
	if (key_list_has(keys, KEY_IMAGE) &&
	    (!layout->branches || !width || width >= MIN_TREE_WIDTH))
		key_list_add(&layout->keys, KEY_IMAGE);
}

static void find_branches(struct layout *layout)
{
	const struct comparison *comparison = layout->comparison;
	struct branch *branches = layout->branches;

	FOR_EACH(row, &comparison->shown)
		branches[comparison_row(comparison, *row)->key.parent].children++;
	FOR_EACH(row, &comparison->shown) {
		const struct branch *parent =
			&branches[comparison_row(comparison, *row)->key.parent];
		branches[*row + 1].level = parent->level + (parent->children > 1);
	}
}

static bool is_indented(const struct layout *layout, uint32_t row, enum key key)
{
	return layout->branches && key == layout->main_key &&
	       (layout->branches[row + 1].level || comparison_row(layout->comparison, row)->depth);
}

static bool starts_branch(const struct layout *layout, uint32_t row)
{
	return layout->branches[comparison_row(layout->comparison, row)->key.parent].children > 1;
}

static size_t indent_of(const struct layout *layout, uint32_t row, enum key key)
{
	return is_indented(layout, row, key)
		       ? 2 * ((size_t)layout->branches[row + 1].level + !starts_branch(layout, row))
		       : 0;
}

static void measure_columns(struct layout *layout)
{
	const struct comparison *comparison = layout->comparison;

	layout->mark_width = strlen("mark");
	FOR_EACH(key, &layout->keys)
		layout->widths[*key] = strlen(key_word(*key));
	FOR_EACH(row, &comparison->shown) {
		const char *mark = mark_of(comparison_change(comparison, *row)->verdict);
		layout->mark_width = MAX(layout->mark_width, strlen(mark));
		FOR_EACH(key, &layout->keys) {
			size_t width = indent_of(layout, *row, *key) +
				       strlen(comparison_cell(comparison, *row, *key).label);
			layout->widths[*key] = MAX(layout->widths[*key], width);
		}
	}
}

/* The other columns share what the main one leaves, and it then gets what they do not need. */
static void fit_columns(struct layout *layout)
{
	size_t count = layout->keys.count;
	size_t used = NUMBERS_WIDTH + layout->mark_width + GAP * (count + 1);
	size_t width = terminal_room(&layout->terminal);
	size_t room = MAX(width, used + count * MIN_COLUMN) - used;
	size_t *main_width = &layout->widths[layout->main_key];
	size_t rest = room - MIN(*main_width, (size_t)(MAIN_COLUMN_SHARE * (double)room));

	FOR_EACH(key, &layout->keys) {
		if (*key == layout->main_key)
			continue;
		layout->widths[*key] =
			MIN(layout->widths[*key], MAX(rest / (count - 1), MIN_COLUMN));
		room -= MIN(room, layout->widths[*key]);
	}
	layout->max_level =
		*main_width <= room ? SIZE_MAX : (room - MIN(room, MIN_NAME + MAX_JOINT)) / 2;
	*main_width = MIN(*main_width, room);
}

static struct scoped_function function_of(const struct layout *layout, uint32_t row, enum key key)
{
	const struct diff_key *row_key = &comparison_row(layout->comparison, row)->key;

	return (struct scoped_function){
		key == KEY_SYMBOL ? row_key->symbol : row_key->function,
		key_list_has(&layout->keys, KEY_IMAGE) ? row_key->image : 0,
	};
}

/* Finds the functions that would look the same once their names are shortened. */
static struct error *shorten_names(struct layout *layout)
{
	const struct profile_diff *diff = layout->comparison->diff;
	size_t room = SIZE_MAX;

	FOR_EACH(match, &diff->matches) {
		struct function function = { .key.symbol = table_index(&diff->matches, match),
					     .raw_name = match->label,
					     .label = match->label };
		TRY_ALLOC(table_append(&layout->matches.functions, &function));
	}
	layout->names.names = &layout->matches;

	FOR_EACH(key, &layout->keys) {
		if (!key_is_function(*key))
			continue;
		room = MIN(room, layout->max_level != SIZE_MAX && layout->branches
					 ? MIN_NAME
					 : layout->widths[*key]);
		FOR_EACH(row, &layout->comparison->shown)
			TRY(short_names_add(&layout->names, function_of(layout, *row, *key)));
	}
	return short_names_mark(&layout->names, room);
}

/* Where indentation would crowd the name, the level is given as a number. */
static void put_indent(struct layout *layout, uint32_t row)
{
	struct branch *parent =
		&layout->branches[comparison_row(layout->comparison, row)->key.parent];
	bool is_branch = starts_branch(layout, row);
	bool is_last = ++parent->drawn == parent->children;
	size_t drawn = MIN(parent->level, layout->max_level);
	struct buffer *out = layout->out;

	out->failed |= layout->trunks.failed;
	if (out->failed)
		return;
	layout->trunks.bytes.count = 2 * (size_t)parent->level;

	terminal_begin_style(&layout->terminal, out, STYLE_FAINT);
	buffer_put(out, layout->trunks.bytes.items, 2 * drawn);
	if (parent->level > drawn)
		buffer_printf(out, "[%" PRIu32 "] ", parent->level + is_branch);
	if (is_branch) {
		buffer_put_text(out, is_last ? "`-" : "|-");
		buffer_put_text(&layout->trunks, is_last ? "  " : "| ");
	} else {
		buffer_put_text(out, layout->comparison->view->is_inverted ? "< " : "> ");
	}
	terminal_end_style(&layout->terminal, out, STYLE_FAINT);
}

static void end_column(const struct layout *layout, const enum key *key, size_t start)
{
	if (key + 1 < layout->keys.items + layout->keys.count)
		pad_column(layout->out, start, layout->widths[*key] + GAP);
}

static void put_name(struct layout *layout, uint32_t row, const enum key *key)
{
	struct buffer *out = layout->out;
	size_t start = out->bytes.count;

	if (is_indented(layout, row, *key))
		put_indent(layout, row);
	size_t width = layout->widths[*key];
	size_t room = width - MIN(width, terminal_columns(out, start));
	if (key_is_function(*key))
		short_names_put(&layout->names, function_of(layout, row, *key), room, out);
	else
		put_fitted_cell(out, *key, comparison_cell(layout->comparison, row, *key), room);
	end_column(layout, key, start);
}

static void put_row(struct layout *layout, uint32_t row)
{
	const struct comparison *comparison = layout->comparison;
	const struct change *change = comparison_change(comparison, row);
	struct diff_metrics metrics = comparison_metrics(comparison, change);
	struct buffer *out = layout->out;

	terminal_begin_style(&layout->terminal, out, style_of(change->verdict));
	buffer_printf(out, NUMBER_COLUMNS "  %-*s", side_text(layout, change, SIDE_BEFORE).text,
		      side_text(layout, change, SIDE_AFTER).text,
		      cost_text(layout, metrics.cost < 0 ? "-" : "+", fabs(metrics.cost)).text,
		      growth_text(change, metrics.cost_change_pct).text, (int)layout->mark_width,
		      mark_of(change->verdict));
	terminal_end_style(&layout->terminal, out, style_of(change->verdict));
	put_repeated(out, ' ', GAP);

	FOR_EACH(key, &layout->keys)
		put_name(layout, row, key);
	buffer_put_u8(out, '\n');
}

static void put_summary(const struct layout *layout)
{
	const struct comparison *comparison = layout->comparison;
	const struct change *total = &comparison->table.total;
	const struct view *view = comparison->view;
	struct buffer *out = layout->out;

	text_escape(out, profile_diff_event_name(comparison->diff, SIDE_AFTER));
	buffer_printf(out, "%s: %s before, %s after, ",
		      profile_diff_is_wall(comparison->diff) ? " time of all threads" : "",
		      side_text(layout, total, SIDE_BEFORE).text,
		      side_text(layout, total, SIDE_AFTER).text);
	terminal_begin_style(&layout->terminal, out, style_of(total->verdict));
	buffer_printf(
		out, "%s (%s)",
		growth_text(total, comparison_metrics(comparison, total).cost_change_pct).text,
		verdict_name(total->verdict));
	terminal_end_style(&layout->terminal, out, style_of(total->verdict));

	buffer_put_u8(out, '\n');

	size_t start = out->bytes.count;
	put_recording_summary(out, "Before: recorded", &comparison->diff->sides[SIDE_BEFORE].data);
	put_recording_summary(out, "After: recorded", &comparison->diff->sides[SIDE_AFTER].data);
	buffer_printf(out, "A dot means no change beyond sampling noise and a drift of %g%%.\n",
		      comparison->diff->drift_percent);
	if (profile_diff_is_wall(comparison->diff))
		buffer_put_text(out, "A single long wait can earn a mark: repeat the runs to see "
				     "if it recurs.\n");
	if (view->is_inverted)
		buffer_put_text(out, "Below each function are its callers.\n");
	else if (view->compared != VIEW_FLAT)
		buffer_put_text(out, "Costs include callees.\n");
	if (comparison->has_hidden_rows)
		buffer_printf(out, "Rows under %g%% on both sides are hidden; -t 0 shows them.\n",
			      view->threshold);
	terminal_wrap(&layout->terminal, out, start);
	buffer_put_u8(out, '\n');
}

static void put_headings(const struct layout *layout)
{
	struct buffer *out = layout->out;

	terminal_begin_style(&layout->terminal, out, STYLE_HEADING);
	buffer_printf(out, NUMBER_COLUMNS "  %-*s", "before", "after", "change", "%",
		      (int)(layout->mark_width + GAP), "mark");
	FOR_EACH(key, &layout->keys) {
		size_t start = out->bytes.count;
		elide_end(key_word(*key), layout->widths[*key], out);
		end_column(layout, key, start);
	}
	terminal_end_style(&layout->terminal, out, STYLE_HEADING);
	buffer_put_u8(out, '\n');
}

/* Text that was imported without periods has a period of 1 even for a clock. */
static bool counts_nanoseconds(const struct profile_diff *diff)
{
	return event_is_clock(profile_diff_event_name(diff, SIDE_AFTER)) &&
	       diff->gaps[SIDE_AFTER].sample_cost > 1;
}

struct error *put_terminal_diff(const struct document *document, struct output *output)
{
	const struct comparison *comparison = document->comparison;
	CLEANUP(layout_deinit)
	struct layout layout = {
		.comparison = comparison,
		.terminal = terminal_detect(output->fd),
		.out = &output->pending,
		.is_time = counts_nanoseconds(comparison->diff),
	};

	if (document->view->compared == VIEW_TREE) {
		layout.branches = calloc(comparison->table.rows.count + 1, sizeof(struct branch));
		TRY_ALLOC(layout.branches);
		find_branches(&layout);
	}
	choose_columns(&layout);
	measure_columns(&layout);
	fit_columns(&layout);
	TRY(shorten_names(&layout));

	if (!document->omits_header) {
		put_summary(&layout);
		put_headings(&layout);
	}
	FOR_EACH(row, &comparison->shown) {
		put_row(&layout, *row);
		TRY(output_flush_if_full(output));
	}
	return NULL;
}
