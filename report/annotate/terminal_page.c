// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/annotate/terminal_page.h"

#include <inttypes.h>

#include "report/data/wall_time.h"
#include "report/formats/fitted_text.h"
#include "report/formats/text_parts.h"
#include "report/names/elide.h"

#define BEFORE_IMAGE "  in "

enum {
	AMOUNT_WIDTH = 8,
	MARGIN_WIDTH = AMOUNT_WIDTH + 1 + SHORT_SHARE_WIDTH + 1, /* for each event */
	MAX_IMAGE_WIDTH = 18,
	MIN_NAME_WIDTH = 20, /* on a narrower terminal, it is better to wrap */
};

/* The columns that a heading leaves for its function, beside an image's name of this width. */
static size_t name_room(const struct terminal_page *page, size_t image_width)
{
	size_t used = MARGIN_WIDTH * page->listing->hotspots.event_totals.count + 1 +
		      strlen(BEFORE_IMAGE) + image_width;
	return MAX(terminal_room(&page->terminal), used + MIN_NAME_WIDTH) - used;
}

static struct scoped_function scoped(const struct hotspot *hotspot)
{
	return (struct scoped_function){ hotspot->function, hotspot->image };
}

struct error *terminal_page_init(struct terminal_page *page)
{
	page->names.names = &page->listing->data->names;
	FOR_EACH(hotspot, &page->listing->hotspots.functions)
		TRY(short_names_add(&page->names, scoped(hotspot)));
	return short_names_mark(&page->names, name_room(page, MAX_IMAGE_WIDTH));
}

void terminal_page_deinit(struct terminal_page *page)
{
	short_names_deinit(&page->names);
}

static void put_header(const struct terminal_page *page)
{
	const struct listing *listing = page->listing;
	struct buffer *out = page->out;
	put_fitted_preamble(out, listing->data, &page->terminal);

	size_t start = out->bytes.count;
	if (wall_time_is_recorded(listing->data))
		buffer_put_text(out, WAIT_NOTE "\n");
	terminal_wrap(&page->terminal, out, start);
}

void terminal_page_put_function(struct terminal_page *page, const struct hotspot *hotspot)
{
	struct buffer *out = page->out;

	if (!page->listing->has_header)
		put_header(page);
	page->listing->has_header = true;

	const char *image = page->listing->data->names.images[hotspot->image].label;
	size_t image_width = MIN(strlen(image), MAX_IMAGE_WIDTH);

	buffer_put_u8(out, '\n');
	terminal_page_put_margin(page, hotspot->hits);
	terminal_page_begin(page, STYLE_HEADING);
	short_names_put(&page->names, scoped(hotspot), name_room(page, image_width), out);
	terminal_page_end(page, STYLE_HEADING);
	buffer_put_text(out, BEFORE_IMAGE);
	put_fitted_cell(out, KEY_IMAGE, key_cell(page->listing->data, KEY_IMAGE, hotspot->image),
			terminal_room_left(&page->terminal, out));
	buffer_put_u8(out, '\n');
}

void terminal_page_put_margin(const struct terminal_page *page, struct hits hits)
{
	struct buffer *out = page->out;

	FOR_EACH(total, &page->listing->hotspots.event_totals) {
		struct weight weight = hits_weight(hits, total->key.event);
		bool is_time = event_is_wall(&page->listing->data->profile, total->key.event);
		if (weight.samples)
			put_amount(out, weight, is_time, AMOUNT_WIDTH);
		else
			put_repeated(out, ' ', AMOUNT_WIDTH);
		buffer_put_u8(out, ' ');
		put_short_share(out, &page->terminal, weight, total->weight);
		buffer_put_u8(out, ' ');
	}
	buffer_put_u8(out, ' ');
}

void terminal_page_put_source(const struct terminal_page *page, const struct source_file *file,
			      uint32_t number, bool keeps_indent)
{
	AUTO_BUFFER struct buffer line = { 0 };

	source_put_expanded_line(&line, file, number, keeps_indent);
	elide_end(buffer_text(&line), terminal_room_left(&page->terminal, page->out), page->out);
	page->out->failed |= line.failed;
}
