// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: sleepers THREADS. They all sleep until the input ends. Prints a line once they exist. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	for (long left = argc == 2 ? strtol(argv[1], NULL, 10) : 0; left > 1; left--) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, sleep_on, NULL))
			return EXIT_FAILURE;
	}
	puts("ready");
	fflush(stdout);
	getchar();
	return EXIT_SUCCESS;
}
