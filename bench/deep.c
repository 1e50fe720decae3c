// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: deep MILLISECONDS PROCESSES [ROUNDS]. Each process spends that much CPU time about 35
 * frames deep, on paths that vary, or stops after that many rounds of equal work.
 */
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define DISTINCT __attribute__((noinline))

enum {
	LEVELS = 30,
	LEVELS_THAT_BRANCH = 6
};

static inline uint64_t mix(uint64_t state)
{
	return state * 6364136223846793005U + (state >> 33) + 1;
}

static DISTINCT uint64_t leaf(uint64_t state)
{
	for (int steps = 0; steps < 2000; steps++)
		state = mix(state);
	return state;
}

static uint64_t narrow(uint64_t state, unsigned levels);
static uint64_t wide(uint64_t state, unsigned levels);

static inline __attribute__((always_inline)) uint64_t descend(uint64_t state, unsigned levels)
{
	if (!levels)
		return leaf(state);
	if (levels <= LEVELS_THAT_BRANCH ? state >> 63 : levels % 2)
		return wide(mix(state), levels - 1);
	return narrow(mix(state), levels - 1);
}

static DISTINCT uint64_t narrow(uint64_t state, unsigned levels)
{
	volatile uint64_t local = state;
	return mix(descend(state, levels)) ^ local;
}

static DISTINCT uint64_t wide(uint64_t state, unsigned levels)
{
	volatile uint64_t locals[16];
	locals[levels % 16] = state;
	return mix(descend(state, levels)) + locals[levels % 16];
}

int main(int argc, char **argv)
{
	if (argc != 3 && argc != 4)
		return EXIT_FAILURE;

	pid_t child = 0;
	for (long left = strtol(argv[2], NULL, 10); left > 1 && child == 0; left--)
		child = fork();

	uint64_t state = 1;
	clock_t end = strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000);
	for (long rounds = argc == 4 ? strtol(argv[3], NULL, 10) : LONG_MAX;
	     rounds && clock() < end; rounds--) {
		for (int turns = 0; turns < 1000; turns++)
			state = narrow(state, LEVELS);
	}
	wait(NULL);
	return child < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
