// SPDX-License-Identifier: GPL-3.0-or-later

#include "libstack/runtimes/hotspot/methods.h"

#include "libbase/clock.h"
#include "libstack/runtimes/hotspot/names.h"

/* A time that no sample reaches. */
#define NEVER_FREED UINT64_MAX

enum {
	HAS_LINE_TABLE = 1, /* in the flags of a ConstMethod */
	LONG_LINE_ENTRY = 0xff,
	LINE_DELTA_BITS = 3,
	MAX_LINE_TABLE_BYTES = 64 * KIB,
	FIRST_SYMBOL_READ = 192,
};

static bool read_header(const struct vm *vm, uint64_t address, struct method_header *header)
{
	const struct hotspot_layout *layout = &vm->layout;
	uint64_t const_method = vm_read_field(vm, METHOD_CONST_METHOD, address);
	size_t fixed_size = layout_offset(layout, SIZEOF_CONST_METHOD);
	uint8_t storage[MAX_STRUCT_BYTES];
	struct cursor bytes = vm_read(vm, const_method, storage, fixed_size);
	uint64_t size = layout_get(layout, CONST_METHOD_WORDS, bytes) * VM_WORD;

	*header = (struct method_header){
		.bytecodes = const_method + fixed_size,
		.pool = layout_get(layout, CONST_METHOD_POOL, bytes),
		.size = (uint32_t)(size - fixed_size),
		.flags = (uint16_t)layout_get(layout, CONST_METHOD_FLAGS, bytes) & HAS_LINE_TABLE,
		.code_size = (uint16_t)layout_get(layout, CONST_METHOD_CODE_SIZE, bytes),
		.name_index = (uint32_t)layout_get(layout, CONST_METHOD_NAME, bytes),
		.signature_index = (uint32_t)layout_get(layout, CONST_METHOD_SIGNATURE, bytes),
	};
	return bytes.left == fixed_size && (address | const_method | header->pool) % VM_WORD == 0 &&
	       size >= fixed_size + header->code_size && size <= UINT32_MAX;
}

/* Appends the text of a `Symbol`. Modified UTF-8 has no zero bytes. */
static bool read_symbol(const struct vm *vm, uint64_t address, struct buffer *out)
{
	uint8_t storage[FIRST_SYMBOL_READ];
	struct cursor bytes = vm_read(vm, address, storage, sizeof(storage));
	size_t length = layout_get(&vm->layout, SYMBOL_LENGTH, bytes);
	uint64_t body = layout_offset(&vm->layout, SYMBOL_BODY);
	uint8_t *text = length ? buffer_extend(out, length) : NULL;
	if (!text)
		return false;

	cursor_bytes(&bytes, body);
	cursor_copy(&bytes, text, length);
	return (!bytes.failed || vm_read(vm, address + body, text, length).left == length) &&
	       !memchr(text, 0, length);
}

struct constant_pool {
	uint64_t entries;
	uint64_t length;
	uint64_t class;
	uint64_t source_file_index;
};

static struct constant_pool read_pool(const struct vm *vm, uint64_t address)
{
	const struct hotspot_layout *layout = &vm->layout;
	uint8_t storage[MAX_STRUCT_BYTES];
	struct cursor bytes = vm_read(vm, address, storage, layout_offset(layout, SIZEOF_POOL));
	struct constant_pool pool = {
		.entries = address + layout_offset(layout, SIZEOF_POOL),
		.length = layout_get(layout, POOL_LENGTH, bytes),
		.class = layout_get(layout, POOL_CLASS, bytes),
		.source_file_index = layout_get(layout, POOL_SOURCE_FILE, bytes),
	};

	if (!layout_has(layout, POOL_SOURCE_FILE))
		pool.source_file_index = vm_read_field(vm, CLASS_SOURCE_FILE, pool.class);
	return pool;
}

static bool read_constant(const struct vm *vm, const struct constant_pool *pool, uint64_t index,
			  struct buffer *out)
{
	return index && index < pool->length &&
	       read_symbol(vm, vm_read_word(vm, pool->entries + index * VM_WORD), out);
}

