// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: allow CALL,... COMMAND... Runs it under a seccomp filter that kills a process for any
 * other system call, or for a socket outside AF_UNIX. Link with -lseccomp.
 */
#include "burn.h"

#include <seccomp.h>
#include <sys/socket.h>

int main(int argc, char **argv)
{
	REQUIRE(argc > 2);
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
	REQUIRE(filter != NULL);

	for (const char *name; (name = strsep(&argv[1], ","));) {
		const struct scmp_arg_cmp is_local = SCMP_A0(SCMP_CMP_EQ, AF_UNIX, 0);
		int call = seccomp_syscall_resolve_name(name);
		/* systemd's lists have the calls of every CPU. */
		if (call >= 0)
			REQUIRE(seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call,
						       call == SCMP_SYS(socket), &is_local) == 0);
	}
	REQUIRE(seccomp_load(filter) == 0);
	REQUIRE(execvp(argv[2], argv + 2) == 0);
	return 0;
}
