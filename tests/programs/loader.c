// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: loader STEP... Takes these steps in turn, with libraries built from library.c:
 *   PATH      load, and print the address of run()
 *   MS[,MS]   burn in the library that was loaded last
 *   unload    unload it
 *   hop       move to another CPU
 *   exec-all  make all later readable mappings executable too
 *   maps      print the process's mappings
 */
#include "burn.h"

#include <dlfcn.h>
#include <sched.h>
#include <sys/personality.h>

static void hop(const cpu_set_t *allowed)
{
	int here = sched_getcpu();
	cpu_set_t others = *allowed;
	CPU_CLR((size_t)here, &others);
	REQUIRE(sched_setaffinity(0, sizeof(others), &others) == 0);
	REQUIRE(sched_getcpu() != here);
}

int main(int argc, char **argv)
{
	void *library = NULL;
	void (*run)(unsigned, unsigned) = NULL;
	cpu_set_t allowed;
	REQUIRE(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);

	for (int i = 1; i < argc; i++) {
		const char *step = argv[i];
		const char *comma = strchr(step, ',');

		if (strchr(step, '/')) {
			REQUIRE((library = dlopen(step, RTLD_NOW)) != NULL);
			run = (void (*)(unsigned, unsigned))dlsym(library, "run");
			printf("%p\n", (void *)run);
		} else if (strcmp(step, "unload") == 0) {
			REQUIRE(library && dlclose(library) == 0);
		} else if (strcmp(step, "hop") == 0) {
			hop(&allowed);
		} else if (strcmp(step, "exec-all") == 0) {
			personality(READ_IMPLIES_EXEC);
		} else if (strcmp(step, "maps") == 0) {
			print_maps();
		} else {
			REQUIRE(run != NULL);
			run(number(step), comma ? number(comma + 1) : 0);
		}
	}
	return 0;
}
