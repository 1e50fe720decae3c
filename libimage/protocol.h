// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What the collector and hotbin-parse say to each other.
 *
 * The helper's standard input is its control socket. Once it has confined itself, it sends a
 * `struct helper_greeting` there. To start a worker, the collector sends a list of two sockets:
 *
 * The status socket stays in the helper, which sends one byte when it has forked the worker, and
 * the wait status, an int, when the worker has ended. Closing this socket kills the worker.
 *
 * The channel goes to the worker:
 *
 *	collector	struct parse_request, with the file's descriptor or followed by its bytes
 *	worker		a block with the identity, the segments and the debug link
 *	collector	a list of the files that may be the debug file
 *	worker		the complete block
 *
 * Each block follows its size, a uint64_t. The collector may hang up after the first one.
 */
#pragma once

#include "libimage/elf/member.h"

#define HELPER_NAME "hotbin-parse"

enum {
	PROTOCOL_MAX_DESCRIPTORS = 8,
	WORKER_EXIT_NO_MEMORY = 12,
	WORKER_EXIT_NOT_STARTED = 13,
};

/* Each member is an errno value, or 0 if that step of the confinement worked or was not needed. */
struct helper_greeting {
	int32_t user_errno;    /* leaving root for another user */
	int32_t seccomp_errno; /* installing the filter */
};

/* Either measure alone keeps a hostile file from acting as root. */
static inline bool helper_is_confined(struct helper_greeting greeting)
{
	return !greeting.user_errno || !greeting.seccomp_errno;
}

enum parse_flag {
	PARSE_UNWIND_TABLE = 1 << 0,
	PARSE_KERNEL = 1 << 1,	      /* find `_text`, and refuse a file without it */
	PARSE_BUILD_ID_ONLY = 1 << 2, /* skip the hashes of the identity, which can be slow */
};

struct parse_request {
	uint64_t max_memory;
	uint32_t flags;	    /* enum parse_flag */
	uint32_t vdso_size; /* 0 for a file */
	struct elf_member member;
};

struct descriptors {
	int items[PROTOCOL_MAX_DESCRIPTORS];
	size_t count;
};

void descriptors_close(struct descriptors *descriptors);

#define AUTO_DESCRIPTORS CLEANUP(descriptors_close)

/* Sends a byte with each descriptor, and then one without. Sets errno on failure. */
MUST_CHECK bool descriptors_send(int socket, const struct descriptors *descriptors);

/* Returns false at the end of the stream, or if a descriptor could not be received. */
MUST_CHECK bool descriptors_receive(int socket, struct descriptors *descriptors);