/* As JVMTI gives it. A hidden class is "Name+0x..." inside the JVM, and "LName.0x...;" there. */
static bool read_class_signature(const struct vm *vm, uint64_t class, struct buffer *out)
{
	buffer_put_u8(out, 'L');
	if (!read_symbol(vm, vm_read_field(vm, CLASS_NAME, class), out))
		return false;
	buffer_put_u8(out, ';');

	char *plus = strrchr(buffer_text(out), '+');
	if (plus && strncmp(plus, "+0x", 3) == 0 &&
	    plus[3 + strspn(plus + 3, "0123456789abcdef")] == ';')
		*plus = '.';
	return !out->failed;
}

static bool read_names(struct vm *vm, struct java_method *method)
{
	const struct constant_pool pool = read_pool(vm, method->header.pool);
	AUTO_BUFFER struct buffer class = { 0 };
	AUTO_BUFFER struct buffer name = { 0 };
	AUTO_BUFFER struct buffer signature = { 0 };
	AUTO_BUFFER struct buffer file = { 0 };
	AUTO_BUFFER struct buffer texts = { 0 };

	bool is_read = read_constant(vm, &pool, method->header.signature_index, &signature) &&
		       *buffer_text(&signature) == '(' &&
		       read_constant(vm, &pool, method->header.name_index, &name) &&
		       read_class_signature(vm, pool.class, &class);

	/* The intrinsics of method handles have a pool of their own, with no file's name in it. */
	bool has_file = is_read && read_constant(vm, &pool, pool.source_file_index, &file);
	vm->lacks_memory |= class.failed || name.failed || signature.failed || file.failed;
	if (!is_read)
		return false;

	java_put_method_name(&texts, buffer_text(&class), buffer_text(&name),
			     buffer_text(&signature));
	size_t file_offset = texts.bytes.count;
	java_put_source_path(&texts, buffer_text(&class), has_file ? buffer_text(&file) : NULL);
	if (vm_check(vm, buffer_check(&texts)))
		method->name = vm_keep(vm, texts.bytes.items, texts.bytes.count);
	method->file = method->name ? method->name + file_offset : NULL;
	return method->name;
}

static uint32_t decode_signed(const struct vm *vm, struct cursor *in)
{
	uint32_t zigzag = vm_decode_number(vm, in);
	return zigzag >> 1 ^ -(zigzag & 1);
}

/* The table follows the bytecodes. Each entry has the differences from the one before it. */
static bool read_lines(struct vm *vm, struct java_method *method)
{
	const struct method_header *header = &method->header;
	size_t size = header->flags & HAS_LINE_TABLE
			      ? MIN(header->size - header->code_size, (size_t)MAX_LINE_TABLE_BYTES)
			      : 0;
	AUTO_BUFFER struct buffer table = { 0 };
	AUTO_VECTOR VECTOR(struct java_line) lines = { 0 };
	struct java_line line = { 0 };
	struct cursor in = { 0 };

	if (size && buffer_extend(&table, size))
		in = vm_read(vm, header->bytecodes + header->code_size, table.bytes.items, size);
	if (!vm_check(vm, buffer_check(&table)) || in.left != size)
		return false;
	for (;;) {
		if (!vm_check(vm, vector_push(&lines, line)))
			return false;

		uint32_t code = cursor_u8(&in);
		if (!code)
			break;
		bool is_long = code == LONG_LINE_ENTRY;
		line.start += is_long ? decode_signed(vm, &in) : code >> LINE_DELTA_BITS;
		line.number += is_long ? decode_signed(vm, &in) : code % (1 << LINE_DELTA_BITS);
	}

	/* Part of a table would give wrong lines. */
	method->line_count = in.failed ? 1 : lines.count;
	method->lines = vm_keep(vm, lines.items, method->line_count * sizeof(line));
	return method->lines;
}

static bool is_same_method(const struct java_method *a, const struct java_method *b)
{
	if (memcmp(&a->header, &b->header, sizeof(a->header)) != 0 ||
	    strcmp(a->name, b->name) != 0 || strcmp(a->file, b->file) != 0 ||
	    a->line_count != b->line_count)
		return false;
	for (size_t i = 0; i < a->line_count; i++) {
		if (a->lines[i].start != b->lines[i].start ||
		    a->lines[i].number != b->lines[i].number)
			return false;
	}
	return true;
}

