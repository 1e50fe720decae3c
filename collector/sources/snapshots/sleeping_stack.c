// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/snapshots/sleeping_stack.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "collector/sources/source.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libstack/arch/cpus.h"
#include "libstack/runtimes/interpreter.h"

void stack_reader_deinit(struct stack_reader *reader)
{
	kernel_addresses_deinit(&reader->kernel);
	buffer_deinit(&reader->text);
	buffer_deinit(&reader->chain);
	buffer_deinit(&reader->interpreted);
	free(TAKE(reader->stack));
}

struct error *stack_reader_load_kernel(struct stack_reader *reader)
{
	if (reader->wants_kernel_frames && !reader->kernel.symbols.count)
		TRY(error_ignore_unless_oom(
			kernel_addresses_load(&reader->kernel, "/proc/kallsyms")));
	reader->wants_kernel_frames = reader->kernel.symbols.count;
	return NULL;
}

/* The line has the call's number (-1 outside one), its arguments if any, and then these two. */
bool parse_syscall_line(const char *line, struct runtime_addr *stack_pointer,
			struct runtime_addr *program_counter)
{
	size_t count = 0;

	program_counter->value = 0;
	for (const char *at = strchrnul(line, ' '); *at++ == ' '; count++) {
		*stack_pointer = *program_counter;
		if (!text_scan_u64(&at, 16, &program_counter->value))
			return false;
	}
	return count >= 2;
}

static bool read_registers(struct stack_reader *reader, uint32_t tid, struct runtime_addr *sp,
			   struct runtime_addr *pc)
{
	char path[PROCFS_PATH_SIZE];
	char line[256] = "";
	AUTO_CLOSE int fd = open(procfs_path(path, tid, "syscall"), O_RDONLY | O_CLOEXEC);

	if (fd >= 0 && read(fd, line, sizeof(line) - 1) >= 0)
		return parse_syscall_line(line, sp, pc);
	reader->was_denied |= errno == EACCES || errno == EPERM;
	return false;
}

static struct error *read_kernel_chain(struct stack_reader *reader, uint32_t tid)
{
	char path[PROCFS_PATH_SIZE];
	struct buffer *chain = &reader->chain;

	buffer_clear(chain);
	if (!reader->wants_kernel_frames)
		return NULL;

	struct error *err = file_read_whole(procfs_path(path, tid, "stack"), MIB, &reader->text);
	if (err)
		return error_ignore_unless_oom(err);
	TRY(stack_reader_load_kernel(reader));
	buffer_put_u64(chain, (uint64_t)PERF_CONTEXT_KERNEL);
	TRY(kernel_addresses_parse_stack(&reader->kernel, buffer_text(&reader->text), chain));
	if (chain->bytes.count == sizeof(uint64_t))
		buffer_clear(chain);
	return NULL;
}

/*
 * Stops at the first page that is not readable, such as the guard page of the next thread's stack.
 */
static size_t read_memory(uint32_t tid, uint64_t address, void *to, size_t size)
{
	struct process_memory process = process_memory_of(tid, tid);
	return process.memory.read(&process.memory, (struct runtime_addr){ address }, to, size);
}

/*
 * Nearly all stacks end within the first read. One that does not is read to the end of its mapping,
 * unless that is so far that the stack must be a small one on the heap, such as a goroutine's.
 */
static struct error *read_stack(struct stack_reader *reader, uint32_t tid, struct runtime_addr sp,
				size_t *size)
{
	size_t first = reader->stack_bytes ? reader->stack_bytes : STACK_COPY_MAX_BYTES;

	if (!reader->stack)
		reader->stack = malloc(BPF_STACK_MAX_BYTES);
	TRY_ALLOC(reader->stack);
	*size = read_memory(tid, sp.value, reader->stack, first);
	if (*size < first || reader->stack_bytes)
		return NULL;

	struct runtime_addr end;
	TRY(procfs_find_region_end(tid, sp, &end));
	uint64_t whole = end.value - sp.value;
	if (whole > first && whole <= BPF_STACK_MAX_BYTES)
		*size += read_memory(tid, sp.value + first, reader->stack + first,
				     (size_t)whole - first);
	return NULL;
}

static void set_registers(struct snapshot *snapshot, struct runtime_addr sp, struct runtime_addr pc)
{
	/*
	 * /proc does not say whether a process has 32 bits, but a 64-bit one's stack lies higher.
	 */
	size_t word_size = (sp.value | pc.value) > UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
	const struct cpu *cpu = cpu_of_process(cpu_native(), word_size);
	struct registers registers = { 0 };

	snapshot->program_counter = pc.value;
	if (!cpu || !pc.value)
		return;
	registers_set(&registers, cpu->stack_pointer, sp.value);
	registers_set(&registers, cpu->program_counter, pc.value);
	snapshot_set_registers(snapshot, cpu, &registers);
}

struct error *stack_reader_read(struct stack_reader *reader, struct pipeline *pipeline,
				struct task_ids ids, struct snapshot **snapshot)
{
	struct snapshot header = { .began = clock_now(CLOCK_MONOTONIC) };
	struct off_cpu_thread thread = { .is_main = ids.tid == ids.pid };
	struct runtime_addr pc;

	*snapshot = NULL;
	if (!read_registers(reader, ids.tid, &thread.stack_pointer, &pc))
		return NULL;
	set_registers(&header, thread.stack_pointer, pc);
	buffer_clear(&reader->interpreted);
	if (header.word_size) {
		TRY(read_stack(reader, ids.tid, thread.stack_pointer, &thread.stack.left));
		thread.stack.at = reader->stack;
		TRY(pipeline_read_interpreted(pipeline, ids, &thread, &reader->interpreted));
	}
	TRY(read_kernel_chain(reader, ids.tid));
	if (!header.program_counter && !reader->chain.bytes.count)
		return NULL;

	const struct snapshot_parts parts = {
		.chain = cursor_over(reader->chain.bytes.items, reader->chain.bytes.count),
		.interpreted = cursor_over(reader->interpreted.bytes.items,
					   reader->interpreted.bytes.count),
		.stack = thread.stack,
	};
	*snapshot = snapshot_create(&header, parts);
	TRY_ALLOC(*snapshot);
	return NULL;
}
