// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: usage FILE COMMAND... Writes to FILE the command's own CPU seconds, without its
 * children's, and its peak resident KiB. A child of Python would start out with Python's peak.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int fail(const char *what)
{
	perror(what);
	return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return EXIT_FAILURE;

	pid_t child = fork();
	if (child < 0)
		return fail("fork");
	if (child == 0) {
		execvp(argv[2], argv + 2);
		return fail(argv[2]);
	}

	/* A process's clock can be read until it is reaped. */
	siginfo_t end;
	clockid_t clock;
	struct timespec cpu;
	if (waitid(P_PID, (id_t)child, &end, WEXITED | WNOWAIT) != 0 ||
	    clock_getcpuclockid(child, &clock) != 0 || clock_gettime(clock, &cpu) != 0)
		return fail("reading the command's clock");

	int status;
	struct rusage usage;
	if (wait4(child, &status, 0, &usage) != child)
		return fail("wait4");

	FILE *file = fopen(argv[1], "w");
	if (!file)
		return fail(argv[1]);
	fprintf(file, "%ld.%09ld %ld\n", (long)cpu.tv_sec, cpu.tv_nsec, usage.ru_maxrss);
	if (fclose(file) != 0)
		return fail(argv[1]);
	return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
