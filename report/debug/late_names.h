// SPDX-License-Identifier: GPL-3.0-or-later
/* Names the code that was stripped when it was recorded, if its symbols can be found now. */
#pragma once

#include "libsession/profile.h"

/*
 * Opens only images that have nameless frames. It changes definitions in place, so the profile must
 * gain no more afterwards. Fails only for lack of memory.
 */
MUST_CHECK struct error *late_names_resolve(struct profile *profile);
