// SPDX-License-Identifier: GPL-3.0-or-later
/* Confines the helper and its workers to computing on the descriptors that they are given. */
#pragma once

#include "libimage/protocol.h"

/* Closes every descriptor but standard input. Standard output and error then lead nowhere. */
void sandbox_close_descriptors(void);

/* Gives up all privileges and installs the seccomp allow-list. A failed step stops no other. */
struct helper_greeting sandbox_enter(void);

/*
 * In a worker: limits its memory, and also forbids what only the helper needs, such as forking and
 * sending signals. `helper` is the result of sandbox_enter().
 */
MUST_CHECK bool sandbox_enter_worker(struct helper_greeting helper, uint64_t max_memory);
