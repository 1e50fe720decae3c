// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: switches COUNT. Two processes on one CPU wake each other. Prints the seconds that took. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	int there[2];
	int back[2];
	cpu_set_t one;
	char byte = 0;

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	if (argc != 2 || pipe(there) || pipe(back) || sched_setaffinity(0, sizeof(one), &one))
		return EXIT_FAILURE;

	double began = now();
	pid_t child = fork();
	for (long rounds = strtol(argv[1], NULL, 10) / 2; rounds; rounds--) {
		if (child ? write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1
			  : read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1)
			return EXIT_FAILURE;
	}
	if (child > 0 && wait(NULL) == child)
		printf("%f\n", now() - began);
	return child < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
