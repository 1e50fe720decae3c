// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Lists the frame description entries (FDEs) of an .eh_frame or .debug_frame section. Each covers
 * one function, and refers to a common information entry (CIE). The bytes are untrusted: an entry
 * that is damaged or not understood is skipped. Nothing is allocated.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/cursor.h"

/* A CIE is parsed again whenever FDEs switch to it, so its size bounds the work for each FDE. */
enum {
	CIE_MAX_BYTES = 1024
};

struct cfi_section {
	struct cursor bytes;
	struct elf_vaddr address; /* of the first byte; only .eh_frame needs it */
	uint8_t word_size;
	bool is_debug_frame;
	bool ends_at_terminator; /* the size is not known, so other data may follow */
};

struct cie {
	uint64_t position; /* in the section */
	bool is_valid;
	bool is_signal_frame;
	bool has_augmentation_data;
	uint8_t address_encoding; /* DW_EH_PE_... */
	uint64_t code_alignment;
	int64_t data_alignment;
	uint64_t return_column;
	struct cursor instructions;
};

struct fde {
	const struct cie *cie; /* valid until the next FDE is read */
	struct elf_vaddr start;
	uint64_t size;
	struct cursor instructions;
};

struct cfi_reader {
	const struct cfi_section *section;
	struct cursor rest;
	struct cie cie;
};

struct cfi_reader cfi_reader_start(const struct cfi_section *section);

/* Returns false at the end of the section. */
MUST_CHECK bool cfi_reader_next(struct cfi_reader *reader, struct fde *fde);

/* Reads an address in a DW_EH_PE_... encoding. `in` must point into the section. */
struct elf_vaddr cfi_read_address(const struct cfi_section *section, struct cursor *in,
				  uint8_t encoding);
