// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: arithmetic MILLIONS PROCESSES. Takes that many steps in each process, and prints the
 * seconds that passed. Timing from inside leaves out a profiler's start and exit.
 */
#include <stdint.h>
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

static void work(uint64_t steps)
{
	for (uint64_t state = 1; steps; steps--) {
		state = state * 6364136223846793005U + (state >> 33);
		__asm__ volatile("" : "+r"(state));
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;

	double started = now();
	for (unsigned long left = strtoul(argv[2], NULL, 10); left; left--) {
		pid_t child = fork();
		if (child < 0)
			return EXIT_FAILURE;
		if (child == 0) {
			work(strtoull(argv[1], NULL, 10) * 1000000);
			return EXIT_SUCCESS;
		}
	}
	while (wait(NULL) > 0)
		continue;
	printf("%.6f\n", now() - started);
	return EXIT_SUCCESS;
}
