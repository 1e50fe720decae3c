// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The relocations in the code and debug data of 64-bit kernel modules. To add a CPU, add its rows
 * to the table in relocations.c.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/macros.h"

struct relocation {
	uint16_t machine; /* ELF's e_machine */
	uint32_t type;
	uint64_t target;	/* the symbol's value plus the addend */
	struct elf_vaddr place; /* the address of the bytes that it changes */
};

/*
 * Changes the start of `bytes`, of which there are `room`. Changes nothing and returns false if the
 * type is not known, or the field or the value does not fit.
 */
MUST_CHECK bool relocation_apply(struct relocation relocation, uint8_t *bytes, size_t room);
