// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/dump.h"

#include "libbase/cursor.h"
#include "libbase/file.h"

#define WINDOW_BYTES (128 * KIB)
#define LOAD_FIELD_BYTES 40
#define LOAD_CODE_SIZE_AT 24

/* Eighteen years of uptime. A larger timestamp must be CLOCK_REALTIME. */
#define LATEST_MONOTONIC_TIME (UINT64_C(1) << 59)

static const char rewritten[] = "it was rewritten";

void jit_dump_init(struct jit_dump *dump, int fd, struct jit_dump_options options)
{
	*dump = (struct jit_dump){ .fd = fd, .options = options };
}

void jit_dump_deinit(struct jit_dump *dump)
{
	file_close(&dump->fd);
	buffer_deinit(&dump->window);
	free(TAKE(dump->dialect_state));
}

static const char *find_problem(const struct jitdump_header *header)
{
	if (header->magic != JITDUMP_MAGIC || header->size < sizeof(*header))
		return "it is not a jitdump of this machine's byte order";
	if (header->version > JITDUMP_NEWEST_VERSION)
		return "its version is newer than 2";
	return NULL;
}

enum {
	MAX_PROBE_BYTES = 64
};

/* Whether the bytes just before `end` are all zeroes. False if they cannot be read. */
static bool ends_in_zeroes(const struct jit_dump *dump, uint64_t end, size_t size)
{
	static const uint8_t zeroes[MAX_PROBE_BYTES];
	uint8_t bytes[MAX_PROBE_BYTES];

	size = (size_t)MIN(MIN(size, end), sizeof(bytes));
	return file_read_at(dump->fd, bytes, size, end - size) == (ssize_t)size &&
	       memcmp(bytes, zeroes, size) == 0;
}

/* All zeroes at the end of the file. */
static struct jitdump_prefix read_prefix(const struct jit_dump *dump, uint64_t position)
{
	struct jitdump_prefix prefix;
	return file_read_at(dump->fd, &prefix, sizeof(prefix), position) == sizeof(prefix)
		       ? prefix
		       : (struct jitdump_prefix){ 0 };
}

/*
 * A writer that stores into a mapping may be in the middle of its last record. The code comes after
 * a load's name, and the size and index after a move's addresses. Other records can wait.
 */
static bool is_last_record_filled(const struct jit_dump *dump, uint64_t position,
				  struct jitdump_prefix prefix)
{
	const uint64_t end = position + prefix.size;
	const uint64_t code_size_at = position + sizeof(prefix) + LOAD_CODE_SIZE_AT;
	uint64_t tail = 2 * sizeof(uint64_t);

	if (dump->writer_has_ended)
		return true;
	if (prefix.type == JITDUMP_LOAD &&
	    file_read_at(dump->fd, &tail, sizeof(tail), code_size_at) != sizeof(tail))
		return false;
	return (prefix.type == JITDUMP_LOAD || prefix.type == JITDUMP_MOVE) &&
	       !ends_in_zeroes(dump, end, (size_t)MIN(tail, MAX_PROBE_BYTES));
}

/* In a preallocated file, a record is known to be complete once the next one has been begun. */
static uint64_t find_filled_size(struct jit_dump *dump)
{
	dump->filled = MAX(dump->filled, dump->position);
	for (struct jitdump_prefix prefix = read_prefix(dump, dump->filled); prefix.size;) {
		const uint64_t position = dump->filled;

		/* jit_dump_next() deals with a record that is damaged, or ends the file. */
		if (prefix.size < sizeof(prefix) || position + prefix.size >= dump->file_size)
			return dump->file_size;

		struct jitdump_prefix next = read_prefix(dump, position + prefix.size);
		if (!next.size && !is_last_record_filled(dump, position, prefix))
			break;
		dump->filled += prefix.size;
		prefix = next;
	}
	return dump->filled;
}

static void read_header(struct jit_dump *dump, const struct jitdump_header *header)
{
	/* The header too may be half written, until the first record has been begun. */
	bool has_record = header->size && read_prefix(dump, header->size).size;
	if (dump->is_preallocated && !has_record && !(dump->writer_has_ended && header->magic))
		return;

	dump->header = *header;
	dump->position = header->size;
	dump->problem = find_problem(header);
	if (dump->options.find_dialect)
		dump->dialect = dump->options.find_dialect(header);
}

