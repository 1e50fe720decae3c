// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/cpu.h"

#include <elf.h>

const struct cpu *cpu_of_machine(uint16_t machine)
{
	return machine == EM_X86_64 ? &cpu_x86_64 : machine == EM_386 ? &cpu_i386 : NULL;
}

const struct cpu *cpu_of_process(const struct cpu *kernel, size_t word_size)
{
	if (kernel == &cpu_x86_64 && word_size == cpu_i386.word_size)
		return &cpu_i386;
	return kernel && kernel->word_size == word_size ? kernel : NULL;
}

const struct cpu *cpu_native(void)
{
#if defined(__x86_64__)
	return &cpu_x86_64;
#elif defined(__i386__)
	return &cpu_i386;
#else
	return NULL;
#endif
}

uint64_t cpu_perf_mask(const struct cpu *cpu)
{
	uint64_t mask = 0;
	for (size_t number = 0; number < cpu->perf_count; number++) {
		if (cpu->from_perf[number] != NO_REGISTER)
			mask |= UINT64_C(1) << number;
	}
	return mask;
}
