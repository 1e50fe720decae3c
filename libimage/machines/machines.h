// SPDX-License-Identifier: GPL-3.0-or-later
/* The table of machines. */
#pragma once

#include "libimage/machines/machine.h"

/* By e_machine. One that is not in the table gets an entry with no hooks. */
const struct elf_machine *elf_machine_find(uint16_t number);
