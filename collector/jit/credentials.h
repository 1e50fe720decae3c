// SPDX-License-Identifier: GPL-3.0-or-later
/* Runs a function with another user's rights, and none of the collector's privileges. */
#pragma once

#include "libbase/privileges.h"

typedef struct error *unprivileged_action(void *context);

/*
 * Returns the action's result. If any privilege cannot be dropped, the action is not run.
 *
 * Unless `user` is the caller's own identity, the action runs in a new thread, which has no
 * supplementary groups and no effective capabilities. Those credentials end with the thread, so
 * there is nothing to restore.
 */
MUST_CHECK struct error *run_as(struct credentials user, unprivileged_action *action,
				void *context);
