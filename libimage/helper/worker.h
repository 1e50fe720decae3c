// SPDX-License-Identifier: GPL-3.0-or-later
/* A worker's side of the conversation about one file. */
#pragma once

#include "libimage/protocol.h"

/* Confines this process further, and answers one request. Returns its exit status. */
int worker_run(int channel, struct helper_greeting confinement);
