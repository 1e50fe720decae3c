// SPDX-License-Identifier: GPL-3.0-or-later
/* The parts that source and assembly share on a terminal. */
#pragma once

#include "report/annotate/listing.h"
#include "report/formats/terminal.h"
#include "report/names/short_names.h"

struct terminal_page {
	struct listing *listing;
	struct terminal terminal;
	struct output *output;
	struct buffer *out;
	struct short_names names; /* of the hotspots */
};

/* Set all but `names` first. Call terminal_page_deinit() even after a failure. */
MUST_CHECK struct error *terminal_page_init(struct terminal_page *page);
void terminal_page_deinit(struct terminal_page *page);

/* Starts a function's part with its total and its name. The first also gets the page's header. */
void terminal_page_put_function(struct terminal_page *page, const struct hotspot *hotspot);

/* Each event's samples and share, or blanks where there are no hits. */
void terminal_page_put_margin(const struct terminal_page *page, struct hits hits);

/* Appends a line of source as far as it fits, with its tabs expanded. */
void terminal_page_put_source(const struct terminal_page *page, const struct source_file *file,
			      uint32_t number, bool keeps_indent);

static inline void terminal_page_begin(const struct terminal_page *page, enum text_style style)
{
	terminal_begin_style(&page->terminal, page->out, style);
}

static inline void terminal_page_end(const struct terminal_page *page, enum text_style style)
{
	terminal_end_style(&page->terminal, page->out, style);
}
