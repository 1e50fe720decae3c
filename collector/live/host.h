// SPDX-License-Identifier: GPL-3.0-or-later
/* What a session says about the machine that recorded it. */
#pragma once

#include <sys/utsname.h>

#include "libbase/macros.h"

/* What cannot be found out is left empty or zero. */
struct host {
	struct utsname names;
	char cpu_model[128];
	uint32_t cpu_khz;
};

void host_describe(struct host *host);
