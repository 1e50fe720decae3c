// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A new thread that has not run yet is at the instruction after the system call in clone(), with an
 * empty stack. Its parent is at the same address, with callers, so one row cannot describe both.
 * Only the result of the system call tells them apart.
 */
#pragma once

#include "libimage/image.h"
#include "libstack/state.h"

/* Sets `follows_clone` in a leaf's derived row. */
void clone_row_mark(const struct image *image, struct elf_vaddr address, struct cfi_row *row);

/* Whether a leaf with this row and state is the new thread. */
bool clone_row_is_new_thread(const struct cfi_row *row, const struct thread_state *state);
