// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: caller vdso|libc MS. Spends its time in code that it did not bring along. */
#include "burn.h"

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(long));
}

static void sort_something(void)
{
	long values[2000];
	for (size_t i = 0; i < sizeof(values) / sizeof(*values); i++)
		values[i] = (long)(i * 2654435761U);
	qsort(values, sizeof(values) / sizeof(*values), sizeof(*values), compare);
}

static void ask_the_time(void)
{
	struct timespec resolution;
	for (int i = 0; i < 10000; i++) {
		time(NULL);
		clock_getres(CLOCK_MONOTONIC, &resolution);
	}
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 3);
	REPEAT_FOR(number(argv[2])) {
		if (strcmp(argv[1], "vdso") == 0)
			ask_the_time();
		else
			sort_something();
	}
	return 0;
}
