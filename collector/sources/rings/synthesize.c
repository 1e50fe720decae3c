// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/synthesize.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "libbase/file.h"
#include "libmaps/kernel/modules.h"

#define KERNEL_MAX_BYTES (512 * MIB)

struct synthesizer {
	struct raw_file *raw;
	struct buffer record;
	uint32_t pid;
};

static void synthesizer_deinit(struct synthesizer *synthesizer)
{
	buffer_deinit(&synthesizer->record);
}

static void begin_record(struct synthesizer *synthesizer, uint32_t type, uint16_t misc,
			 uint32_t tid)
{
	buffer_clear(&synthesizer->record);
	buffer_put(&synthesizer->record, &(struct perf_event_header){ type, misc, 0 },
		   sizeof(struct perf_event_header));
	buffer_put_u32(&synthesizer->record, synthesizer->pid);
	buffer_put_u32(&synthesizer->record, tid);
}

static struct error *end_record(struct synthesizer *synthesizer, const char *name)
{
	struct buffer *record = &synthesizer->record;
	size_t length = strnlen(name, PATH_MAX);
	size_t zeroes =
		roundup(length + 1, sizeof(uint64_t)) - length + sizeof(struct record_trailer);

	buffer_put(record, name, length);
	uint8_t *room = buffer_extend(record, zeroes);
	TRY_ALLOC(room);
	memset(room, 0, zeroes);
	((struct perf_event_header *)record->bytes.items)->size = (uint16_t)record->bytes.count;
	raw_file_add(synthesizer->raw, cursor_over(record->bytes.items, record->bytes.count), 0);
	return NULL;
}

static struct error *add_map(struct synthesizer *synthesizer, uint16_t misc,
			     const struct mmap_event *map)
{
	struct buffer *record = &synthesizer->record;

	begin_record(synthesizer, PERF_RECORD_MMAP2, misc, synthesizer->pid);
	buffer_put_u64(record, map->start.value);
	buffer_put_u64(record, map->end.value - map->start.value);
	buffer_put_u64(record, map->offset.value);
	buffer_put_u32(record, major(map->file.device));
	buffer_put_u32(record, minor(map->file.device));
	buffer_put_u64(record, map->file.inode);
	buffer_put_u64(record, map->file.generation);
	buffer_put_u32(record,
		       misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ : PROT_READ | PROT_EXEC);
	buffer_put_u32(record, MAP_PRIVATE);
	return end_record(synthesizer, *map->path ? map->path : "//anon");
}

/* Besides code, perf needs the parts of files that hold unwind data. */
static struct error *add_user_map(void *synthesizer, const struct procfs_region *region)
{
	if (region->is_executable)
		return add_map(synthesizer, PERF_RECORD_MISC_USER, &region->map);
	if (!region->map.file.inode)
		return NULL;
	return add_map(synthesizer, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA,
		       &region->map);
}

static struct error *add_modules(struct synthesizer *synthesizer)
{
	AUTO_BUFFER struct buffer list = { 0 };
	AUTO_BUFFER struct buffer name = { 0 };
	TRY(error_ignore_unless_oom(file_read_whole("/proc/modules", 16 * MIB, &list)));

	char *rest = buffer_text(&list);
	TRY(buffer_check(&list));
	for (struct listed_module listed; module_list_next(&rest, &listed);) {
		buffer_clear(&name);
		buffer_printf(&name, "[%s]", listed.name);
		struct mmap_event module = { .start = listed.start,
					     .end = { listed.start.value + listed.size },
					     .path = buffer_text(&name) };
		TRY(add_map(synthesizer, PERF_RECORD_MISC_KERNEL, &module));
	}
	return buffer_check(&name);
}

static struct error *add_kernel(struct synthesizer *synthesizer, struct runtime_addr text)
{
	const struct mmap_event own = {
		.start = text,
		.end = { text.value + MIN(KERNEL_MAX_BYTES, UINT64_MAX - text.value) },
		.offset = { text.value },
		.path = "[kernel.kallsyms]_text",
	};

	synthesizer->pid = UINT32_MAX;
	TRY(add_map(synthesizer, PERF_RECORD_MISC_KERNEL, &own));
	return add_modules(synthesizer);
}

static struct error *add_process(struct synthesizer *synthesizer, uint32_t pid)
{
	AUTO_VECTOR pid_vector tids = { 0 };

	synthesizer->pid = pid;
	TRY(procfs_list_threads(pid, &tids));
	FOR_EACH(tid, &tids) {
		char comm[COMM_SIZE];
		if (!procfs_read_comm(*tid, comm))
			continue;
		begin_record(synthesizer, PERF_RECORD_COMM, 0, *tid);
		TRY(end_record(synthesizer, comm));
	}

	/* Read the maps of the main thread. If it has exited they are empty, so try the next. */
	uint64_t before = synthesizer->raw->pending.bytes.count;
	for (size_t i = 0;
	     i < MIN(tids.count, 2) && synthesizer->raw->pending.bytes.count == before; i++)
		TRY(procfs_for_each_region(tids.items[i], add_user_map, synthesizer));
	return NULL;
}

struct error *raw_synthesize(struct raw_file *raw, const struct pipeline *pipeline)
{
	CLEANUP(synthesizer_deinit) struct synthesizer synthesizer = { .raw = raw };
	struct kernel *kernel = pipeline_get_options(pipeline)->kernel;
	AUTO_VECTOR pid_vector pids = { 0 };

	if (kernel && kernel_text(kernel).value)
		TRY(add_kernel(&synthesizer, kernel_text(kernel)));
	TRY(pipeline_list_processes(pipeline, &pids));
	FOR_EACH(pid, &pids)
		TRY(add_process(&synthesizer, *pid));
	return buffer_check(&raw->pending);
}
