// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/arch/cpus.h"

#include <fnmatch.h>

static const struct cpu *const cpus[] = {
	&cpu_x86_64,
	&cpu_i386,
	&cpu_aarch64,
};

const struct cpu *cpu_of_machine(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_COUNT(cpus); i++) {
		if (cpus[i]->machine == machine)
			return cpus[i];
	}
	return NULL;
}

const struct cpu *cpu_of_uname(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(cpus); i++) {
		if (fnmatch(cpus[i]->uname_pattern, name, 0) == 0)
			return cpus[i];
	}
	return NULL;
}

const struct cpu *cpu_native(void)
{
	for (size_t i = 0; i < ARRAY_COUNT(cpus); i++) {
		if (cpus[i]->is_native)
			return cpus[i];
	}
	return NULL;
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

uint64_t cpu_perf_link_register_mask(const struct cpu *cpu)
{
	if (!cpu || cpu->link_register == NO_REGISTER)
		return 0;

	const uint8_t *entry = memchr(cpu->from_perf, cpu->link_register, cpu->perf_count);
	return entry ? UINT64_C(1) << (entry - cpu->from_perf) : 0;
}
