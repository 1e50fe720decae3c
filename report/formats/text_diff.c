// SPDX-License-Identifier: GPL-3.0-or-later
/* The text of a comparison. A row starts with OProfile's three columns, and ends with its names. */
#include <inttypes.h>

#include "libbase/text.h"
#include "report/data/wall_time.h"
#include "report/formats/records.h"
#include "report/formats/text_parts.h"

struct diff_page {
	const struct comparison *comparison;
	struct output *output;
};

static void put_growth(struct buffer *out, const struct change *change, double percent, int digits)
{
	if (!change->weights[SIDE_BEFORE].samples)
		buffer_printf(out, "%-9s ", "+++");
	else if (!change->weights[SIDE_AFTER].samples)
		buffer_printf(out, "%-9s ", "---");
	else
		buffer_printf(out, "%-+9.*f ", digits, percent);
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

static void put_amount(struct buffer *out, const struct comparison *comparison,
		       struct weight weight)
{
	if (profile_diff_is_wall(comparison->diff))
		buffer_printf(out, "%-8s ", duration_text(weight.period).text);
	else
		buffer_printf(out, "%-8" PRIu64 " ", weight.samples);
}

static void put_header(struct buffer *out, const struct comparison *comparison)
{
	const struct change *total = &comparison->total;
	const struct key_list *keys = &comparison->keys;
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
	buffer_printf(
		out, "%-8s %%        diff %%    before   before %% points    cost %%    mark      ",
		is_time ? "time" : "samples");
	for (size_t i = 0; i < keys->count; i++)
		put_name(out, keys, i, text_columns[keys->items[i]].heading);
}

static struct error *put_record(const struct flat_record *record, void *context)
{
	const struct diff_page *page = context;
	const struct change *change = record->change;
	struct diff_metrics metrics = comparison_metrics(page->comparison, change);
	struct buffer *out = &page->output->pending;

	put_amount(out, page->comparison, change->weights[SIDE_AFTER]);
	buffer_printf(out, "%-8.4f ", metrics.shares[SIDE_AFTER]);
	put_growth(out, change, metrics.share_change_pct, 4);
	put_amount(out, page->comparison, change->weights[SIDE_BEFORE]);
	buffer_printf(out, "%-8.4f %-+9.4f ", metrics.shares[SIDE_BEFORE], metrics.share_points);
	put_growth(out, change, metrics.cost_change_pct, 2);
	buffer_printf(out, "%-9s ",
		      change->verdict == VERDICT_NOISE ? "." : verdict_name(change->verdict));
	for (size_t i = 0; i < record->keys->count; i++)
		put_name(out, record->keys, i, record->cells[i].label);
	return output_flush_if_full(page->output);
}

struct error *put_text_diff(const struct document *document, struct output *output)
{
	struct diff_page page = { document->comparison, output };

	if (!document->omits_header)
		put_header(&output->pending, document->comparison);
	return records_visit(document, put_record, &page);
}
