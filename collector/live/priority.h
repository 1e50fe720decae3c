// SPDX-License-Identifier: GPL-3.0-or-later
/* Scheduling for a thread that runs briefly, but must run at once. */
#pragma once

/* Asks for all that this user may have, for the calling thread alone. A refusal does no harm. */
void priority_raise(void);
