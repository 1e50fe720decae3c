// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: probe FEATURE. Prints "yes" or "no": whether the kernel lets this user have that feature.
 * It shares no code with hotbin, so no fault of hotbin's can make a test skip.
 */
#include "burn.h"

#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

static bool can_sample(bool exclude_kernel, pid_t pid, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000,
		.disabled = 1,
		.exclude_kernel = exclude_kernel,
	};
	return syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0) >= 0;
}

static bool can_load_bpf(enum bpf_prog_type type)
{
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					 { .code = BPF_JMP | BPF_EXIT } };
	static union bpf_attr attr;
	attr.prog_type = type;
	attr.insn_cnt = sizeof(code) / sizeof(*code);
	attr.insns = (uintptr_t)code;
	attr.license = (uintptr_t) "GPL";
	return syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)) >= 0;
}

/* The kernel checks the right to choose a pid before it finds that this one is taken. */
static bool can_choose_pid(void)
{
	pid_t taken = getpid();
	struct clone_args request = { .set_tid = (uintptr_t)&taken, .set_tid_size = 1 };
	return syscall(SYS_clone3, &request, sizeof(request)) < 0 && errno == EEXIST;
}

static bool can_filter_calls(void)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 1, &allow }) == 0;
}

static bool read_implies_exec(void)
{
	char wanted[64];
	char line[4096];
	size_t size = (size_t)getpagesize();

	personality(READ_IMPLIES_EXEC);
	char *page = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	FILE *maps = fopen("/proc/self/maps", "r");
	REQUIRE(page != MAP_FAILED && maps != NULL);
	snprintf(wanted, sizeof(wanted), "%lx r-xs", (unsigned long)(page + size));

	bool is_executable = false;
	while (fgets(line, sizeof(line), maps))
		is_executable |= strstr(line, wanted) != NULL;
	fclose(maps);
	return is_executable;
}

static bool has(const char *feature)
{
	if (strcmp(feature, "user") == 0)
		return can_sample(true, 0, -1);
	if (strcmp(feature, "kernel") == 0)
		return can_sample(false, 0, -1);
	if (strcmp(feature, "system") == 0)
		return can_sample(false, -1, sched_getcpu());
	if (strcmp(feature, "bpf") == 0)
		return can_load_bpf(BPF_PROG_TYPE_SOCKET_FILTER);
	if (strcmp(feature, "bpf-events") == 0)
		return can_load_bpf(BPF_PROG_TYPE_PERF_EVENT);
	if (strcmp(feature, "set-tid") == 0)
		return can_choose_pid();
	if (strcmp(feature, "ptrace") == 0)
		return ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0;
	if (strcmp(feature, "exec-all") == 0)
		return read_implies_exec();
	REQUIRE(strcmp(feature, "seccomp") == 0);
	return can_filter_calls();
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	puts(has(argv[1]) ? "yes" : "no");
	return 0;
}
