// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/annotate/decoder.h"

#include <inttypes.h>

#include "libbase/text.h"

enum {
	MAX_INSTRUCTION_BYTES = 15
};

void decoder_put_name(struct decoder *decoder, struct buffer *out, struct image_function function)
{
	struct names *names = &decoder->data->names;
	AUTO_BUFFER struct buffer label = { 0 };
	names_put_function(names, decoder->image, &function, &label);
	text_escape(out, buffer_text(&label));
	out->failed |= label.failed;
}

/*
 * Formats a target as objdump does: "1139 <compare+0x2>". `target` is an address in the ELF file.
 */
static void put_target(void *context, struct elf_vaddr target, struct buffer *out)
{
	struct decoder *decoder = context;
	struct elf_vaddr address = { target.value - decoder->code.binary.shift };
	struct image_function function = decoder->function;
	bool is_own = address.value - function.start.value < function.size;
	if (!is_own)
		function = code_function(&decoder->code, address);
	if (!function.name) {
		buffer_printf(out, "0x%" PRIx64, target.value);
		return;
	}

	buffer_printf(out, "%" PRIx64 " <", target.value);
	if (!is_own)
		decoder_put_name(decoder, out, function);
	else if (!decoder->omits_own_name || address.value == function.start.value)
		text_escape(out, function.name);
	if (address.value != function.start.value)
		buffer_printf(out, "+0x%" PRIx64, address.value - function.start.value);
	buffer_put_u8(out, '>');
}

struct error *decoder_open(struct decoder *decoder, struct dataset *data, image_id image,
			   bool is_intel)
{
	decoder->data = data;
	decoder->image = image;
	TRY(code_open(&decoder->code, &data->profile, image));

	struct disassembly_style style = { .machine = decoder->code.machine,
					   .is_intel = is_intel,
					   .put_target = put_target,
					   .context = decoder };
	TRY(disassembler_create(style, &decoder->disassembler));
	return code_read_names(&decoder->code, image);
}

void decoder_close(struct decoder *decoder)
{
	buffer_deinit(&decoder->text);
	buffer_deinit(&decoder->bytes);
	disassembler_destroy(decoder->disassembler);
	code_close(&decoder->code);
	*decoder = DECODER_NONE;
}

struct error *decoder_load(struct decoder *decoder, const struct hotspot *hotspot)
{
	const struct dataset *data = decoder->data;
	symbol_id id = data->profile.frames.items[hotspot->hits.items->key.frame].symbol;
	const struct profile_symbol *symbol = &data->profile.symbols.items[id];

	decoder->function = (struct image_function){
		.name = names_function(&data->names, hotspot->function)->label,
		.start = id ? symbol->start : hotspot->hits.items->address,
		.size = id ? symbol->size : 1,
	};
	decoder->offset = 0;

	struct hits rest = hotspot->hits;
	decoder->before = (struct hits){ .items = rest.items };
	for (; rest.count && rest.items->address.value < decoder->function.start.value;
	     rest.count--, rest.items++)
		decoder->before.count++;
	decoder->rest = rest;

	struct image_function range = decoder->function;
	range.size = MAX(range.size, MAX_INSTRUCTION_BYTES);
	return code_load(&decoder->code, id, range, &decoder->bytes);
}

/*
 * Takes the hits of an instruction off the front of `rest`. A wait is charged to a call, whose
 * frame has the address of the call's last byte.
 */
static struct hits take_hits(const struct decoder *decoder, struct hits *rest,
			     struct elf_vaddr address, size_t size)
{
	const struct profile_frame *frames = decoder->data->profile.frames.items;
	struct hits taken = { .items = rest->items };

	for (; rest->count; rest->count--, rest->items++, taken.count++) {
		bool is_call = frames[rest->items->key.frame].flags & FRAME_CALLER;
		if (rest->items->address.value - address.value >= (is_call ? size : 1))
			break;
	}
	return taken;
}

bool decoder_next(struct decoder *decoder, struct decoded_instruction *instruction)
{
	const __auto_type bytes = &decoder->bytes.bytes;
	uint64_t start = decoder->function.start.value;
	size_t offset = decoder->offset;
	if (offset >= MIN(decoder->function.size, bytes->count))
		return false;

	instruction->address.value = start + offset;
	instruction->file_address.value = start + offset + decoder->code.binary.shift;
	buffer_clear(&decoder->text);
	size_t size = disassemble(decoder->disassembler, instruction->file_address,
				  bytes->items + offset, bytes->count - offset, &decoder->text);
	instruction->text = buffer_text(&decoder->text);
	instruction->hits = take_hits(decoder, &decoder->rest, instruction->address, size);

	/* A sample proves where an instruction starts, even if data misled the disassembler. */
	decoder->offset += size;
	if (decoder->rest.count)
		decoder->offset =
			(size_t)MIN(decoder->offset, decoder->rest.items->address.value - start);
	return true;
}

/* A session stores the source lines of JIT code only for the sampled addresses. */
struct error *decoder_locate(struct decoder *decoder, struct elf_vaddr address, struct hits hits,
			     struct position_chain *chain)
{
	if (code_is_generated(&decoder->code) && hits.count)
		return lines_resolve(&decoder->data->names.lines, hits.items->key.frame, chain);
	return code_locate(&decoder->code, address, chain);
}
