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
	void *marker; /* mapped executable, so that an mmap event names the file to profilers */
	dev_t directory_device;
	ino_t directory_inode;
};

#define DUMP_FILE_CLOSED                                    \
	{                                                   \
		.lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1 \
	}

/* Whether the file is open, and still to be found in `directory`. */
bool dump_file_is_in(struct dump_file *file, const char *directory);

/* Switches to a new file. Returns 0 or an errno value; a failure keeps the old file open. */
MUST_CHECK int dump_file_open(struct dump_file *file, const char *directory, uint64_t traits);

/* Timestamps and writes `records`. Does nothing if their buffer ran out of memory. */
void dump_file_append(struct dump_file *file, struct buffer *records);

void dump_file_close(struct dump_file *file);
