// SPDX-License-Identifier: GPL-3.0-or-later
/* What is peculiar to the vDSO, the small library that the kernel maps into every process. */
#pragma once

#include "libimage/elf/file.h"
#include "libimage/elf/functions.h"
#include "libimage/elf/own_vdso.h"

/*
 * An exported function is often one jump to a static function that does all its work. Gives that
 * function the same name, unless several exports jump to it. The functions must have been indexed.
 */
MUST_CHECK struct error *vdso_name_jump_targets(const struct elf_file *file,
						struct functions *functions);
