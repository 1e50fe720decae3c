// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: thread_names NAME... Takes page faults in a thread of each name, one after another. */
#include "burn.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

static DISTINCT void touch(volatile char *page)
{
	*page = 1;
}

static DISTINCT void *work(void *name)
{
	size_t size = (size_t)getpagesize();

	REQUIRE(prctl(PR_SET_NAME, name) == 0);
	for (int i = 0; i < 4; i++) {
		char *page = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		REQUIRE(page != MAP_FAILED);
		touch(page);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		pthread_t thread;
		REQUIRE(pthread_create(&thread, NULL, work, argv[i]) == 0);
		REQUIRE(pthread_join(thread, NULL) == 0);
	}
	return 0;
}
