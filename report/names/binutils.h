// SPDX-License-Identifier: GPL-3.0-or-later
/* All use of libbfd and libopcodes, whose interfaces change from one release to the next. */
#pragma once

#include "libbase/address.h"
#include "libbase/buffer.h"
#include "report/platform/cpus.h"

/* libiberty refuses longer C++ names unless its limits are lifted. */
enum {
	BINUTILS_LONGEST_NAME = 1024
};

enum binutils_mangling {
	MANGLING_CXX_OR_RUST,
	MANGLING_D,
	MANGLING_GCJ,
	MANGLING_GNAT, /* a name that it cannot decode comes back in angle brackets */
};

/*
 * Returns the name demangled, for the caller to free, or NULL. Time and memory can grow
 * exponentially with the name, and when `unlimited` the stack can overflow: see demangle.h.
 */
char *binutils_demangle(const char *name, enum binutils_mangling mangling, bool unlimited);

struct disassembly_style {
	uint16_t machine; /* ELF's e_machine */
	bool is_intel;	  /* ignored where the CPU has one syntax */

	/* Appends an address that an instruction refers to. */
	void (*put_target)(void *context, struct elf_vaddr target, struct buffer *out);
	void *context;
};

struct disassembler;

/* The error is a clause that can follow "PATH: ". */
MUST_CHECK struct error *disassembler_create(struct disassembly_style style,
					     struct disassembler **result);
void disassembler_destroy(struct disassembler *decoder);

const struct report_cpu *disassembler_cpu(const struct disassembler *decoder);

/* Appends the first instruction of `bytes`, found at `address`. Returns its size, at least 1. */
size_t disassemble(struct disassembler *decoder, struct elf_vaddr address, const uint8_t *bytes,
		   size_t size, struct buffer *out);
