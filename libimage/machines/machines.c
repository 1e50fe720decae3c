// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/machines/machines.h"

static const struct elf_machine *const machines[] = {
	&elf_machine_aarch64,
	&elf_machine_arm,
	&elf_machine_i386,
	&elf_machine_x86_64,
};

const struct elf_machine *elf_machine_find(uint16_t number)
{
	static const struct elf_machine unknown = { 0 };

	for (size_t i = 0; i < ARRAY_COUNT(machines); i++) {
		if (machines[i]->number == number)
			return machines[i];
	}
	return &unknown;
}
