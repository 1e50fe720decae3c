// SPDX-License-Identifier: GPL-3.0-or-later
/* The instructions of each function that has samples, image by image and the hottest first. */
#include <inttypes.h>

#include "libbase/message.h"
#include "libbase/text.h"
#include "report/annotate/listing.h"
#include "report/names/binutils.h"

enum {
	MAX_INSTRUCTION_BYTES = 15
};

/* The listing of one image. */
struct printer {
	struct listing *listing;
	struct output *output;
	image_id image;
	struct code code;
	struct disassembler *disassembler;
	const char *section; /* the last one whose heading was printed, or NULL */

	struct image_function function; /* the current one; `name` is its label */
	struct position shown;		/* the last line of source that was shown */
	struct buffer bytes;
};

static void printer_deinit(struct printer *printer)
{
	buffer_deinit(&printer->bytes);
	disassembler_destroy(printer->disassembler);
	code_close(&printer->code);
}

static void put_name(struct printer *printer, struct buffer *out, struct image_function function)
{
	struct names *names = &printer->listing->data->names;
	AUTO_BUFFER struct buffer label = { 0 };
	names_put_function(names, printer->image, &function, &label);
	text_escape(out, buffer_text(&label));
	out->failed |= label.failed;
}

/*
 * Formats a target as objdump does: "1139 <compare+0x2>". `target` is an address in the ELF file.
 */
static void put_target(void *context, struct elf_vaddr target, struct buffer *out)
{
	struct printer *printer = context;
	struct elf_vaddr address = { target.value - printer->code.binary.shift };
	struct image_function function = printer->function;
	bool is_own = address.value - function.start.value < function.size;
	if (!is_own)
		function = code_function(&printer->code, address);
	if (!function.name) {
		buffer_printf(out, "0x%" PRIx64, target.value);
		return;
	}

	buffer_printf(out, "%" PRIx64 " <", target.value);
	if (is_own)
		text_escape(out, function.name);
	else
		put_name(printer, out, function);
	if (address.value != function.start.value)
		buffer_printf(out, "+0x%" PRIx64, address.value - function.start.value);
	buffer_put_u8(out, '>');
}

static struct buffer *start_plain_line(struct printer *printer)
{
	listing_put_margin(&printer->output->pending, printer->listing, (struct hits){ 0 });
	return &printer->output->pending;
}

static void put_section_heading(struct printer *printer)
{
	const char *section = code_section(&printer->code, printer->function.start);
	if (printer->section && strcmp(section, printer->section) == 0)
		return;

	struct buffer *out = &printer->output->pending;
	listing_start_output(printer->listing, printer->output);
	if (!printer->section) {
		buffer_put_u8(start_plain_line(printer), '\n');
		text_escape(start_plain_line(printer),
			    listing_image_path(printer->listing, printer->image));
		buffer_printf(out, ":     file format %s\n",
			      disassembler_cpu(printer->disassembler)->bfd_format);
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
		      disassembler_cpu(printer->disassembler)->address_digits,
		      printer->function.start.value + printer->code.binary.shift);
	text_escape(out, printer->function.name);
	buffer_put_text(out, ">:");
	listing_put_total(out, printer->listing, hotspot->hits);
	buffer_put_u8(out, '\n');
}

/* A session stores the source lines of JIT code only for the sampled addresses. */
static struct error *locate(struct printer *printer, struct elf_vaddr address, struct hits hits,
			    struct position_chain *chain)
{
	if (code_is_generated(&printer->code) && hits.count)
		return lines_resolve(&printer->listing->data->names.lines, hits.items->key.frame,
				     chain);
	return code_locate(&printer->code, address, chain);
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
	if (chain.count && listing->data->names.style.omits_inlines)
		chain = (struct position_chain){ &chain.items[chain.count - 1], 1 };
	const struct position *own = chain.items;
	if (!chain.count || !own->line ||
	    (own->line == printer->shown.line && strcmp(own->file, printer->shown.file) == 0))
		return NULL;
	printer->shown = *own;

	file_id id;
	TRY(sources_find(&listing->sources, own->file, &id));
	struct source_file *file = sources_file(&listing->sources, id);
	TRY(source_read(file));
	source_check_age(file, &listing->data->profile, printer->image, printer->code.made);

	struct buffer *out = start_plain_line(printer);
	if (source_has_line(file, own->line)) {
		source_put_line(out, file, own->line);
		buffer_put_u8(out, ' ');
	}
	buffer_put_text(out, "/* ");
	put_position(printer, own);
	for (size_t i = 1; i < chain.count; i++) {
		buffer_put_text(out, ", ");
		put_name(printer, out,
			 (struct image_function){ .name = chain.items[i - 1].function });
		buffer_put_text(out, " inlined at ");
		put_position(printer, &chain.items[i]);
	}
	buffer_put_text(out, " */\n");
	return NULL;
}

/*
 * Takes the hits of an instruction off the front of `rest`. A wait is charged to a call, whose
 * frame has the address of the call's last byte.
 */
static struct hits take_hits(const struct printer *printer, struct hits *rest,
			     struct elf_vaddr address, size_t size)
{
	const struct profile_frame *frames = printer->listing->data->profile.frames.items;
	struct hits taken = { .items = rest->items };