/* The classes in the archive of class data sharing, such as the JDK's core, are never freed. */
static bool is_archived(struct vm *vm, uint64_t address)
{
	/* The archive is mapped after the JVM counts as started, but before any method runs. */
	if (!vm->archive_end) {
		vm->archive_start = vm_read_field(vm, VM_ARCHIVE_START, 0);
		vm->archive_end = vm->archive_start ? vm_read_field(vm, VM_ARCHIVE_END, 0) : 0;
	}
	return vm->archive_start <= address && address < vm->archive_end;
}

/* `old` is what was at the address before, or NULL. */
static struct java_method *read_method(struct vm *vm, uint64_t address, struct java_method *old)
{
	struct java_method method = { .read_at = clock_now(CLOCK_MONOTONIC) };

	if (!read_header(vm, address, &method.header) || !read_names(vm, &method) ||
	    !read_lines(vm, &method) || !reclaim_watch_poll(&vm->watch, vm->library.memory))
		return NULL;
	method.valid_since = reclaim_methods_safe_since(&vm->watch);
	if (is_archived(vm, address)) {
		method.valid_since = 0;
		method.read_at = NEVER_FREED;
	}
	if (!old || !is_same_method(old, &method))
		return vm_keep(vm, &method, sizeof(method));

	/*
	 * Being the same is not enough for the time between: the class may have been loaded again.
	 */
	if (old->last_ran <= reclaim_same_method_since(&vm->watch))
		old->valid_since = method.valid_since;
	old->read_at = method.read_at;
	return old;
}

/* A freed method can be read for a while, so only having run shows that it is alive. */
static bool is_current(const struct vm *vm, const struct java_method *method, uint64_t time)
{
	return method->read_at >= time || method->last_ran > reclaim_methods_safe_since(&vm->watch);
}

struct java_method *method_find(struct vm *vm, uint64_t address, uint64_t time)
{
	struct method_entry *entry = table_find(&vm->cache.methods, &address);
	struct java_method *method = entry ? entry->method : NULL;

	if (vm->watch.polled_at < time)
		return NULL;
	if (!method || !is_current(vm, method, time)) {
		method = read_method(vm, address, method);
		entry = method ? table_intern(&vm->cache.methods, &address) : NULL;
		vm->lacks_memory |= method && !entry;
		if (!entry)
			return NULL;
		entry->method = method;
	}
	return method;
}

struct java_method *method_find_running(struct vm *vm, uint64_t address)
{
	const struct method_entry *entry = table_find(&vm->cache.methods, &address);
	struct java_method *method = entry ? entry->method : NULL;

	/* What was there at any moment of a wait is the waiting thread's, even after an exit. */
	if (!method || MAX(method->read_at, method->last_ran) < vm->sample.since)
		method = method_find(vm, address, vm->sample.time);
	return method && method->valid_since <= vm->sample.time ? method : NULL;
}

struct java_line *method_line(const struct java_method *method, uint32_t index)
{
	struct java_line *best = method->lines;

	/* A class file may list its lines in any order. */
	for (struct java_line *line = best + 1; line < method->lines + method->line_count; line++) {
		if (line->start <= index && (best == method->lines || line->start > best->start))
			best = line;
	}
	return best;
}

struct runtime_frame *method_interpreted_frame(struct vm *vm, const struct java_method *method,
					       struct java_line *line)
{
	if (line->interpreted)
		return line->interpreted;

	/* A native method has no lines, and a file alone would show as its line 0. */
	const struct source_position position = { NULL, line->number ? method->file : "",
						  line->number };
	const struct runtime_frame frame = {
		.function = method->name,
		.start.value = method->header.bytecodes,
		.size = 1,
		.address.value = method->header.bytecodes,
		.flags = FRAME_INTERPRETED,
		.positions = vm_keep(vm, &position, sizeof(position)),
		.depth = 1,
	};
	if (frame.positions)
		line->interpreted = vm_keep(vm, &frame, sizeof(frame));
	return line->interpreted;
}
