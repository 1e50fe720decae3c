// SPDX-License-Identifier: GPL-3.0-or-later
/* Giving up privileges, before acting for another user or parsing untrusted files. */
#pragma once

#include <sys/types.h>

#include "libbase/error.h"

struct credentials {
	uid_t uid;
	gid_t gid;
};

/* The kernel's overflow ids, which by convention own no files. */
#define CREDENTIALS_NOBODY ((struct credentials){ 65534, 65534 })

/* Whether this is root, or has a capability that overrides the permissions of files. */
bool privileges_can_read_any_file(void);

/*
 * These change only the calling thread, so a process that confines itself must have no other.
 *
 * privileges_drop() is permanent: it sets the real, effective and saved ids, leaves all
 * supplementary groups, and then does what privileges_drop_capabilities() does. It fails with
 * EPERM or EINVAL in a user namespace that does not map `user`.
 */
MUST_CHECK struct error *privileges_drop(struct credentials user);

/* Keeps the ids. Clears all capabilities, sets no_new_privs, and makes the process undumpable. */
MUST_CHECK struct error *privileges_drop_capabilities(void);

/*
 * Takes `user`'s effective ids, with no supplementary groups and no capabilities. The real and
 * saved ids stay, or else that user could send signals to the process through this thread.
 */
MUST_CHECK struct error *privileges_act_as(struct credentials user);
