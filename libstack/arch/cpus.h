// SPDX-License-Identifier: GPL-3.0-or-later
/* The table of supported CPU architectures. Each lookup returns NULL for an unsupported one. */
#pragma once

#include "libstack/arch/cpu.h"

/* By ELF's e_machine. */
const struct cpu *cpu_of_machine(uint16_t machine);

/* By what `uname -m` prints, which perf.data records. */
const struct cpu *cpu_of_uname(const char *name);

/* The CPU that this program was built for. */
const struct cpu *cpu_native(void);

/* The CPU of a process with words of that size, under a kernel whose own CPU is `kernel`. */
static inline const struct cpu *cpu_of_process(const struct cpu *kernel, size_t word_size)
{
	while (kernel && kernel->word_size != word_size)
		kernel = kernel->compat;
	return kernel;
}

/* The registers to ask the kernel for: all general ones, since a rule may use any of them. */
uint64_t cpu_perf_mask(const struct cpu *cpu);

/* The same for the link register alone. It is 0 if there is none, or if `cpu` is NULL. */
uint64_t cpu_perf_link_register_mask(const struct cpu *cpu);
