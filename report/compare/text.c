// SPDX-License-Identifier: GPL-3.0-or-later
/* A comparison for people. It opens with OProfile's three columns, and ends with its names. */
#include <inttypes.h>

#include "libbase/text.h"
#include "report/compare/comparison.h"
#include "report/formats/terminal.h"

enum {
	NAME_WIDTH = 24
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

static void put_name(struct buffer *out, const char *name, bool is_last)
{
	size_t start = out->bytes.count;
	text_escape(out, name);
	size_t width = terminal_columns(out, start);
	if (is_last)
		buffer_put_u8(out, '\n');
	else
		buffer_printf(out, "%*s ", width < NAME_WIDTH ? (int)(NAME_WIDTH - width) : 0, "");
}

static void put_header(struct buffer *out, const struct comparison *comparison)
{
	static const char *const headings[KEY_KINDS] = {
		[KEY_APPLICATION] = "app name",
		[KEY_IMAGE] = "image name",
		[KEY_SYMBOL] = "symbol name",
	};
	const struct change *total = &comparison->total;
	const struct key_list *keys = &comparison->keys;

	buffer_put_text(out, "Compared ");
	text_escape(out, pair_event_name(comparison->pair, SIDE_AFTER));
	buffer_printf(out, " events: %" PRIu64 " samples before, %" PRIu64 " after, total cost ",
		      total->weights[SIDE_BEFORE].samples, total->weights[SIDE_AFTER].samples);
	if (total->weights[SIDE_BEFORE].samples)
		buffer_printf(out, "%+.2f%%", comparison_figures(comparison, total).cost_ratio);
	else
		buffer_put_text(out, "+++");
	buffer_printf(out, " (%s)\n", verdict_name(total->verdict));
	buffer_put_text(
		out,
		"\"grew\" and \"shrank\" mark changes in cost beyond noise and drift\n"
		"samples  %        diff %    before   before % points    cost %    mark      ");
	for (size_t i = 0; i < keys->count; i++)
		put_name(out, headings[keys->items[i]], i + 1 == keys->count);
}

struct error *comparison_write_text(const struct comparison *comparison, bool has_header,
				    struct output *output)
{
	struct buffer *out = &output->pending;
	const struct key_list *keys = &comparison->keys;

	if (has_header)
		put_header(out, comparison);
	FOR_EACH(row, &comparison->shown) {
		const struct change *change = &comparison->changes.items[*row];
		struct figures figures = comparison_figures(comparison, change);

		buffer_printf(out, "%-8" PRIu64 " %-8.4f ", change->weights[SIDE_AFTER].samples,
			      figures.shares[SIDE_AFTER]);
		put_growth(out, change, figures.share_ratio, 4);
		buffer_printf(out, "%-8" PRIu64 " %-8.4f %-+9.4f ",
			      change->weights[SIDE_BEFORE].samples, figures.shares[SIDE_BEFORE],
			      figures.share_points);
		put_growth(out, change, figures.cost_ratio, 2);
		buffer_printf(out, "%-9s ",
			      change->verdict == VERDICT_NOISE ? "."
							       : verdict_name(change->verdict));
		for (size_t i = 0; i < keys->count; i++)
			put_name(out, comparison_cell(comparison, *row, keys->items[i]).label,
				 i + 1 == keys->count);
		TRY(output_spill(output));
	}
	return NULL;
}
