// SPDX-License-Identifier: GPL-3.0-or-later
/* The instructions of each function that has samples, image by image and the hottest first. */
#include <inttypes.h>

#include "libbase/text.h"
#include "report/annotate/listing.h"

/* The listing of one image. */
struct printer {
	struct listing *listing;
	struct output *output;
	struct decoder decoder;
	const char *section;   /* the last one whose heading was printed, or NULL */
	struct position shown; /* the last line of source that was shown */
};

static void printer_deinit(struct printer *printer)
{
	decoder_close(&printer->decoder);
}

static struct buffer *start_plain_line(struct printer *printer)
{
	listing_put_margin(&printer->output->pending, printer->listing, (struct hits){ 0 });
	return &printer->output->pending;
}

static void put_section_heading(struct printer *printer)
{
	const char *section = code_section(&printer->decoder.code, printer->decoder.function.start);
	if (printer->section && strcmp(section, printer->section) == 0)
		return;

	struct buffer *out = &printer->output->pending;
	listing_start_output(printer->listing, printer->output);
	if (!printer->section) {
		buffer_put_u8(start_plain_line(printer), '\n');
		text_escape(start_plain_line(printer),
			    listing_image_path(printer->listing, printer->decoder.image));
		buffer_printf(out, ":     file format %s\n",
			      disassembler_cpu(printer->decoder.disassembler)->bfd_format);
		buffer_put_u8(start_plain_line(printer), '\n');
	}
	buffer_put_u8(start_plain_line(printer), '\n');
	buffer_put_text(start_plain_line(printer), "Disassembly of section ");
	text_escape(out, section);
	buffer_put_text(out, ":\n");
	printer->section = section;
}

static void put_heading(struct printer *printer, const struct hotspot *hotspot)
{
	put_section_heading(printer);
	struct buffer *out = start_plain_line(printer);
	buffer_printf(out, "\n%0*" PRIx64 " <",
		      disassembler_cpu(printer->decoder.disassembler)->address_digits,
		      printer->decoder.function.start.value + printer->decoder.code.binary.shift);
	text_escape(out, printer->decoder.function.name);
	buffer_put_text(out, ">:");
	listing_put_total(out, printer->listing, hotspot->hits);
	buffer_put_u8(out, '\n');
}

static void put_position(struct printer *printer, const struct position *position)
{
	struct buffer *out = &printer->output->pending;
	bool is_long = printer->listing->data->names.style.long_paths;
	text_escape(out, is_long ? position->file : text_base_name(position->file));
	buffer_printf(out, ":%" PRIu32, position->line);
}

static struct error *put_source(struct printer *printer, struct position_chain chain)
{
	struct listing *listing = printer->listing;
	const struct position *own;
	TRY(charged_position(&listing->data->names, &listing->sources, listing->request->charge,
			     chain, &own));
	if (!own ||
	    (own->line == printer->shown.line && strcmp(own->file, printer->shown.file) == 0))
		return NULL;
	chain = (struct position_chain){ own, (size_t)(chain.items + chain.count - own) };
	printer->shown = *own;

	file_id id;
	TRY(sources_find(&listing->sources, own->file, &id));
	struct source_file *file = sources_file(&listing->sources, id);
	TRY(source_read(file));
	source_check_age(file, &listing->data->profile, printer->decoder.image,
			 printer->decoder.code.build_time);

	struct buffer *out = start_plain_line(printer);
	if (source_has_line(file, own->line)) {
		source_put_line(out, file, own->line);
		buffer_put_u8(out, ' ');
	}
	buffer_put_text(out, "/* ");
	put_position(printer, own);
	for (size_t i = 1; i < chain.count; i++) {
		buffer_put_text(out, ", ");
		decoder_put_name(&printer->decoder, out,
				 (struct image_function){ .name = chain.items[i - 1].function });
		buffer_put_text(out, " inlined at ");
		put_position(printer, &chain.items[i]);
	}
	buffer_put_text(out, " */\n");
	return NULL;
}

static struct error *put_instructions(struct printer *printer)
{
	struct decoder *decoder = &printer->decoder;
	struct buffer *out = &printer->output->pending;

	printer->shown = (struct position){ 0 };
	for (struct decoded_instruction next; decoder_next(decoder, &next);) {
		if (printer->listing->request->shows_source) {
			struct position_chain chain;
			TRY(decoder_locate(decoder, next.address, next.hits, &chain));
			TRY(put_source(printer, chain));
		}
		listing_put_margin(out, printer->listing, next.hits);
		buffer_printf(out, "%8" PRIx64 ":\t%s\n", next.file_address.value, next.text);
		TRY(output_flush_if_full(printer->output));
	}
	return listing_finish_function(printer->listing, decoder);
}

static struct error *put_hotspot(struct printer *printer, const struct hotspot *hotspot)
{
	bool is_listed;
	TRY(listing_load_function(printer->listing, &printer->decoder, hotspot, &is_listed));
	if (!is_listed)
		return NULL;
	put_heading(printer, hotspot);
	return put_instructions(printer);
}

/*
 * Lists one image's functions. `first` is its hottest, and `end` is the end of the functions to
 * show from all images.
 */
static struct error *put_image(struct printer *printer, const struct hotspot *first,
			       const struct hotspot *end)
{
	struct error *problem =
		listing_open_decoder(printer->listing, &printer->decoder, first->image);
	struct error *err = NULL;
	for (const struct hotspot *hotspot = first; hotspot < end && !err; hotspot++) {
		if (hotspot->image == printer->decoder.image && !hotspot->is_interpreted)
			err = problem ? listing_omit_for(printer->listing, hotspot->hits,
							 printer->decoder.image, problem)
				      : put_hotspot(printer, hotspot);
	}
	error_destroy(problem);
	return err;
}

static struct error *omit_unlisted(struct listing *listing, const struct hotspot *hotspot)
{
	if (!hotspot->is_interpreted)
		return hotspot->percent < listing->request->threshold
			       ? listing_omit(listing, hotspot->hits, OMITTED_BY_THRESHOLD)
			       : NULL;
	if (listing->request->shows_source)
		return NULL;
	return listing_omit(listing, hotspot->hits, OMITTED_AS_INTERPRETED);
}

struct error *list_assembly(struct listing *listing, struct output *output)
{
	const struct hotspot *first = listing->hotspots.functions.items;
	const struct hotspot *end = first;
	FOR_EACH(hotspot, &listing->hotspots.functions) {
		end += hotspot->percent >= listing->request->threshold;
		TRY(omit_unlisted(listing, hotspot));
	}

	AUTO_FREE bool *is_done = calloc(listing->data->profile.images.count, sizeof(*is_done));
	TRY_ALLOC(is_done);
	for (; first < end; first++) {
		if (is_done[first->image] || first->is_interpreted)
			continue;
		is_done[first->image] = true;
		CLEANUP(printer_deinit)
		struct printer printer = {
			.listing = listing,
			.output = output,
			.decoder = DECODER_NONE,
		};
		TRY(put_image(&printer, first, end));
	}
	return NULL;
}
