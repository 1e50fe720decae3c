// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/platform/cpus.h"

#include <elf.h>
#include <fnmatch.h>

#include "libbase/macros.h"

static const struct report_cpu cpus[] = {
	{
		.machine = EM_X86_64,
		.uname_pattern = "x86_64",
		.oprofile_name = "x86-64",
		.address_digits = 16,
		.bfd_name = "i386:x86-64",
		.bfd_intel_name = "i386:x86-64:intel",
		.bfd_format = "elf64-x86-64",
		.instructions = x86_instructions,
	},
	{
		.machine = EM_386,
		.uname_pattern = "*86",
		.address_digits = 8,
		.bfd_name = "i386",
		.bfd_intel_name = "i386:intel",
		.bfd_format = "elf32-i386",
		.instructions = x86_instructions,
	},
	{
		.machine = EM_AARCH64,
		.uname_pattern = "aarch64",
		.address_digits = 16,
		.bfd_name = "aarch64",
		.bfd_format = "elf64-littleaarch64",
		.instructions = aarch64_instructions,
	},
};

const struct report_cpu *report_cpu_by_machine(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_COUNT(cpus); i++) {
		if (cpus[i].machine == machine)
			return &cpus[i];
	}
	return NULL;
}

const struct report_cpu *report_cpu_by_uname(const char *architecture)
{
	for (size_t i = 0; i < ARRAY_COUNT(cpus); i++) {
		if (fnmatch(cpus[i].uname_pattern, architecture, 0) == 0)
			return &cpus[i];
	}
	return NULL;
}
