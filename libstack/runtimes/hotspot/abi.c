// SPDX-License-Identifier: GPL-3.0-or-later

#include "libstack/runtimes/hotspot/abi.h"

enum {
	X86_64_R13 = 13
};

static const struct hotspot_abi abis[] = {
	{
		.cpu = &cpu_x86_64,
		.bytecode_pointer = X86_64_R13,
		.sender_sp = X86_64_R13,
		.sender_sp_slot = -8,
		.last_sp_slot = -16,
		.method_slot = -24,
		.bytecode_slot = -64,
		.bytecode_slot_in_jdk_8 = -56,
	},
};

const struct hotspot_abi *hotspot_abi_of_machine(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_COUNT(abis); i++) {
		if (abis[i].cpu->machine == machine)
			return &abis[i];
	}
	return NULL;
}
