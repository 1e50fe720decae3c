// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/remote_memory.h"

#include <errno.h>
#include <sys/uio.h>

static size_t read_process(struct remote_memory *memory, struct runtime_addr address, void *to,
			   size_t size)
{
	const struct process_memory *process = (const struct process_memory *)memory;
	const struct iovec local = { to, size };
	const struct iovec remote = { (void *)(uintptr_t)address.value, size };

	ssize_t got = process_vm_readv((pid_t)process->pid, &local, 1, &remote, 1, 0);
	if (got < 0 && errno == ESRCH && process->tid != process->pid)
		got = process_vm_readv((pid_t)process->tid, &local, 1, &remote, 1, 0);
	memory->was_denied |= got < 0 && errno == EPERM;
	memory->has_exited = got < 0 && errno == ESRCH;
	return got < 0 ? 0 : (size_t)got;
}

struct process_memory process_memory_of(uint32_t pid, uint32_t tid)
{
	return (struct process_memory){ .memory.read = read_process, .pid = pid, .tid = tid };
}
