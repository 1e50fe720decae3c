// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/cpython/reader.h"

#include "libbase/clock.h"
#include "libstack/runtimes/cpython/definitions.h"

#define PYTHON_STEP static
#include "libstack/runtimes/cpython/walk.h"

/*
 * A system call costs as much as copying several of these blocks, and neighbouring frames and
 * objects often share one. None crosses a page.
 */
enum {
	BLOCK_BYTES = 1024,
	CACHED_BLOCKS = 32,
};

struct python_reader {
	struct frame_reader reader;
	struct python_layout layout;
	uint64_t seed;
	VECTOR(struct python_thread) threads; /* as they were last listed */
};

/* One call of read_frames(). */
struct reading {
	struct python_walk walk;
	struct remote_memory *memory;
	struct buffer definitions;
	uint64_t block_ends[CACHED_BLOCKS]; /* 0 for a free block */
	uint8_t blocks[CACHED_BLOCKS][BLOCK_BYTES];
	uint8_t more_lines[PYTHON_MAX_LINE_TABLE_BYTES - PYTHON_MAX_TEXT_BYTES];
};

static const uint8_t *find_block(struct reading *reading, uint64_t start)
{
	size_t slot = start / BLOCK_BYTES % CACHED_BLOCKS;
	uint64_t end = start + BLOCK_BYTES;

	if (end && reading->block_ends[slot] != end) {
		bool is_read = remote_read(reading->memory, (struct runtime_addr){ start },
					   reading->blocks[slot], BLOCK_BYTES);
		reading->block_ends[slot] = is_read ? end : 0;
	}
	return end && reading->block_ends[slot] ? reading->blocks[slot] : NULL;
}

static bool read_cached(struct reading *reading, uint64_t address, uint8_t *to, size_t size)
{
	for (size_t done = 0; done < size;) {
		size_t offset = (address + done) % BLOCK_BYTES;
		size_t part = MIN(size - done, BLOCK_BYTES - offset);
		const uint8_t *block = find_block(reading, address + done - offset);
		if (!block)
			return false;
		memcpy(to + done, block + offset, part);
		done += part;
	}
	return true;
}

PYTHON_INLINE bool python_read(struct python_walk *walk, uint64_t address, void *to, uint32_t size)
{
	return read_cached((struct reading *)walk, address, to, size);
}

PYTHON_INLINE void python_define(struct python_walk *walk, uint64_t more_lines)
{
	struct reading *reading = (struct reading *)walk;
	struct python_function *function = &walk->function;
	size_t size = MIN(function->line_table.size, PYTHON_MAX_LINE_TABLE_BYTES);

	function->more_line_bytes =
		size <= PYTHON_MAX_TEXT_BYTES
			? 0
			: reading->memory->read(reading->memory,
						(struct runtime_addr){ more_lines },
						reading->more_lines, size - PYTHON_MAX_TEXT_BYTES);
	python_function_pack(function, reading->more_lines, &reading->definitions);
}

static struct error *list_threads(struct python_reader *reader, struct python_walk *walk)
{
	reader->threads.count = 0;
	python_begin(walk);
	for (size_t i = 0; i < PYTHON_MAX_THREADS && python_next_thread(walk); i++) {
		if (walk->thread.id)
			TRY(vector_push(&reader->threads, walk->thread));
	}
	return NULL;
}

/*
 * Nothing shows a sleeping thread's pthread_t. But it is the address of the thread's control
 * block, which glibc and musl put at the top of its stack. The main thread's is elsewhere, and
 * that thread is usually the oldest. Returns 0 if no thread fits.
 */
static uint64_t guess_id(const struct python_reader *reader, const struct off_cpu_thread *thread)
{
	uint64_t nearest = thread->stack.left;

	if (thread->is_main)
		return reader->threads.count ? reader->threads.items[reader->threads.count - 1].id
					     : 0;
	FOR_EACH(known, &reader->threads)
		nearest = MIN(nearest, known->id - thread->stack_pointer.value);
	return nearest < thread->stack.left ? thread->stack_pointer.value + nearest : 0;
}

