// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Reads the memory of another process, without stopping it. The process may change any byte at any
 * moment, even during a read, so nothing that is read can be trusted. Tests and fuzzers put a fake
 * behind this interface: see tests/unit/fake_memory.h.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/macros.h"

struct remote_memory {
	/* Returns how many bytes could be read before the first unreadable page. */
	size_t (*read)(struct remote_memory *memory, struct runtime_addr address, void *to,
		       size_t size);
	bool was_denied; /* this user may not trace the process */
	bool has_exited;
};

/* The memory of a process on this machine. */
struct process_memory {
	struct remote_memory memory;
	uint32_t pid;
	uint32_t tid; /* another of its threads, for when the main one has exited */
};

struct process_memory process_memory_of(uint32_t pid, uint32_t tid);

/* Fails unless all the bytes could be read. */
MUST_CHECK static inline bool remote_read(struct remote_memory *memory, struct runtime_addr address,
					  void *to, size_t size)
{
	return memory->read(memory, address, to, size) == size;
}