bool jit_dump_poll(struct jit_dump *dump)
{
	struct stat status;
	if (dump->problem || fstat(dump->fd, &status) < 0 ||
	    ((uint64_t)status.st_size == dump->file_size && !dump->is_preallocated))
		return false;

	dump->file_size = (uint64_t)status.st_size;

	/* A record's own code may end in zeroes too, so this is decided anew each time. */
	dump->is_preallocated = dump->file_size && ends_in_zeroes(dump, dump->file_size,
								  sizeof(struct jitdump_prefix));

	/* After an exec, the next program with this pid writes to the same file. */
	struct jitdump_header header;
	bool has_header = file_read_at(dump->fd, &header, sizeof(header), 0) == sizeof(header);
	if (dump->position && (!has_header || dump->file_size < dump->size ||
			       memcmp(&header, &dump->header, sizeof(header)) != 0))
		dump->problem = rewritten;
	if (has_header && !dump->position)
		read_header(dump, &header);

	const uint64_t old_size = dump->size;
	if (!dump->is_preallocated)
		dump->size = dump->file_size;
	else if (dump->position && !dump->problem)
		dump->size = find_filled_size(dump);
	return !dump->problem && dump->size != old_size;
}

struct error *jit_dump_load(const struct jit_dump *dump, struct dump_extent extent,
			    struct buffer *out)
{
	buffer_clear(out);
	if (!extent.size || dump->problem == rewritten)
		return NULL;

	uint8_t *bytes = buffer_extend(out, extent.size);
	TRY_ALLOC(bytes);
	if (file_read_at(dump->fd, bytes, extent.size, extent.offset.value) != (ssize_t)extent.size)
		buffer_clear(out);
	return NULL;
}

/* The `size` bytes at the reading position. The cursor has failed if they are not all there. */
static struct error *view(struct jit_dump *dump, size_t size, struct cursor *bytes)
{
	if (dump->position + size > dump->window_start + dump->window.bytes.count) {
		uint64_t left = dump->size - MIN(dump->size, dump->position);
		struct dump_extent extent = { { dump->position },
					      (uint32_t)MIN(left, WINDOW_BYTES) };
		dump->window_start = dump->position;
		TRY(jit_dump_load(dump, extent, &dump->window));
	}

	struct cursor window = cursor_over(dump->window.bytes.items, dump->window.bytes.count);
	cursor_bytes(&window, dump->position - dump->window_start);
	*bytes = cursor_slice(&window, size);
	return NULL;
}

/*
 * perf takes the code from the end of the record, after any padding. Some writers put the padding
 * after the code instead, which shows as a non-zero byte right after the name.
 */
static struct dump_extent locate_bytes(struct dump_extent body, size_t name_end, uint64_t size,
				       struct cursor rest)
{
	size_t room = body.size - name_end;
	if (size > room)
		return (struct dump_extent){ 0 };

	size_t padding = room - (size_t)size;
	bool follows_name = padding && cursor_u8(&rest);
	return (struct dump_extent){
		{ body.offset.value + name_end + (follows_name ? 0 : padding) }, (uint32_t)size
	};
}

static struct dump_extent take_pending(struct pending_debug_info *pending,
				       struct runtime_addr address)
{
	struct pending_debug_info taken = *pending;
	if (taken.address.value != address.value)
		return (struct dump_extent){ 0 };
	*pending = (struct pending_debug_info){ 0 };
	return taken.extent;
}

static struct error *show_load_to_dialect(struct jit_dump *dump, const char *name)
{
	if (!dump->dialect)
		return NULL;
	if (!dump->dialect_state)
		dump->dialect_state = calloc(1, dump->dialect->state_size);
	TRY_ALLOC(dump->dialect_state);
	dump->dialect->on_load(dump->dialect_state, name);
	return NULL;
}

static struct error *read_load(struct jit_dump *dump, struct cursor *in, struct dump_extent body,
			       struct code_change *change)
{
	change->pid = cursor_u32(in);
	cursor_bytes(in, sizeof(uint32_t) + sizeof(uint64_t)); /* the tid, and the address again */
	struct runtime_addr start = { cursor_u64(in) };
	uint64_t size = cursor_u64(in);
	cursor_u64(in); /* the index */
	const char *name = cursor_string(in);

