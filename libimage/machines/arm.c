// SPDX-License-Identifier: GPL-3.0-or-later
#include <elf.h>

#include "libimage/machines/machine.h"

const struct elf_machine elf_machine_arm = {
	.number = EM_ARM, .symbol_flags = 1, /* marks Thumb code */
};
