// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/open_error.h"

#include <errno.h>
#include <inttypes.h>

bool open_error_means_absent(int errnum)
{
	return errnum == ENOENT || errnum == ENODEV || errnum == ENXIO || errnum == EOPNOTSUPP;
}

struct error *sample_rate_error(const char *name, uint64_t rate, uint64_t max)
{
	return error_hint(error_new("cannot sample %s at %" PRIu64 " Hz: "
				    "kernel.perf_event_max_sample_rate is %" PRIu64,
				    name, rate, max),
			  "ask for at most %" PRIu64
			  " Hz, or run 'sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64 "'",
			  max, rate);
}

static struct error *diagnose_seccomp(void)
{
	return error_hint(
		error_new("a seccomp filter blocks perf_event_open (Seccomp is 2 in "
			  "/proc/self/status)"),
		"start the container with 'docker run --cap-add PERFMON', or allow the call "
		"in its seccomp profile or in the service's SystemCallFilter=");
}

/* Root lacks the capability in a container, and sudo would change nothing there. */
static const char *privilege_hint(const struct perf_policy *policy)
{
	return policy->is_root ? "give hotbin CAP_PERFMON, outside any user namespace"
			       : "run hotbin as root, with sudo";
}

static struct error *diagnose_paranoid(const struct perf_policy *policy, const char *what, int max)
{
	return error_hint(error_new("kernel.perf_event_paranoid is %d, and %s needs %d or less, "
				    "or CAP_PERFMON",
				    policy->paranoid, what, max),
			  "run 'sudo sysctl kernel.perf_event_paranoid=%d', or %s", max,
			  privilege_hint(policy));
}

static struct error *explain_denial(const struct open_error *open_error,
				    const struct perf_policy *policy)
{
	/* perf's own checks return EACCES. A seccomp filter returns EPERM before they run. */
	if (policy->has_filter && open_error->errnum == EPERM)
		return diagnose_seccomp();

	if (!policy->is_privileged) {
		if (open_error->pid < 0 && policy->paranoid > PARANOID_ALL_PROCESSES)
			return diagnose_paranoid(policy, "watching all processes",
						 PARANOID_ALL_PROCESSES);
		if (!open_error->attr->exclude_kernel && policy->paranoid > PARANOID_KERNEL_MODE)
			return diagnose_paranoid(policy, "kernel mode", PARANOID_KERNEL_MODE);
		if (policy->paranoid > PARANOID_USER_MODE)
			return diagnose_paranoid(policy, "any profiling", PARANOID_USER_MODE);
		if (!policy->target_is_ours)
			return error_hint(error_new("process %d is another user's or has changed "
						    "its privileges, which needs CAP_PERFMON",
						    open_error->pid),
					  "%s", privilege_hint(policy));
	}
	if (policy->has_only_perfmon && policy->paranoid > PARANOID_USER_MODE)
		return error_hint(
			error_new("kernel.perf_event_paranoid is %d, at which the kernels of "
				  "Debian and Ubuntu do not accept CAP_PERFMON",
				  policy->paranoid),
			"run 'sudo sysctl kernel.perf_event_paranoid=%d', or give hotbin "
			"CAP_SYS_ADMIN",
			PARANOID_USER_MODE);
	if (policy->has_filter)
		return diagnose_seccomp();
	return error_hint(error_new("kernel.perf_event_paranoid is %d and allows it, so a security "
				    "module or the event's own driver denies it",
				    policy->paranoid),
			  "'sudo dmesg' shows denials by SELinux, AppArmor and lockdown");
}