	struct code_extents extents = {
		.lines = take_pending(&dump->lines, start),
		.inlines = take_pending(&dump->inlines, start),
		.unwind = dump->unwind,
	};
	dump->unwind = (struct dump_extent){ 0 };
	if (in->failed || !size)
		return NULL;

	TRY(show_load_to_dialect(dump, name));
	extents.bytes = locate_bytes(body, LOAD_FIELD_BYTES + strlen(name) + 1, size, *in);
	change->code = jit_code_create(start, size, name);
	TRY_ALLOC(change->code);
	change->code->dump = dump;
	change->code->extents = extents;
	change->kind = CHANGE_LOAD;
	return NULL;
}

static struct error *read_body(struct jit_dump *dump, uint32_t type, struct cursor *in,
			       struct dump_extent body, struct code_change *change)
{
	switch (type) {
	case JITDUMP_LOAD:
		return read_load(dump, in, body, change);
	case JITDUMP_MOVE:
		change->pid = cursor_u32(in);
		cursor_bytes(in, sizeof(uint32_t) + sizeof(uint64_t));
		change->from.value = cursor_u64(in);
		change->to.value = cursor_u64(in);
		change->kind = in->failed ? CHANGE_NONE : CHANGE_MOVE;
		break;
	case JITDUMP_UNLOAD:
		change->from.value = cursor_u64(in);
		change->kind = in->failed ? CHANGE_NONE : CHANGE_UNLOAD;
		break;
	case JITDUMP_LINES:
		dump->lines = (struct pending_debug_info){ { cursor_u64(in) }, body };
		break;
	case JITDUMP_INLINES:
		dump->inlines = (struct pending_debug_info){ { cursor_u64(in) }, body };
		break;
	case JITDUMP_UNWIND:
		dump->unwind = body;
		break;
	case JITDUMP_CLOSE:
		/*
		 * Other writers close only when the process exits, but our agent can be stopped in
		 * a JVM that keeps running.
		 */
		change->kind = dump->traits & JITDUMP_ANNOUNCES_LATE ? CHANGE_CLOSE : CHANGE_NONE;
		break;
	case JITDUMP_TRAITS:
		dump->traits = cursor_u64(in);
		break;
	default:
		break;
	}
	return NULL;
}

static uint64_t monotonic_time(const struct jit_dump *dump, uint64_t time)
{
	return dump->options.ignores_times || dump->header.flags & JITDUMP_FLAG_CPU_CLOCK ||
			       time > LATEST_MONOTONIC_TIME
		       ? 0
		       : time;
}

/* After the fork, the child may go on writing to the file, through the descriptor it inherited. */
static bool is_for_other_process(struct jit_fork fork, const struct code_change *change)
{
	return fork.time && change->pid != fork.child &&
	       (!change->time || change->time > fork.time);
}

struct error *jit_dump_next(struct jit_dump *dump, struct code_change *change)
{
	*change = (struct code_change){ .kind = CHANGE_NONE };

	while (dump->position && !dump->problem && change->kind == CHANGE_NONE) {
		struct jitdump_prefix prefix;
		struct cursor in;
		TRY(view(dump, sizeof(prefix), &in));
		cursor_copy(&in, &prefix, sizeof(prefix));

		/* A size of 0 is space that the writer has preallocated and not yet filled. */
		if (in.failed || !prefix.size || prefix.size > dump->size - dump->position)
			break;
		if (prefix.size < sizeof(prefix) || prefix.size > JIT_RECORD_MAX_BYTES) {
			dump->problem = "a record has an impossible size";
			break;
		}

		TRY(view(dump, MIN(prefix.size, JIT_NAME_MAX_BYTES), &in));
		cursor_bytes(&in, sizeof(prefix));
		struct dump_extent body = { { dump->position + sizeof(prefix) },
					    prefix.size - (uint32_t)sizeof(prefix) };
		change->time = monotonic_time(dump, prefix.time);
		TRY(read_body(dump, prefix.type, &in, body, change));
		dump->skipped += in.failed;
		dump->position += prefix.size;
		if (is_for_other_process(dump->options.fork, change)) {
			jit_code_unref(change->code);
			*change = (struct code_change){ .kind = CHANGE_NONE };
		}
	}
	return NULL;
}
