// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/moved_text.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/text.h"

#define PAGE_BYTES (4 * KIB)
#define CHUNK_BYTES (64 * PAGE_BYTES)

/* Searches may take this much CPU time in a burst, and one part in TIME_SHARE of the time after
 * that. */
#define MAX_BURST (2 * SECOND)

enum {
	TIME_SHARE = 20,
	MAX_DOUBLINGS = 16,
	MAX_COPIES = 64, /* between two mappings of files */
};

/* One call of moved_text_restore(). */
struct search {
	struct process_table *table;
	struct process *process;
	struct map_origin origin;
	struct later_records later;
	uint64_t deadline;  /* in CPU time */
	bool is_unfinished; /* some text is not a proven copy, but may become one */

	/* The executable regions since the last mapping of a file. */
	struct range copies[MAX_COPIES];
	size_t copy_count;
	uint64_t last_copy_inode;

	struct runtime_addr program_text;
	int memory;
	uint8_t *chunks; /* one for the process's bytes, and one for the file's */
};

/* A file's executable segment, and where a loader would have mapped it. */
struct text {
	struct mmap_event file;
	const struct image *image;
	const struct image_segment *segment;
	struct runtime_addr start;
};

static void search_deinit(struct search *search)
{
	file_close(&search->memory);
	free(search->chunks);
}

static struct error *map(struct search *search, const struct mmap_event *event)
{
	struct mapping *mapping = NULL;
	TRY(mapping_cache_get(&search->table->mappings, event, search->origin, &mapping));
	struct error *err = address_space_map(&search->process->space, mapping);
	mapping_unref(mapping);
	return err;
}

/* What a page needs, for the address space to agree with the process's memory. */
enum verdict {
	VERDICT_KEEP,
	VERDICT_RESTORE, /* it is a copy of the file's */
	VERDICT_REMOVE,	 /* mremap(), which the kernel does not report, put other code there */
};

static struct error *apply(struct search *search, const struct text *text, struct range range,
			   enum verdict verdict)
{
	if (verdict == VERDICT_KEEP || range.start.value == range.end.value)
		return NULL;

	struct mmap_event event = { .path = "//anon" };
	if (verdict == VERDICT_RESTORE) {
		event = text->file;
		event.offset.value =
			text->segment->offset.value + (range.start.value - text->start.value);
	} else {
		search->process->maps_jit_code = true;
	}
	event.start = range.start;
	event.end = range.end;
	return map(search, &event);
}

static enum verdict judge(struct search *search, const struct text *text,
			  struct runtime_addr address, const uint8_t *bytes, size_t size)
{
	const struct mapping *known = address_space_find(search->process->space, address);
	bool is_equal = memcmp(bytes, bytes + CHUNK_BYTES, size) == 0;

	/* Fresh memory equals a file's padding, but may yet be filled with anything. */
	bool is_zero = !*bytes && memcmp(bytes, bytes + 1, size - 1) == 0;

	search->is_unfinished |= !is_equal;
	if (known && known->image == text->image)
		return is_equal ? VERDICT_KEEP : VERDICT_REMOVE;
	return known && mapping_may_be_copy(known) && is_equal && !is_zero ? VERDICT_RESTORE
									   : VERDICT_KEEP;
}

static bool read_chunks(const struct search *search, const struct text *text,
			struct runtime_addr address, size_t size)
{
	struct elf_vaddr in_file = { text->segment->address.value +
				     (address.value - text->start.value) };
	return clock_now(CLOCK_THREAD_CPUTIME_ID) < search->deadline &&
	       file_read_at(search->memory, search->chunks, size, address.value) == (ssize_t)size &&
	       image_read_code(text->image, in_file, search->chunks + CHUNK_BYTES, size);
}

/* Maps each run of pages that have the same verdict in one piece. */
static struct error *compare(struct search *search, const struct text *text, struct range range)
{
	struct range run = { .start = range.start, .end = range.start };
	enum verdict run_verdict = VERDICT_KEEP;

