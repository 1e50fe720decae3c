// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Overflows the rings of the collector that started it. It takes the steps on its command line:
 *   stop, continue   signal the collector; after "stop", it is stopped
 *   faults N         take exactly N page faults in a function named HOT
 *   call LIBRARY N   the same in a library built from this file, which is then unloaded
 *   flood N          map code N times
 *   sleep MS
 *   cpu first|last   move to that one of the CPUs that it was first allowed
 */
#include "burn.h"

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

void take_faults(unsigned count);

static DISTINCT __attribute__((aligned(64))) void HOT(volatile char *page)
{
	*page = 1;
}

void take_faults(unsigned count)
{
	char *page = map_page(PROT_READ | PROT_WRITE);

	/* The fault that brings in the function itself must not be one of its own. */
	(void)*(const volatile char *)HOT;
	while (count--) {
		HOT(page);
		REQUIRE(madvise(page, 1, MADV_DONTNEED) == 0);
	}
	munmap(page, 1);
}

static void call(const char *path, unsigned count)
{
	void *library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
	REQUIRE(library != NULL);
	((void (*)(unsigned))dlsym(library, "take_faults"))(count);
	dlclose(library);
}

static void stop_collector(void)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/stat", getppid());
	REQUIRE(kill(getppid(), SIGSTOP) == 0);
	for (char state = 0; state != 'T'; usleep(20000)) {
		FILE *stat = fopen(path, "r");
		REQUIRE(stat && fscanf(stat, "%*d %*s %c", &state) == 1);
		fclose(stat);
	}
}

static void move_to(const cpu_set_t *allowed, int wants_last)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	for (int cpu = 0; cpu < CPU_SETSIZE && (wants_last || !CPU_COUNT(&one)); cpu++) {
		if (CPU_ISSET(cpu, allowed)) {
			CPU_ZERO(&one);
			CPU_SET(cpu, &one);
		}
	}
	REQUIRE(sched_setaffinity(0, sizeof(one), &one) == 0);
}

int main(int argc, char **argv)
{
	cpu_set_t allowed;
	REQUIRE(argc > 1 && sched_getaffinity(0, sizeof(allowed), &allowed) == 0);

	for (const char *step; (step = *++argv);) {
		if (strcmp(step, "stop") == 0) {
			stop_collector();
		} else if (strcmp(step, "continue") == 0) {
			REQUIRE(kill(getppid(), SIGCONT) == 0);
		} else if (strcmp(step, "faults") == 0) {
			take_faults(number(*++argv));
		} else if (strcmp(step, "call") == 0) {
			call(argv[1], number(argv[2]));
			argv += 2;
		} else if (strcmp(step, "flood") == 0) {
			for (unsigned left = number(*++argv); left; left--)
				munmap(map_page(PROT_READ | PROT_EXEC), 1);
		} else if (strcmp(step, "sleep") == 0) {
			usleep(1000 * number(*++argv));
		} else {
			REQUIRE(strcmp(step, "cpu") == 0);
			move_to(&allowed, strcmp(*++argv, "last") == 0);
		}
	}
	return 0;
}
