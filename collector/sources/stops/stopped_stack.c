// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/stops/stopped_stack.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "libstack/arch/cpus.h"

/* The stack is taken to be the same one if it has grown by no more than this. */
#define MAX_GROWTH (16 * KIB)

enum {
	MAX_PTRACE_REGISTERS = 64
};

static bool read_registers(uint32_t tid, const struct cpu *cpu, struct registers *registers)
{
	uint64_t words[MAX_PTRACE_REGISTERS];
	struct iovec view = { words, sizeof(words) };

	if (!cpu || ptrace(PTRACE_GETREGSET, (pid_t)tid, NT_PRSTATUS, &view) < 0)
		return false;
	for (size_t i = 0; i < MIN(cpu->ptrace_count, view.iov_len / sizeof(*words)); i++) {
		if (cpu->from_ptrace[i] != NO_REGISTER)
			registers_set(registers, cpu->from_ptrace[i], words[i]);
	}
	return registers->known & REGISTER_BIT(cpu->stack_pointer);
}

static struct error *update_extent(uint32_t tid, struct runtime_addr sp,
				   struct stack_extent *extent)
{
	if (sp.value >= extent->end.value || sp.value + MAX_GROWTH < extent->lowest.value) {
		extent->lowest = sp;
		return procfs_find_region_end(tid, sp, &extent->end);
	}
	extent->lowest.value = MIN(extent->lowest.value, sp.value);
	return NULL;
}

struct error *stopped_stack_read(const struct stopped_stack_request *request,
				 struct snapshot **snapshot)
{
	const struct cpu *cpu = cpu_native();
	struct task_ids ids = request->ids;
	struct registers registers = { 0 };

	*snapshot = NULL;
	if (!read_registers(ids.tid, cpu, &registers))
		return NULL;

	struct runtime_addr sp = { registers.values[cpu->stack_pointer] };
	TRY(update_extent(ids.tid, sp, request->extent));
	size_t size = (size_t)MIN(request->extent->end.value - sp.value, request->max_stack_bytes);
	AUTO_FREE void *stack = malloc(size + 1);
	TRY_ALLOC(stack);

	struct process_memory process = process_memory_of(ids.tid, ids.tid);
	size = process.memory.read(&process.memory, sp, stack, size);
	const struct off_cpu_thread thread = { ids.tid == ids.pid, sp, cursor_over(stack, size) };
	AUTO_BUFFER struct buffer frames = { 0 };
	TRY(request->frames->read(request->frames, &process.memory, &thread, &frames));

	struct snapshot header = { 0 };
	snapshot_set_registers(&header, cpu, &registers);
	*snapshot = snapshot_create(
		&header, (struct snapshot_parts){
				 .interpreted = cursor_over(frames.bytes.items, frames.bytes.count),
				 .stack = thread.stack });
	TRY_ALLOC(*snapshot);
	return NULL;
}
