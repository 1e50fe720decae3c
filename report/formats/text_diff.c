// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The text of a comparison, for files and pipes. A row starts with OProfile's three columns, and
 * ends with its names. Under OProfile's name, nothing lies between.
 */
#include <inttypes.h>
#include <math.h>

#include "libbase/text.h"
#include "report/data/wall_time.h"
#include "report/formats/records.h"
#include "report/formats/text_parts.h"

struct diff_page {
	const struct comparison *comparison;
	struct output *output;
};

enum {
	CHANGE_WIDTH = 10
};

static void put_share(struct buffer *out, double percent)
{
	size_t start = out->bytes.count;
	put_decimal(out, percent, 4);
	pad_column(out, start, NUMBER_WIDTH);
}

static void put_change(struct buffer *out, double change, int digits)
{
	size_t start = out->bytes.count;
	if (!signbit(change))
		buffer_put_u8(out, '+');
	put_decimal(out, change, digits);
	pad_column(out, start, CHANGE_WIDTH);
}

static void put_growth(struct buffer *out, const struct change *change, double percent, int digits)
{
	if (!change->weights[SIDE_BEFORE].samples)
		put_text_column(out, "+++", CHANGE_WIDTH);
	else if (!change->weights[SIDE_AFTER].samples)
		put_text_column(out, "---", CHANGE_WIDTH);
	else
		put_change(out, percent, digits);
}

static void put_name(struct buffer *out, const struct key_list *keys, size_t column,
		     const char *name)
{
	size_t start = out->bytes.count;
	text_escape(out, name);
	if (column + 1 == keys->count)
		buffer_put_u8(out, '\n');
	else
		pad_column(out, start, text_columns[keys->items[column]].width);
}

static void put_name_headings(struct buffer *out, const struct key_list *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		put_name(out, keys, i, text_columns[keys->items[i]].heading);
}

static void put_weight(struct buffer *out, const struct comparison *comparison,
		       struct weight weight)
{
	put_amount_column(out, weight, profile_diff_is_wall(comparison->diff), NUMBER_WIDTH);
}

static void put_header(struct buffer *out, const struct comparison *comparison)
{
	const struct change *total = &comparison->table.total;
	const struct key_list *keys = comparison_keys(comparison);
	bool is_time = profile_diff_is_wall(comparison->diff);

	buffer_put_text(out, "Compared ");
	text_escape(out, profile_diff_event_name(comparison->diff, SIDE_AFTER));
	if (is_time)
		buffer_printf(out, " time of all threads: %s before, %s after, total cost ",
			      duration_text(total->weights[SIDE_BEFORE].period).text,
			      duration_text(total->weights[SIDE_AFTER].period).text);
	else
		buffer_printf(
			out, " events: %" PRIu64 " samples before, %" PRIu64 " after, total cost ",
			total->weights[SIDE_BEFORE].samples, total->weights[SIDE_AFTER].samples);
	if (total->weights[SIDE_BEFORE].samples)
		buffer_printf(out, "%+.2f%%",
			      comparison_metrics(comparison, total).cost_change_pct);
	else
		buffer_put_text(out, "+++");
	buffer_printf(out, " (%s)\n", verdict_name(total->verdict));
	buffer_put_text(out,
			"\"grew\" and \"shrank\" mark changes in cost beyond noise and drift\n");
	if (is_time)
		buffer_put_text(out, "A single long wait can earn a mark: repeat the runs to see "
				     "if it recurs\n");
	if (comparison->view->is_inverted)
		buffer_put_text(out,
				"Each row counts the stacks that end with its path of calls\n");
	else if (comparison->view->compared != VIEW_FLAT)
		buffer_put_text(out, "Each row includes its callees\n");
	buffer_printf(
		out, "%-8s %%        diff %%    before   before %% points    cost %%    mark      ",
		is_time ? "time" : "samples");
	put_name_headings(out, keys);
}

static void put_oprofile_header(struct buffer *out, const struct document *document)
{
	put_preamble(out, document->data);
	buffer_put_text(out, "samples  %        diff %    ");
	put_name_headings(out, comparison_keys(document->comparison));
}

static struct error *put_oprofile_record(const struct flat_record *record, void *context)
{
	const struct diff_page *page = context;
	const struct change *change = record->change;
	struct diff_metrics metrics = comparison_metrics(page->comparison, change);
	struct buffer *out = &page->output->pending;

	put_weight(out, page->comparison, change_latest_weight(change));
	if (change->weights[SIDE_AFTER].samples)
		put_share(out, metrics.shares[SIDE_AFTER]);
	else
		put_text_column(out, "---", NUMBER_WIDTH);
	put_growth(out, change, metrics.share_change_pct, 4);
	for (size_t i = 0; i < record->keys->count; i++)
		put_name(out, record->keys, i, record->cells[i].label);
	return output_flush_if_full(page->output);
}

static struct error *put_record(const struct flat_record *record, void *context)
{
	const struct diff_page *page = context;
	const struct change *change = record->change;
	struct diff_metrics metrics = comparison_metrics(page->comparison, change);
	struct buffer *out = &page->output->pending;

	put_weight(out, page->comparison, change->weights[SIDE_AFTER]);
	put_share(out, metrics.shares[SIDE_AFTER]);
	put_growth(out, change, metrics.share_change_pct, 4);
	put_weight(out, page->comparison, change->weights[SIDE_BEFORE]);
	put_share(out, metrics.shares[SIDE_BEFORE]);
	put_change(out, metrics.share_points, 4);
	put_growth(out, change, metrics.cost_change_pct, 2);
	put_text_column(out, change->verdict == VERDICT_NOISE ? "." : verdict_name(change->verdict),
			CHANGE_WIDTH);
	for (size_t i = 0; i < record->keys->count; i++) {
		if (key_is_function(record->keys->items[i]))
			record_put_indent(out, record);
		put_name(out, record->keys, i, record->cells[i].label);
	}
	return output_flush_if_full(page->output);
}

struct error *put_text_diff(const struct document *document, struct output *output)
{
	struct diff_page page = { document->comparison, output };

	if (document->view->leads_with_change)
		return put_terminal_diff(document, output);
	if (document->view->is_oprofile_diff) {
		if (!document->omits_header)
			put_oprofile_header(&output->pending, document);
		return records_visit(document, put_oprofile_record, &page);
	}
	if (!document->omits_header)
		put_header(&output->pending, document->comparison);
	return records_visit(document, put_record, &page);
}
