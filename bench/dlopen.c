// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: dlopen LIBRARY COUNT. Loads and unloads the library that many times. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;

	for (unsigned long left = strtoul(argv[2], NULL, 10); left > 0; left--) {
		void *library = dlopen(argv[1], RTLD_NOW);
		if (!library || dlclose(library) != 0) {
			fprintf(stderr, "%s\n", dlerror());
			return EXIT_FAILURE;
		}
	}
	return EXIT_SUCCESS;
}
