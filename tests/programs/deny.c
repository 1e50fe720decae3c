// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: deny CALL COMMAND... Runs it under a seccomp filter that fails that system call. */
#include "burn.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static unsigned call_number(const char *name)
{
	static const struct {
		const char *name;
		unsigned number;
	} calls[] = {
		{ "perf_event_open", SYS_perf_event_open },
		{ "process_vm_readv", SYS_process_vm_readv },
		{ "setgroups", SYS_setgroups },
		{ "setresgid", SYS_setresgid },
		{ "setresuid", SYS_setresuid },
		{ "capset", SYS_capset },
	};
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++) {
		if (strcmp(calls[i].name, name) == 0)
			return calls[i].number;
	}
	fprintf(stderr, "unknown system call: %s\n", name);
	exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	REQUIRE(argc > 2);

	/* prctl() is a second way to install a filter. */
	int is_seccomp = strcmp(argv[1], "seccomp") == 0;
	unsigned call = is_seccomp ? SYS_seccomp : call_number(argv[1]);
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, is_seccomp ? SYS_prctl : call, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PR_SET_SECCOMP, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(*steps), steps };

	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	REQUIRE(execvp(argv[2], argv + 2) == 0);
	return 0;
}
