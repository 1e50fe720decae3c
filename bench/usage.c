// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: usage FILE COMMAND... Writes to FILE the CPU seconds of this process, the command and all
 * its descendants, and the peak resident KiB of the largest descendant. This is not done in Python
 * because a child of Python inherits Python's peak.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int fail(const char *what)
{
	perror(what);
	return EXIT_FAILURE;
}

static double cpu_seconds(const struct rusage *usage)
{
	return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
	       (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return EXIT_FAILURE;

	/* Adopt orphans, so that a helper process counts even if its parent does not wait for it.
	 */
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
		return fail("prctl");

	pid_t child = fork();
	if (child < 0)
		return fail("fork");
	if (child == 0) {
		execvp(argv[2], argv + 2);
		return fail(argv[2]);
	}

	int status;
	if (waitpid(child, &status, 0) != child)
		return fail("waitpid");
	while (wait(NULL) > 0)
		continue;

	struct rusage self, children;
	if (getrusage(RUSAGE_SELF, &self) != 0 || getrusage(RUSAGE_CHILDREN, &children) != 0)
		return fail("getrusage");

	FILE *file = fopen(argv[1], "w");
	if (!file)
		return fail(argv[1]);
	fprintf(file, "%f %ld\n", cpu_seconds(&self) + cpu_seconds(&children), children.ru_maxrss);
	if (fclose(file) != 0)
		return fail(argv[1]);
	return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