static struct error *explain_unsupported(const struct open_error *open_error,
					 const struct perf_policy *policy)
{
	const struct perf_event_attr *attr = open_error->attr;
	if (attr->type == PERF_TYPE_SOFTWARE && open_error->errnum == ENODEV &&
	    open_error->cpu >= 0)
		return error_hint(error_new("CPU %d is offline", open_error->cpu),
				  "'sudo chcpu --enable %d' brings it back", open_error->cpu);
	bool needs_core_pmu = event_attr_is_generic(attr) || attr->type == PERF_TYPE_RAW;
	if (needs_core_pmu && !policy->has_core_pmu)
		return error_hint(error_new("this machine has no PMU (hardware counters), as is "
					    "usual in a virtual machine"),
				  "use -e cpu-clock; 'hotbin list --available' shows what opens");
	if (attr->precise_ip && (attr->exclude_kernel || attr->exclude_user))
		return error_hint(error_new("its PMU does not offer precision %u, or not in user "
					    "or kernel mode alone",
					    (unsigned)attr->precise_ip),
				  "the modifier P takes the highest precision that opens");
	if (attr->precise_ip)
		return error_hint(error_new("its PMU does not offer precision %u",
					    (unsigned)attr->precise_ip),
				  "ask for less precision, or none");
	return error_hint(error_errno(open_error->errnum,
				      "the kernel does not support it with these settings"),
			  "'hotbin list --available' shows what opens");
}

static struct error *find_cause(const struct open_error *open_error,
				const struct perf_policy *policy)
{
	if (open_error_means_absent(open_error->errnum) || open_error->errnum == EINVAL)
		return explain_unsupported(open_error, policy);

	switch (open_error->errnum) {
	case EACCES:
	case EPERM:
		return explain_denial(open_error, policy);
	case ENOSYS:
		if (policy->has_filter && policy->is_supported)
			return diagnose_seccomp();
		return error_hint(error_new("this kernel has no perf_event_open"),
				  "use one built with CONFIG_PERF_EVENTS=y, outside any emulator");
	case EMFILE:
		return error_hint(error_new("the limit of %" PRIu64 " open files is reached, as "
					    "each event takes one for each CPU and thread",
					    policy->open_files),
				  "raise it with 'sudo prlimit --nofile=%" PRIu64
				  " --pid $$' (ulimit -n)",
				  policy->open_files * 4);
	case E2BIG:
		return error_new("this kernel does not know all of its settings; config3, for one, "
				 "needs Linux 6.3");
	case ESRCH:
		return error_new("there is no process %d", open_error->pid);
	case EBUSY:
		return error_hint(error_new("another program has the PMU to itself"),
				  "stop that program, or use -e cpu-clock");
	default:
		return error_errno(open_error->errnum, "perf_event_open failed");
	}
}

struct error *open_error_explain(const struct open_error *open_error,
				 const struct perf_policy *policy)
{
	const struct perf_event_attr *attr = open_error->attr;
	if (open_error->errnum == EINVAL && attr->freq &&
	    attr->sample_freq > policy->max_sample_rate)
		return sample_rate_error(open_error->name, attr->sample_freq,
					 policy->max_sample_rate);
	return error_context(find_cause(open_error, policy), "cannot open %s", open_error->name);
}

struct error *event_explain_open_error(const char *name, const struct perf_event_attr *attr,
				       int pid, int cpu, int errnum)
{
	struct perf_policy policy = perf_policy_read(pid);

	struct error *err =
		open_error_explain(&(struct open_error){ name, attr, pid, cpu, errnum }, &policy);
	if (err->kind != ERROR_NO_MEMORY)
		err->errnum = errnum;
	return err;
}

struct error *note_hidden_kernel_mode(const struct event_list *list, const char *effect,
				      struct buffer *note)
{
	bool is_hidden = false;
	FOR_EACH(event, &list->events)
		is_hidden |= event->kernel_refused;
	if (!is_hidden)
		return NULL;

	int paranoid = perf_policy_read(0).paranoid;
	buffer_printf(note, "%s, because ", effect);
	if (paranoid <= PARANOID_KERNEL_MODE)
		buffer_put_text(note, "a security module denies it; 'sudo dmesg' may show which");
	else
		buffer_printf(note,
			      "kernel.perf_event_paranoid is %d; "
			      "to see it, run 'sudo sysctl kernel.perf_event_paranoid=%d'",
			      paranoid, PARANOID_KERNEL_MODE);
	return buffer_check(note);
}
