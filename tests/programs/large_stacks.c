// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Takes one page fault in `touch` for each of SAMPLES, under a large stack:
 *
 *     large_stacks main|thread FRAMES touched|untouched SAMPLES
 *
 * Build it with -DFRAME_BYTES=N.
 */
#include "burn.h"

#include <pthread.h>
#include <sys/mman.h>

#ifndef FRAME_BYTES
#define FRAME_BYTES 1000
#endif

static unsigned frames;
static int is_touched;
static unsigned samples;

static DISTINCT void touch(volatile char *page)
{
	*page = 1;
}

/* At the pace of the default rate, which is what the rings are sized for. */
static DISTINCT void take_samples(void)
{
	size_t page = (size_t)getpagesize();
	char *pages = mmap(NULL, samples * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(pages != MAP_FAILED);
	madvise(pages, samples * page, MADV_NOHUGEPAGE);
	for (unsigned i = 0; i < samples; i++) {
		touch(pages + i * page);
		usleep(1000);
	}
}

static DISTINCT void fixed_frame(unsigned levels)
{
	char frame[FRAME_BYTES];

	if (is_touched)
		memset(frame, 1, sizeof(frame));
	KEEP(frame);
	if (levels > 1)
		fixed_frame(levels - 1);
	else
		take_samples();
	KEEP(frame);
}

static DISTINCT void *worker(void *unused)
{
	fixed_frame(frames);
	KEEP(unused);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	REQUIRE(argc == 5);
	frames = number(argv[2]);
	is_touched = strcmp(argv[3], "touched") == 0;
	samples = number(argv[4]);
	if (strcmp(argv[1], "main") == 0)
		worker(NULL);
	else
		REQUIRE(pthread_create(&thread, NULL, worker, NULL) == 0 &&
			pthread_join(thread, NULL) == 0);
	return 0;
}