/*
 * Checks the guess. An entry frame is anchored in the thread's stack. Where there are no anchors,
 * each frame's address is an argument of the native loop, and its caller keeps it too.
 */
static bool belongs_to(const struct python_walk *walk, const struct off_cpu_thread *thread,
		       uint64_t innermost)
{
	for (uint32_t i = 0; i < walk->stack.count; i++) {
		uint32_t anchor = walk->frames[i].anchor;
		if (anchor == ANCHOR_UNKNOWN)
			return memmem(thread->stack.at, thread->stack.left, &innermost,
				      sizeof(innermost));
		if (anchor)
			return anchor - (uint32_t)thread->stack_pointer.value < thread->stack.left;
	}
	return walk->stack.status == INTERPRETED_CUT;
}

/* A thread has a state in each interpreter that it has entered. Returns whether it has frames. */
static bool walk_thread(const struct python_reader *reader, struct reading *reading,
			const struct off_cpu_thread *thread)
{
	struct python_walk *walk = &reading->walk;
	uint64_t id = guess_id(reader, thread);
	uint64_t innermost = 0;
	size_t steps = 0;

	buffer_clear(&reading->definitions);
	python_begin(walk);
	FOR_EACH(known, &reader->threads) {
		if (known->id != id || !python_read_thread(walk, known->address) ||
		    walk->thread.id != id)
			continue;
		python_enter_thread(walk);
		innermost = innermost ? innermost : walk->frame;
		while (steps++ < PYTHON_MAX_STEPS && python_next_frame(walk))
			continue;
		if (!python_leave_thread(walk) || steps >= PYTHON_MAX_STEPS)
			break;
	}
	if (!belongs_to(walk, thread, innermost))
		walk->stack.count = 0;
	return walk->stack.count;
}

/* A known thread may then have got a further state, so the list of threads cannot be trusted. */
static bool has_subinterpreters(struct python_walk *walk)
{
	uint64_t newest = python_read_word(walk, walk->layout.interpreters);
	return python_read_word(walk, newest + walk->layout.interpreter.next);
}

static struct error *read_frames(struct frame_reader *base, struct remote_memory *memory,
				 const struct off_cpu_thread *thread, struct buffer *out)
{
	struct python_reader *reader = (struct python_reader *)base;
	AUTO_FREE struct reading *reading = malloc(sizeof(*reading));
	TRY_ALLOC(reading);

	struct python_walk *walk = &reading->walk;
	memset(walk, 0, offsetof(struct python_walk, frames));
	memset(reading->block_ends, 0, sizeof(reading->block_ends));
	walk->layout = reader->layout;
	walk->seed = reader->seed;
	reading->memory = memory;
	reading->definitions = (struct buffer){ 0 };

	struct error *err = NULL;
	if (has_subinterpreters(walk) || !walk_thread(reader, reading, thread)) {
		err = list_threads(reader, walk);
		walk_thread(reader, reading, thread);
	}

	AUTO_BUFFER struct buffer definitions = reading->definitions;
	TRY(error_first(err, buffer_check(&definitions)));
	walk->stack.absent_address = 0;
	buffer_put(out, &walk->stack, sizeof(walk->stack));
	if (walk->stack.count) {
		buffer_put(out, walk->frames, walk->stack.count * sizeof(*walk->frames));
		buffer_put(out, definitions.bytes.items, definitions.bytes.count);
	}
	return buffer_check(out);
}

static void destroy(struct frame_reader *reader)
{
	vector_deinit(&((struct python_reader *)reader)->threads);
	free(reader);
}

struct error *python_reader_create(const struct python_layout *layout, struct frame_reader **result)
{
	struct python_reader *reader = malloc(sizeof(*reader));
	TRY_ALLOC(reader);
	*reader = (struct python_reader){ .reader = { read_frames, destroy },
					  .layout = *layout,
					  .seed = clock_now(CLOCK_MONOTONIC) };
	*result = &reader->reader;
	return NULL;
}
