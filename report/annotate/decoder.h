// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Disassembles the functions of one image, and gives each instruction its hits:
 *
 *	TRY(decoder_open(&decoder, data, hotspot->image, is_intel));
 *	TRY(decoder_load(&decoder, hotspot));
 *	for (struct decoded_instruction instruction; decoder_next(&decoder, &instruction);)
 *		...
 *	TRY(buffer_check(&decoder.text));
 *
 * The hotspots are those of HITS_FOR_ASSEMBLY. Errors are clauses that can follow "PATH: ".
 */
#pragma once

#include "report/annotate/hits.h"
#include "report/debug/code.h"
#include "report/names/binutils.h"

/* Starts as DECODER_NONE, and must not move while it is open. */
struct decoder {
	struct dataset *data;
	image_id image;
	struct code code;
	struct disassembler *disassembler;
	bool omits_own_name; /* may be set, so that a jump within a function reads "<+0x1c>" */

	struct image_function function; /* the one that is loaded; `name` is its label */
	struct buffer bytes;
	struct buffer text;
	size_t offset; /* of the next instruction */

	/* After the last instruction, these hold the hits that lie outside the function's code. */
	struct hits before;
	struct hits rest;
};

#define DECODER_NONE ((struct decoder){ .code = CODE_NONE })

struct decoded_instruction {
	struct elf_vaddr address;      /* the session's */
	struct elf_vaddr file_address; /* the one to show, as objdump would */
	const char *text;	       /* safe for a terminal; lasts until the next instruction */
	struct hits hits;
};

/* Call decoder_close() even after a failure. */
MUST_CHECK struct error *decoder_open(struct decoder *decoder, struct dataset *data, image_id image,
				      bool is_intel);
void decoder_close(struct decoder *decoder);

/* Moves to the start of a function. An address outside every symbol is one instruction. */
MUST_CHECK struct error *decoder_load(struct decoder *decoder, const struct hotspot *hotspot);

/* Returns false after the function's last instruction. */
MUST_CHECK bool decoder_next(struct decoder *decoder, struct decoded_instruction *instruction);

/* As code_locate(), so it needs code_read_lines() on `code`. `hits` are those at the address. */
MUST_CHECK struct error *decoder_locate(struct decoder *decoder, struct elf_vaddr address,
					struct hits hits, struct position_chain *chain);

/* Appends the label of one of the image's functions, escaped. */
void decoder_put_name(struct decoder *decoder, struct buffer *out, struct image_function function);
