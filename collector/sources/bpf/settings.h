// SPDX-License-Identifier: GPL-3.0-or-later
/* Translates a request into the settings of the BPF programs. */
#pragma once

#include "collector/sources/bpf/kernel/abi.h"
#include "collector/sources/source.h"
#include "libmaps/kernel/addresses.h"

/* `kernel` is needed only for wall-clock time. If it is empty, waits have no kernel frames. */
MUST_CHECK struct error *capture_settings_init(struct capture_settings *settings,
					       const struct live_request *request,
					       const struct kernel_addresses *kernel);