	while (run.end.value < range.end.value) {
		size_t size = (size_t)MIN(range.end.value - run.end.value,
					  CHUNK_BYTES - run.end.value % PAGE_BYTES);
		if (!read_chunks(search, text, run.end, size)) {
			search->is_unfinished = true;
			break;
		}
		for (size_t at = 0, part; at < size; at += part) {
			part = MIN(size - at, PAGE_BYTES - (size_t)(run.end.value % PAGE_BYTES));
			enum verdict verdict =
				judge(search, text, run.end, search->chunks + at, part);
			if (verdict != run_verdict) {
				TRY(apply(search, text, run, run_verdict));
				run.start = run.end;
				run_verdict = verdict;
			}
			run.end.value += part;
		}
	}
	return apply(search, text, run, run_verdict);
}

static struct error *open_memory(struct search *search)
{
	char path[PROCFS_PATH_SIZE];
	if (search->chunks)
		return NULL;
	search->memory = open(procfs_path(path, search->origin.tid, "mem"), O_RDONLY | O_CLOEXEC);
	search->chunks = malloc(2 * CHUNK_BYTES);
	TRY_ALLOC(search->chunks);
	return NULL;
}

static struct error *compare_copies(struct search *search, const struct text *text)
{
	for (size_t i = 0; i < search->copy_count; i++) {
		const struct range both = {
			.start = { MAX(search->copies[i].start.value, text->start.value) },
			.end = { MIN(search->copies[i].end.value,
				     text->start.value + text->segment->size) },
		};
		if (both.start.value >= both.end.value)
			continue;
		TRY(jit_note_covered_text(search->process->jit, both));
		if (search->later.remap(search->later.context, search->process->pid, both)) {
			search->is_unfinished = true;
			continue;
		}
		TRY(open_memory(search));
		TRY(compare(search, text, both));
	}
	return NULL;
}

/* Sets *image to NULL if the file is not a usable ELF file. */
static struct error *open_image(const struct search *search, struct mmap_event file,
				struct image **image)
{
	struct mapping *mapping = NULL;

	/* At an offset outside the text, the file would be searched for a member. */
	file.offset.value = 0;
	TRY(mapping_cache_get(&search->table->mappings, &file, search->origin, &mapping));
	*image = mapping->image ? image_ref(mapping->image) : NULL;
	mapping_unref(mapping);
	return *image ? error_ignore_unless_oom(
				image_cache_identify(&search->table->mappings.images, *image))
		      : NULL;
}

/* Compares the image's text, given that `anchor` is the runtime address of `address`. */
static struct error *compare_image(struct search *search, struct text text,
				   struct elf_vaddr address, struct runtime_addr anchor)
{
	size_t count;
	const struct image_segment *segments = image_segments(text.image, &count);

	for (size_t i = 0; i < count; i++) {
		text.segment = &segments[i];
		text.start.value = anchor.value + (segments[i].address.value - address.value);
		if (segments[i].flags & PF_X)
			TRY(compare_copies(search, &text));
	}
	return NULL;
}

/*
 * The ELF address of the first mapping after the copies. Neighbouring segments can share a page of
 * the file, so its offset alone does not tell. It is the rest of the text, or a later segment.
 */
static bool locate_neighbour(const struct image *image, const struct procfs_region *region,
			     struct elf_vaddr *address)
{
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	const uint64_t offset = region->map.offset.value;
	size_t count;
	const struct image_segment *segments = image_segments(image, &count);
	bool has_passed_text = false;

	for (size_t i = 0; i < count; i++) {
		bool is_text = segments[i].flags & PF_X;
		has_passed_text |= is_text;
		address->value = segments[i].address.value + (offset - segments[i].offset.value);
		if (has_passed_text && is_text == region->is_executable &&
		    offset >= segments[i].offset.value / page * page &&
		    offset < segments[i].offset.value + segments[i].size)
			return true;
	}
	return false;
}

static struct error *try_neighbour(struct search *search, const struct procfs_region *region)
{
	AUTO_IMAGE struct image *image = NULL;
	struct elf_vaddr address;

	TRY(open_image(search, region->map, &image));
	if (!image || !locate_neighbour(image, region, &address))
		return NULL;
	return compare_image(search, (struct text){ .file = region->map, .image = image }, address,
			     region->map.start);
}

static bool has_copy_at(const struct search *search, struct runtime_addr address)
{
	for (size_t i = 0; i < search->copy_count; i++) {
		if (address.value >= search->copies[i].start.value &&
		    address.value < search->copies[i].end.value)
			return true;
	}
	return false;
}

