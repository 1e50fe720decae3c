// SPDX-License-Identifier: GPL-3.0-or-later
/* These are raw system calls, because the C library's wrappers change every thread. */
#include "libbase/privileges.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Where both exist, the calls without a suffix take 16-bit ids. */
#ifdef SYS_setresuid32
#define SETGROUPS SYS_setgroups32
#define SETRESGID SYS_setresgid32
#define SETRESUID SYS_setresuid32
#else
#define SETGROUPS SYS_setgroups
#define SETRESGID SYS_setresgid
#define SETRESUID SYS_setresuid
#endif

#define UNCHANGED ((struct credentials){ (uid_t)-1, (gid_t)-1 })

bool privileges_can_read_any_file(void)
{
	const uint32_t overrides = CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH);
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	/* Callers take more care when this is true, so it is also the answer if capget() fails. */
	return geteuid() == 0 || syscall(SYS_capget, &header, sets) < 0 ||
	       (sets[0].effective & overrides);
}

static struct error *set_ids(struct credentials effective, struct credentials real_and_saved)
{
	if (syscall(SETGROUPS, 0, NULL) < 0)
		return error_errno(errno, "setgroups");
	if (syscall(SETRESGID, real_and_saved.gid, effective.gid, real_and_saved.gid) < 0)
		return error_errno(errno, "setresgid");
	if (syscall(SETRESUID, real_and_saved.uid, effective.uid, real_and_saved.uid) < 0)
		return error_errno(errno, "setresuid");
	return NULL;
}

/*
 * setresuid() clears capabilities only when it changes from root to another user, and not even then
 * under SECBIT_NO_SETUID_FIXUP.
 */
static struct error *clear_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capset, &header, none) < 0 ? error_errno(errno, "capset") : NULL;
}

struct error *privileges_drop_capabilities(void)
{
	TRY(clear_capabilities());
	if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 || prctl(PR_SET_DUMPABLE, 0L) < 0)
		return error_errno(errno, "prctl");
	return NULL;
}

struct error *privileges_drop(struct credentials user)
{
	TRY(set_ids(user, user));
	return privileges_drop_capabilities();
}

struct error *privileges_act_as(struct credentials user)
{
	TRY(set_ids(user, UNCHANGED));
	return clear_capabilities();
}
