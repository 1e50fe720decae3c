// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/annotate/terminal_source.h"

#include <inttypes.h>

#include "libbase/text.h"
#include "report/formats/fitted_text.h"
#include "report/names/elide.h"

enum {
	CONTEXT_LINES = 3,
	MAX_FILLED_GAP = 2, /* so few lines are shown rather than marked as left out */
	LINE_NUMBER_WIDTH = 5,
};

/* A function's hits in one file. It has several if code was inlined from others. */
struct excerpt {
	struct hits hits;
	double percent;
};

struct function_source {
	struct hit_list hits;
	VECTOR(struct excerpt) excerpts; /* the hottest first */
	struct hit declaration;		 /* only `file` and `line`, which may be 0 */
};

static void function_source_deinit(struct function_source *source)
{
	vector_deinit(&source->excerpts);
	vector_deinit(&source->hits.all);
}

static struct error *charge_hits(struct listing *listing, const struct hotspot *hotspot,
				 struct function_source *source)
{
	FOR_EACH(hit, &hotspot->hits) {
		struct hit charged = *hit;
		struct position_chain outwards;
		TRY(listing_charge_hit(listing, hotspot->image, &charged, &outwards));
		if (!outwards.count)
			continue;
		TRY(vector_push(&source->hits.all, charged));

		const struct position *outermost = &outwards.items[outwards.count - 1];
		if (!source->declaration.line && outermost->function_line) {
			source->declaration.line = outermost->function_line;
			TRY(sources_find(&listing->sources, outermost->file,
					 &source->declaration.file));
		}
	}
	vector_sort(&source->hits.all, hit_by_line);
	return NULL;
}

static int compare_excerpts(const void *left, const void *right)
{
	const struct excerpt *a = left;
	const struct excerpt *b = right;
	int order = COMPARE(b->percent, a->percent);
	return order ? order : hit_by_file(a->hits.items, b->hits.items);
}

/* `hits` are in one file, by line. */
static struct error *add_excerpt(struct listing *listing, struct hits hits,
				 struct function_source *source)
{
	struct source_file *file = sources_file(&listing->sources, hits.items->file);
	if (!listing_matches_file(listing, file->path))
		return listing_omit(listing, hits, OMITTED_BY_FILE);
	TRY(source_read(file));
	if (file->errnum)
		return listing_omit_unread(listing, hits, file);

	struct hits shown = hits;
	while (shown.count && !source_has_line(file, shown.items[shown.count - 1].line))
		shown.count--;
	TRY(listing_omit(listing,
			 (struct hits){ hits.items + shown.count, hits.count - shown.count },
			 OMITTED_BEYOND_END, file->path));
	if (!shown.count)
		return NULL;
	return vector_push(&source->excerpts,
			   (struct excerpt){ shown, hotspots_percent(&listing->hotspots, shown) });
}

static void put_path(const struct terminal_page *page, const struct source_file *file)
{
	AUTO_BUFFER struct buffer safe = { 0 };
	text_escape(&safe, file->path);

	terminal_page_put_margin(page, (struct hits){ 0 });
	terminal_page_begin(page, STYLE_FAINT);
	elide_start(buffer_text(&safe), terminal_room_left(&page->terminal, page->out), page->out);
	terminal_page_end(page, STYLE_FAINT);
	buffer_put_u8(page->out, '\n');
	page->out->failed |= safe.failed;
}

static void put_line(const struct terminal_page *page, const struct source_file *file,
		     uint32_t number, struct hits hits)
{
	enum text_style style = share_style(hotspots_percent(&page->listing->hotspots, hits));

	terminal_page_put_margin(page, hits);
	terminal_page_begin(page, STYLE_FAINT);
	buffer_printf(page->out, "%*" PRIu32, LINE_NUMBER_WIDTH, number);
	terminal_page_end(page, STYLE_FAINT);
	buffer_put_text(page->out, "  ");
	terminal_page_begin(page, style);
	terminal_page_put_source(page, file, number, true);
	terminal_page_end(page, style);
	buffer_put_u8(page->out, '\n');
}

static void put_gap(const struct terminal_page *page)
{
	terminal_page_put_margin(page, (struct hits){ 0 });
	terminal_page_begin(page, STYLE_FAINT);
	buffer_printf(page->out, "%*s", LINE_NUMBER_WIDTH, "...");
	terminal_page_end(page, STYLE_FAINT);
	buffer_put_u8(page->out, '\n');
}

/* The first line after `last` that is worth showing. `declared` is the function's line, or 0. */
static uint32_t next_line(uint32_t last, uint32_t next_hit, uint32_t declared)
{
	uint32_t line = next_hit > CONTEXT_LINES ? next_hit - CONTEXT_LINES : 1;

	/* The lines just before a function are another one's. */
	if (declared > last && declared <= next_hit)
		line = declared;
	return last && line <= last + 1 + MAX_FILLED_GAP ? last + 1 : line;
}

static void put_excerpt(const struct terminal_page *page, struct hits rest, struct hit declaration)
{
	struct hit like = { .file = rest.items->file };
	const struct source_file *file = sources_file(&page->listing->sources, like.file);
	uint32_t declared = declaration.file == like.file ? declaration.line : 0;

	put_path(page, file);
	for (uint32_t last = 0; rest.count; last = like.line - 1) {
		like.line = next_line(last, rest.items->line, declared);
		if (last && like.line > last + 1)
			put_gap(page);
		for (uint32_t end = like.line; like.line <= end && source_has_line(file, like.line);
		     like.line++) {
			struct hits here = hits_take(&rest, &like, hit_by_line);
			if (here.count)
				end = like.line + CONTEXT_LINES;
			put_line(page, file, like.line, here);
		}
	}
}

struct error *terminal_put_source(struct terminal_page *page, const struct hotspot *hotspot)
{
	CLEANUP(function_source_deinit) struct function_source source = { 0 };
	TRY(charge_hits(page->listing, hotspot, &source));
	for (struct hits rest = hit_list_view(&source.hits); rest.count;)
		TRY(add_excerpt(page->listing, hits_take(&rest, rest.items, hit_by_file), &source));
	vector_sort(&source.excerpts, compare_excerpts);

	if (source.excerpts.count)
		terminal_page_put_function(page, hotspot);
	FOR_EACH(excerpt, &source.excerpts)
		put_excerpt(page, excerpt->hits, source.declaration);
	return output_flush_if_full(page->output);
}
