// SPDX-License-Identifier: GPL-3.0-or-later
/* Spends its time on lines that are marked with a word in capitals. */
#include <time.h>

static volatile unsigned sink;

static inline __attribute__((always_inline)) void stir(int rounds)
{
	while (rounds--)
		sink = sink * 33 + 1; /* STIR <b>&amp;</b> */
}

__attribute__((noipa)) static void heavy(void) /* HEAVY */ // NOLINT(*-attributes)
{
	stir(300000); /* CALL */
}

__attribute__((noipa)) static clock_t light(void) // NOLINT(*-attributes)
{
	for (int i = 0; i < 100000; i++)
		sink = sink * 33 + 2; /* LIGHT */
	heavy();
	return clock() + 1;
}

int main(void)
{
	while (light() < CLOCKS_PER_SEC / 5)
		continue;
	return 0;
}