/* libhugetlbfs can move the data as well, which leaves no mapping of the program's file at all. */
static struct error *try_program(struct search *search)
{
	char path[PROCFS_PATH_SIZE];
	struct stat status;
	if (!has_copy_at(search, search->program_text) ||
	    stat(procfs_path(path, search->origin.tid, "exe"), &status) < 0)
		return NULL;

	const struct mmap_event file = { .path = search->process->program,
					 .file = { .device = status.st_dev,
						   .inode = status.st_ino } };
	AUTO_IMAGE struct image *image = NULL;
	TRY(open_image(search, file, &image));

	size_t count = 0;
	const struct image_segment *segments = image ? image_segments(image, &count) : NULL;
	for (size_t i = 0; i < count; i++) {
		if (segments[i].flags & PF_X)
			return compare_image(search, (struct text){ .file = file, .image = image },
					     segments[i].address, search->program_text);
	}
	return NULL;
}

/* Whether the region is memory, and not a program or library that was mapped in the usual way. */
static bool may_be_copy(const struct search *search, const struct mmap_event *region)
{
	if (!region->file.inode)
		return !*region->path || text_starts_with(region->path, "[anon");

	/* If the address space has another file here, the region has been moved or restored. */
	const struct mapping *known = address_space_find(search->process->space, region->start);
	if (known && known->key.file.inode == region->file.inode)
		return mapping_may_be_copy(known);
	return text_ends_with(region->path, DELETED_SUFFIX);
}

static struct error *visit(void *context, const struct procfs_region *region)
{
	struct search *search = context;
	const struct mmap_event *map = &region->map;

	if (region->is_executable && may_be_copy(search, map)) {
		if (search->copy_count < MAX_COPIES)
			search->copies[search->copy_count++] =
				(struct range){ .start = map->start, .end = map->end };
		search->last_copy_inode = map->file.inode;
		return NULL;
	}

	/* The dynamic linker leaves the gaps between segments mapped, but inaccessible. */
	if (!search->copy_count || !map->file.inode || !region->is_readable)
		return NULL;

	/* A deleted library's text is no copy, and at offset 0 another file starts. */
	if (map->file.inode != search->last_copy_inode && map->offset.value)
		TRY(try_neighbour(search, region));
	if (!text_starts_with(map->path, search->process->program))
		TRY(try_program(search));
	search->copy_count = 0;
	return NULL;
}

static struct error *search_process(struct search *search)
{
	const struct process *process = search->process;

	/* The process may have gone on to another program. */
	char program[PATH_MAX];
	if (!process->program || !procfs_read_program(search->origin.tid, program) ||
	    strcmp(program, process->program) != 0)
		return NULL;

	search->program_text = procfs_read_layout(search->origin.tid).text_start;
	TRY(procfs_for_each_region(search->origin.tid, visit, search));
	return try_program(search);
}

struct error *moved_text_restore(struct process_table *table, const struct thread *thread,
				 uint64_t time, struct later_records later)
{
	struct moved_text_schedule *schedule = &thread->process->moved_text;
	const uint64_t now = clock_now(CLOCK_MONOTONIC);
	const uint64_t start = clock_now(CLOCK_THREAD_CPUTIME_ID);

	/* A process must not be able to stall the collector, so each search runs up a debt. */
	uint64_t debt = (MAX(table->moved_text_repaid, now) - now) / TIME_SHARE;
	if (debt > MAX_BURST / 2) {
		schedule->due = time + SECOND;
		return NULL;
	}

	CLEANUP(search_deinit)
	struct search search = { .table = table,
				 .process = thread->process,
				 .origin = { thread->process->pid, thread->tid, 0 },
				 .later = later,
				 .deadline = start + MAX_BURST - debt,
				 .memory = -1 };
	TRY(search_process(&search));
	debt += clock_now(CLOCK_THREAD_CPUTIME_ID) - start;
	table->moved_text_repaid = now + debt * TIME_SHARE;

	/* The copy may be in progress. */
	uint64_t delay = MILLISECOND << MIN(schedule->attempts, MAX_DOUBLINGS);
	schedule->due = search.is_unfinished ? time + delay : 0;
	schedule->attempts++;
	return NULL;
}
