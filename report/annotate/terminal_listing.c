// SPDX-License-Identifier: GPL-3.0-or-later
/* The listing on a terminal: function by function, the hottest first, as source or as assembly. */
#include <inttypes.h>

#include "libbase/text.h"
#include "report/annotate/terminal_source.h"
#include "report/formats/fitted_text.h"
#include "report/names/elide.h"

enum {
	MAX_FILE_WIDTH = 24,
	MIN_TARGET_WIDTH = 8,
};

/* An image stays open from its hottest function to its last, since opening one can be slow. */
struct image_decoder {
	struct decoder decoder;
	bool is_tried;
	struct error *problem;
	const struct hotspot *last;
};

struct printer {
	struct terminal_page page;
	struct image_decoder *images; /* by image id */
	struct hit shown; /* the `file` and `line` of the last source line among instructions */
};

static void printer_deinit(struct printer *printer)
{
	for (image_id id = 0;
	     printer->images && id < printer->page.listing->data->profile.images.count; id++) {
		if (printer->images[id].is_tried)
			decoder_close(&printer->images[id].decoder);
		error_destroy(printer->images[id].problem);
	}
	free(printer->images);
	terminal_page_deinit(&printer->page);
}

static void put_position(const struct terminal_page *page, const struct position *position)
{
	AUTO_BUFFER struct buffer text = { 0 };
	bool is_long = page->listing->data->names.style.long_paths;
	size_t room = terminal_room_left(&page->terminal, page->out);

	text_escape(&text, is_long ? position->file : text_base_name(position->file));
	buffer_printf(&text, ":%" PRIu32, position->line);
	terminal_page_begin(page, STYLE_FAINT);
	elide_start(buffer_text(&text), is_long ? room * 2 / 3 : MIN(room / 2, MAX_FILE_WIDTH),
		    page->out);
	terminal_page_end(page, STYLE_FAINT);
	page->out->failed |= text.failed;
}

/* Shows the instruction's line of source, unless that is the line of the one before it. */
static struct error *put_source_line(struct printer *printer, struct decoder *decoder,
				     const struct decoded_instruction *instruction)
{
	struct terminal_page *page = &printer->page;
	struct listing *listing = page->listing;
	struct position_chain chain;
	const struct position *position;
	TRY(decoder_locate(decoder, instruction->address, instruction->hits, &chain));
	TRY(charged_position(&listing->data->names, &listing->sources, listing->request->charge,
			     chain, &position));
	if (!position)
		return NULL;

	struct hit here = { .line = position->line };
	TRY(sources_find(&listing->sources, position->file, &here.file));
	if (hit_by_line(&here, &printer->shown) == 0)
		return NULL;
	printer->shown = here;

	struct source_file *file = sources_file(&listing->sources, here.file);
	TRY(source_read(file));
	source_check_age(file, &listing->data->profile, decoder->image, decoder->code.build_time);

	terminal_page_put_margin(page, (struct hits){ 0 });
	put_position(page, position);
	if (source_has_line(file, here.line)) {
		buffer_put_text(page->out, "  ");
		terminal_page_begin(page, STYLE_SOURCE);
		terminal_page_put_source(page, file, here.line, false);
		terminal_page_end(page, STYLE_SOURCE);
	}
	buffer_put_u8(page->out, '\n');
	return NULL;
}

/* In "call 1139 <compare(int, int)>", it is the target's name that gives way. */
static void put_fitted_instruction(struct buffer *out, const char *text, size_t room)
{
	const char *name = strchrnul(text, '<');
	size_t used = (size_t)(name - text) + strlen("<>");
	if (!*name || !text_ends_with(name, ">") || used + MIN_TARGET_WIDTH > room) {
		elide_end(text, room, out);
		return;
	}

	AUTO_BUFFER struct buffer target = { 0 };
	buffer_put(&target, name + 1, strlen(name) - strlen("<>"));
	buffer_put(out, text, (size_t)(name + 1 - text));
	elide_name(buffer_text(&target), room - used, out);
	buffer_put_u8(out, '>');
	out->failed |= target.failed;
}

static void put_instruction(const struct terminal_page *page,
			    const struct decoded_instruction *instruction)
{
	enum text_style style =
		share_style(hotspots_percent(&page->listing->hotspots, instruction->hits));
	struct buffer *out = page->out;

	terminal_page_put_margin(page, instruction->hits);
	terminal_page_begin(page, STYLE_FAINT);
	buffer_printf(out, "%8" PRIx64, instruction->file_address.value);
	terminal_page_end(page, STYLE_FAINT);
	buffer_put_text(out, "  ");
	terminal_page_begin(page, style);
	put_fitted_instruction(out, instruction->text, terminal_room_left(&page->terminal, out));
	terminal_page_end(page, style);
	buffer_put_u8(out, '\n');
}

static struct error *put_instructions(struct printer *printer, struct decoder *decoder,
				      const struct hotspot *hotspot)
{
	struct terminal_page *page = &printer->page;
	bool is_listed;
	TRY(listing_load_function(page->listing, decoder, hotspot, &is_listed));
	if (!is_listed)
		return NULL;

	terminal_page_put_function(page, hotspot);
	printer->shown = (struct hit){ 0 };
	for (struct decoded_instruction next; decoder_next(decoder, &next);) {
		if (page->listing->request->shows_source)
			TRY(put_source_line(printer, decoder, &next));
		put_instruction(page, &next);
		TRY(output_flush_if_full(page->output));
	}
	return listing_finish_function(page->listing, decoder);
}

static struct error *put_assembly(struct printer *printer, const struct hotspot *hotspot)
{
	struct listing *listing = printer->page.listing;
	struct image_decoder *image = &printer->images[hotspot->image];

	if (!image->is_tried) {
		image->decoder = DECODER_NONE;
		image->decoder.omits_own_name = true;
		image->is_tried = true;
		image->problem = listing_open_decoder(listing, &image->decoder, hotspot->image);
	}
	TRY(image->problem
		    ? listing_omit_for(listing, hotspot->hits, hotspot->image, image->problem)
		    : put_instructions(printer, &image->decoder, hotspot));
	if (hotspot == image->last)
		decoder_close(&image->decoder);
	return NULL;
}

static struct error *put_hotspot(struct printer *printer, const struct hotspot *hotspot)
{
	struct listing *listing = printer->page.listing;

	if (hotspot->is_interpreted && !listing->request->shows_source)
		return listing_omit(listing, hotspot->hits, OMITTED_AS_INTERPRETED);
	if (hotspot->percent < listing->request->threshold)
		return listing_omit(listing, hotspot->hits, OMITTED_BY_THRESHOLD);
	if (hotspot->is_interpreted || !listing->request->shows_assembly)
		return terminal_put_source(&printer->page, hotspot);
	return put_assembly(printer, hotspot);
}

struct error *list_on_terminal(struct listing *listing, struct output *output)
{
	CLEANUP(printer_deinit)
	struct printer printer = {
		.page = { .listing = listing,
			  .terminal = terminal_detect(output->fd),
			  .output = output,
			  .out = &output->pending },
		.images = calloc(listing->data->profile.images.count, sizeof(struct image_decoder)),
	};
	TRY_ALLOC(printer.images);
	TRY(terminal_page_init(&printer.page));

	FOR_EACH(hotspot, &listing->hotspots.functions)
		printer.images[hotspot->image].last = hotspot;
	FOR_EACH(hotspot, &listing->hotspots.functions)
		TRY(put_hotspot(&printer, hotspot));
	return NULL;
}
