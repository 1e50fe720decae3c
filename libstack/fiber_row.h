// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds where the stack of a fiber or a coroutine ends. Nothing called its first function, and
 * libraries fill the place of that function's return address in one of three ways:
 *
 * - They plant the address of an *exit stub*, as makecontext(), Boost.Context, libco and libaco do.
 *   No call precedes that address, and the code there never returns. Tracers and signal delivery
 *   also plant return addresses, but their code leads back to a real caller.
 * - They call the function from an *entry stub*, as PhotonLibOS does. Such a stub has no CFI, keeps
 *   no way back to a caller, and never returns.
 * - They store a constant: 0, which the unwinder judges, or a poison value.
 *
 * The first two are proven from the instructions, so they need no symbols. Libraries that leave no
 * such proof are listed by name in runtimes/fibers.c.
 */
#pragma once

#include "libimage/image.h"
#include "libstack/arch/cpu.h"

/*
 * Sets `is_fiber_exit` or `is_fiber_entry` in the otherwise complete row of a caller, if they
 * apply. `call` is the return address minus 1.
 */
void fiber_row_mark(const struct image *image, const struct cpu *cpu, struct elf_vaddr call,
		    struct cfi_row *row);

/* Whether an unmapped return address is the poison value of minicoro and its descendants. */
static inline bool fiber_is_poison(struct runtime_addr return_address)
{
	return return_address.value == UINT64_C(0xdeaddeaddeaddead) ||
	       return_address.value == UINT32_C(0xdeaddead);
}