	for (; rest->count; rest->count--, rest->items++, taken.count++) {
		bool is_call = frames[rest->items->key.frame].flags & FRAME_CALLER;
		if (rest->items->address.value - address.value >= (is_call ? size : 1))
			break;
	}
	return taken;
}

static struct error *put_instruction(struct printer *printer, size_t offset, struct hits *rest,
				     size_t *size)
{
	struct elf_vaddr address = { printer->function.start.value + offset };
	struct elf_vaddr shown = { address.value + printer->code.binary.shift };
	AUTO_BUFFER struct buffer text = { 0 };
	*size = disassemble(printer->disassembler, shown, printer->bytes.bytes.items + offset,
			    printer->bytes.bytes.count - offset, &text);

	struct hits hits = take_hits(printer, rest, address, *size);
	if (printer->listing->request->shows_source) {
		struct position_chain chain;
		TRY(locate(printer, address, hits, &chain));
		TRY(put_source(printer, chain));
	}

	struct buffer *out = &printer->output->pending;
	listing_put_margin(out, printer->listing, hits);
	buffer_printf(out, "%8" PRIx64 ":\t%s\n", shown.value, buffer_text(&text));
	TRY(buffer_check(&text));
	return output_flush_if_full(printer->output);
}

static struct error *put_instructions(struct printer *printer, struct hits rest)
{
	uint64_t start = printer->function.start.value;
	size_t end = (size_t)MIN(printer->function.size, printer->bytes.bytes.count);
	struct hits stray = { .items = rest.items };
	for (; rest.count && rest.items->address.value < start; rest.count--, rest.items++)
		stray.count++;

	for (size_t offset = 0; offset < end;) {
		size_t size = 0;
		TRY(put_instruction(printer, offset, &rest, &size));
		/* A sample proves where an instruction starts, even if data misled the decoder. */
		offset += size;
		if (rest.count)
			offset = (size_t)MIN(offset, rest.items->address.value - start);
	}

	const struct hits outside[] = { stray, rest };
	for (size_t i = 0; i < ARRAY_COUNT(outside); i++)
		TRY(listing_omit(printer->listing, outside[i],
				 "%s: they lie outside the known code of their function",
				 listing_image_path(printer->listing, printer->image)));
	return NULL;
}

/* An address outside every symbol is a function of one instruction. */
static struct error *load_hotspot(struct printer *printer, const struct hotspot *hotspot)
{
	const struct dataset *data = printer->listing->data;
	const struct function *function = names_function(&data->names, hotspot->function);
	symbol_id id = data->profile.frames.items[hotspot->hits.items->key.frame].symbol;
	const struct profile_symbol *symbol = &data->profile.symbols.items[id];

	printer->shown = (struct position){ 0 };
	printer->function = (struct image_function){
		.name = function->label,
		.start = id ? symbol->start : hotspot->hits.items->address,
		.size = id ? symbol->size : 1,
	};
	struct image_function range = printer->function;
	range.size = MAX(range.size, MAX_INSTRUCTION_BYTES);
	return code_load(&printer->code, id, range, &printer->bytes);
}

static struct error *omit_hotspot(struct printer *printer, const struct hotspot *hotspot,
				  struct error *problem)
{
	struct error *err =
		listing_omit_for(printer->listing, hotspot->hits, printer->image, problem);
	error_destroy(problem);
	return err;
}

static struct error *put_hotspot(struct printer *printer, const struct hotspot *hotspot)
{
	struct error *problem = load_hotspot(printer, hotspot);
	if (problem)
		return omit_hotspot(printer, hotspot, problem);

	struct position_chain chain;
	TRY(locate(printer, hotspot->hits.items->address, hotspot->hits, &chain));
	if (!listing_matches_file(printer->listing,
				  chain.count ? chain.items[chain.count - 1].file : ""))
		return listing_omit(printer->listing, hotspot->hits, OMITTED_BY_FILE);

	put_heading(printer, hotspot);
	return put_instructions(printer, hotspot->hits);
}

static struct error *prepare(struct printer *printer)
{
	const struct listing_request *request = printer->listing->request;
	TRY(listing_open_code(printer->listing, &printer->code, printer->image));
	struct disassembly_style style = { .machine = printer->code.machine,
					   .is_intel = request->is_intel,
					   .put_target = put_target,
					   .context = printer };
	TRY(disassembler_create(style, &printer->disassembler));
	TRY(code_read_names(&printer->code, printer->image));

	struct error *err = request->shows_source ? code_read_lines(&printer->code) : NULL;
	message_error(error_context(err, "%s: shown without source",
				    listing_image_path(printer->listing, printer->image)));
	return NULL;
}

/*
 * Lists one image's functions. `first` is its hottest, and `end` is the end of the functions to
 * show from all images.
 */
static struct error *put_image(struct printer *printer, const struct hotspot *first,
			       const struct hotspot *end)
{
	struct error *problem = prepare(printer);
	struct error *err = NULL;
	for (const struct hotspot *hotspot = first; hotspot < end && !err; hotspot++) {
		if (hotspot->image == printer->image && !hotspot->is_interpreted)
			err = problem ? listing_omit_for(printer->listing, hotspot->hits,
							 printer->image, problem)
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
	return listing_omit(
		listing, hotspot->hits,
		"interpreted functions have no machine code; --source shows their lines");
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
			.image = first->image,
			.code = CODE_NONE,
		};
		TRY(put_image(&printer, first, end));
	}
	return NULL;
}
