// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The jitdump that the agent writes. Any thread may append, even one that holds the JVM's locks:
 * nothing here calls the JVM. A failure is one line on standard error, and leaves the file closed
 * with only whole records in it.
 */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "libbase/buffer.h"

struct dump_file {
	pthread_mutex_t lock;
	int fd; /* -1 while closed, and then records are dropped */
	off_t size;
	void *marker; /* the mapping by which a profiler learns of the file */
	dev_t directory_device;
	ino_t directory_inode;
};

#define DUMP_FILE_CLOSED                                    \
	{                                                   \
		.lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1 \
	}

/* Whether the file is open, and still to be found in `directory`. */
bool dump_file_is_in(struct dump_file *file, const char *directory);

/* Moves on to a new file. Returns 0, or an errno value and keeps the file that it had. */
MUST_CHECK int dump_file_open(struct dump_file *file, const char *directory, uint64_t traits);

/* Gives whole `records` the present time, and writes them unless their buffer has failed. */
void dump_file_append(struct dump_file *file, struct buffer *records);

void dump_file_close(struct dump_file *file);
