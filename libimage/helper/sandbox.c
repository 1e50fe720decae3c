// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/helper/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/privileges.h"

/* Only a program that is built with a sanitizer has one of these. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
extern void __asan_init(void) __attribute__((weak));
extern void __tsan_init(void) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

/* None of these takes a path or makes a socket. libseccomp skips those that a CPU lacks. */
static const int worker_calls[] = {
	SCMP_SYS(brk),	    SCMP_SYS(close),	      SCMP_SYS(dup),	 SCMP_SYS(exit_group),
	SCMP_SYS(fstat),    SCMP_SYS(fstat64),	      SCMP_SYS(futex),	 SCMP_SYS(getpid),
	SCMP_SYS(getppid),  SCMP_SYS(lseek),	      SCMP_SYS(madvise), SCMP_SYS(mmap),
	SCMP_SYS(mmap2),    SCMP_SYS(mprotect),	      SCMP_SYS(mremap),	 SCMP_SYS(munmap),
	SCMP_SYS(pread64),  SCMP_SYS(read),	      SCMP_SYS(recvmsg), SCMP_SYS(restart_syscall),
	SCMP_SYS(recvfrom), SCMP_SYS(write),	      SCMP_SYS(sendmsg), SCMP_SYS(rt_sigreturn),
	SCMP_SYS(sysinfo),  SCMP_SYS(rt_sigprocmask),
};

static const int helper_calls[] = {
	SCMP_SYS(kill),	 SCMP_SYS(poll),      SCMP_SYS(ppoll),	 SCMP_SYS(prctl),
	SCMP_SYS(wait4), SCMP_SYS(prlimit64), SCMP_SYS(seccomp), SCMP_SYS(set_robust_list),
};

static void close_all_but_input(void)
{
	if (syscall(SYS_close_range, 1, ~0U, 0) == 0)
		return;
	/* close_range() came with Linux 5.9. */
	for (long fd = sysconf(_SC_OPEN_MAX); fd > 0; fd--)
		close((int)fd);
}

void sandbox_close_descriptors(void)
{
	close_all_but_input();

	/*
	 * A library may print as it aborts. If a socket had taken the number of standard error,
	 * that text would go to the collector as an answer. The read end of a pipe refuses every
	 * write.
	 */
	int ends[2];
	if (pipe(ends) == 0)
		dup2(ends[0], ends[1]);
}

/* Under a cgroup's memory limit, the kernel should kill a worker and not the collector. */
static void volunteer_for_oom_killer(void)
{
	AUTO_CLOSE int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	if (fd >= 0 && !file_write_all(fd, "1000", 4))
		return;
}

/* Returns 0, or the error's errno value. */
static int errno_of(struct error *err)
{
	int errnum = err && !err->errnum ? ENOMEM : err ? err->errnum : 0;
	error_destroy(err);
	return errnum;
}

/* These return 0 or a negated errno value, as libseccomp does. */
static int add_rules(scmp_filter_ctx filter, uint32_t action, const int *calls, size_t count)
{
	int status = 0;
	for (size_t i = 0; !status && i < count; i++)
		status = seccomp_rule_add(filter, action, calls[i], 0);
	return status;
}

static int allow_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition)
{
	return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, 1, &condition);
}

static int add_helper_rules(scmp_filter_ctx filter)
{
	const scmp_datum_t fork_flags = CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | SIGCHLD;

	int status = add_rules(filter, SCMP_ACT_ALLOW, worker_calls, ARRAY_COUNT(worker_calls));
	if (!status)
		status = add_rules(filter, SCMP_ACT_ALLOW, helper_calls, ARRAY_COUNT(helper_calls));
	if (!status)
		status = allow_if(filter, SCMP_SYS(clone), SCMP_A0(SCMP_CMP_EQ, fork_flags, 0));
	/* libelf checks a descriptor with this. F_SETOWN would be a way to send signals. */
	if (!status)
		status = allow_if(filter, SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_GETFD, 0));
	/*
	 * Some versions of glibc implement fstat() with this. It can reveal a path's metadata too.
	 */
	if (!status)
		status = allow_if(filter, SCMP_SYS(newfstatat),
				  SCMP_A3(SCMP_CMP_EQ, AT_EMPTY_PATH, 0));
	return status;
}

/* Filters stack, and the strictest answer wins. */
static int add_worker_rules(scmp_filter_ctx filter)
{
	const uint32_t refuse = SCMP_ACT_ERRNO(EPERM);
	int status = add_rules(filter, refuse, helper_calls, ARRAY_COUNT(helper_calls));
	return status ? status : seccomp_rule_add(filter, refuse, SCMP_SYS(clone), 0);
}

/* Returns 0 or an errno value. */
static int install_filter(uint32_t default_action, int (*fill)(scmp_filter_ctx))
{
	scmp_filter_ctx filter = seccomp_init(default_action);
	if (!filter)
		return ENOSYS;

	int status = fill(filter);
	if (!status)
		status = seccomp_load(filter);
	/* libseccomp reports every refusal by the kernel as ECANCELED. */
	int errnum = status == -ECANCELED ? errno : -status;
	seccomp_release(filter);
	return status && !errnum ? ECANCELED : errnum;
}

struct helper_greeting sandbox_enter(void)
{
	volunteer_for_oom_killer();

	/* Root cannot leave in a user namespace that maps no other user, or without CAP_SETUID. */
	struct helper_greeting result = { 0 };
	if (!getuid() || !geteuid())
		result.user_errno = errno_of(privileges_drop(CREDENTIALS_NOBODY));

	/* With capabilities, even another user would be as good as root. */
	int errnum = errno_of(privileges_drop_capabilities());
	if (errnum)
		return (struct helper_greeting){ errnum, errnum };
	result.seccomp_errno = install_filter(SCMP_ACT_ERRNO(EPERM), add_helper_rules);
	return result;
}

static bool limit_memory(uint64_t max_memory)
{
	/* A sanitizer reserves terabytes of address space. */
	if (__asan_init || __tsan_init)
		return true;

	struct rlimit limit;
	if (getrlimit(RLIMIT_AS, &limit) < 0)
		return false;
	limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, max_memory);
	return setrlimit(RLIMIT_AS, &limit) == 0;
}

bool sandbox_enter_worker(struct helper_greeting helper, uint64_t max_memory)
{
	return limit_memory(max_memory) &&
	       (helper.seccomp_errno || !install_filter(SCMP_ACT_ALLOW, add_worker_rules));
}
