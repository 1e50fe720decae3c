// SPDX-License-Identifier: GPL-3.0-or-later

#include "libstack/runtimes/hotspot/layout.h"

#include <stdio.h>

enum {
	MAX_ROWS = 8192, /* JDK 25 has about 800 */
	MAX_ROW_BYTES = 128,
	NAME_BYTES = 48,
	WINDOW_BYTES = 4096,
	WINDOW_COUNT = 16,
};

#define OPTIONAL true

/* A field has one row for each name that it has had. A type's size has no `member`. */
static const struct wanted_field {
	const char *type;
	const char *member;
	enum field_id id;
	uint8_t width;
	bool is_optional;
} wanted_fields[] = {
	{ "Abstract_VM_Version", "_vm_major_version", VM_MAJOR_VERSION, 4, false },
	{ "StubRoutines", "_call_stub_return_address", VM_CALL_STUB_RETURN, 8, false },
	{ "Universe", "_collectedHeap", VM_JAVA_HEAP, 8, false },
	{ "CodeCache", "_heap", VM_CODE_HEAP, 8, OPTIONAL },
	{ "CodeCache", "_heaps", VM_CODE_HEAPS, 8, OPTIONAL },
	{ "PerfMemory", "_prologue", VM_PERF_MEMORY, 8, OPTIONAL },
	{ "MetaspaceObj", "_shared_metaspace_base", VM_ARCHIVE_START, 8, OPTIONAL },
	{ "MetaspaceObj", "_shared_metaspace_top", VM_ARCHIVE_END, 8, OPTIONAL },
	{ "JvmtiExport", "_can_hotswap_or_post_breakpoint", VM_CAN_REDEFINE, 1, OPTIONAL },
	{ "GrowableArrayBase", "_len", ARRAY_LENGTH, 4, false },
	{ "GenericGrowableArray", "_len", ARRAY_LENGTH, 4, false },
	{ "GrowableArray<int>", "_data", ARRAY_DATA, 8, false },
	{ "CollectedHeap", "_total_collections", JAVA_HEAP_COLLECTIONS, 4, false },
	{ "CodeHeap", "_memory", HEAP_MEMORY, 8, false },
	{ "CodeHeap", "_segmap", HEAP_SEGMENT_MAP, 8, false },
	{ "CodeHeap", "_log2_segment_size", HEAP_SEGMENT_SHIFT, 4, false },
	{ "VirtualSpace", "_low_boundary", SPACE_START, 8, false },
	{ "VirtualSpace", "_high_boundary", SPACE_END, 8, false },
	{ "HeapBlock::Header", "_used", BLOCK_IS_USED, 1, false },
	{ "CodeBlob", "_name", BLOB_NAME, 8, false },
	{ "CodeBlob", "_size", BLOB_SIZE, 4, false },
	{ "CodeBlob", "_code_begin", BLOB_CODE, 8, false },
	{ "CodeBlob", "_code_offset", BLOB_CODE, 4, false },
	{ "CodeBlob", "_data_offset", BLOB_DATA, 4, false },
	{ "CodeBlob", "_frame_complete_offset", BLOB_FRAME_COMPLETE, 4, false },
	{ "CodeBlob", "_frame_size", BLOB_FRAME_WORDS, 4, false },
	{ "CodeBlob", "_oop_maps", BLOB_OOP_MAPS, 8, OPTIONAL },
	{ "CodeBlob", "_mutable_data", BLOB_MUTABLE_DATA, 8, OPTIONAL },
	{ "CodeBlob", "_relocation_size", BLOB_RELOCATION_SIZE, 4, OPTIONAL },
	{ "OopMapSet", "_om_count", OOP_MAP_COUNT, 4, OPTIONAL },
	{ "ImmutableOopMapSet", "_count", OOP_MAP_COUNT, 4, OPTIONAL },
	{ "nmethod", "_method", NMETHOD_METHOD, 8, false },
	{ "CompiledMethod", "_method", NMETHOD_METHOD, 8, false },
	{ "nmethod", "_compile_id", NMETHOD_COMPILE_ID, 4, false },
	{ "nmethod", "_stub_offset", NMETHOD_STUBS, 4, false },
	{ "nmethod", "_deopt_handler_offset", NMETHOD_DEOPT_HANDLER, 4, false },
	{ "nmethod", "_deoptimize_offset", NMETHOD_DEOPT_HANDLER, 4, false },
	{ "CompiledMethod", "_deopt_handler_begin", NMETHOD_DEOPT_HANDLER, 8, false },
	{ "nmethod", "_deopt_mh_handler_offset", NMETHOD_DEOPT_MH_HANDLER, 4, OPTIONAL },
	{ "nmethod", "_deoptimize_mh_offset", NMETHOD_DEOPT_MH_HANDLER, 4, OPTIONAL },
	{ "CompiledMethod", "_deopt_mh_handler_begin", NMETHOD_DEOPT_MH_HANDLER, 8, OPTIONAL },
	{ "nmethod", "_orig_pc_offset", NMETHOD_ORIGINAL_PC, 4, false },
	{ "nmethod", "_metadata_offset", NMETHOD_METADATA, 4, OPTIONAL },
	{ "nmethod", "_scopes_data_offset", NMETHOD_SCOPES, 4, false },
	{ "CompiledMethod", "_scopes_data_begin", NMETHOD_SCOPES, 8, false },
	{ "nmethod", "_scopes_pcs_offset", NMETHOD_PCS, 4, false },
	{ "nmethod", "_dependencies_offset", NMETHOD_DEPENDENCIES, 4, OPTIONAL },
	{ "nmethod", "_immutable_data", NMETHOD_IMMUTABLE_DATA, 8, OPTIONAL },
	{ "PcDesc", "_pc_offset", PC_DESC_OFFSET, 4, false },
	{ "PcDesc", "_scope_decode_offset", PC_DESC_SCOPE, 4, false },
	{ "Method", "_constMethod", METHOD_CONST_METHOD, 8, false },
	{ "ConstMethod", "_constants", CONST_METHOD_POOL, 8, false },
	{ "ConstMethod", "_constMethod_size", CONST_METHOD_WORDS, 4, false },
	{ "ConstMethod", "_flags", CONST_METHOD_FLAGS, 2, false },
	{ "ConstMethod", "_flags._flags", CONST_METHOD_FLAGS, 4, false },
	{ "ConstMethod", "_code_size", CONST_METHOD_CODE_SIZE, 2, false },
	{ "ConstMethod", "_name_index", CONST_METHOD_NAME, 2, false },
	{ "ConstMethod", "_signature_index", CONST_METHOD_SIGNATURE, 2, false },
	{ "ConstantPool", "_pool_holder", POOL_CLASS, 8, false },
	{ "ConstantPool", "_length", POOL_LENGTH, 4, false },
	{ "ConstantPool", "_source_file_name_index", POOL_SOURCE_FILE, 2, OPTIONAL },
	{ "Klass", "_name", CLASS_NAME, 8, false },
	{ "InstanceKlass", "_source_file_name_index", CLASS_SOURCE_FILE, 2, OPTIONAL },
	{ "Symbol", "_length", SYMBOL_LENGTH, 2, false },
	{ "Symbol", "_body", SYMBOL_BODY, 1, false },
	{ "HeapBlock", NULL, SIZEOF_BLOCK, 1, false },
	{ "nmethod", NULL, SIZEOF_NMETHOD, 1, false },
	{ "PcDesc", NULL, SIZEOF_PC_DESC, 1, false },
	{ "ConstMethod", NULL, SIZEOF_CONST_METHOD, 1, false },
	{ "ConstantPool", NULL, SIZEOF_POOL, 1, false },
};

/* Of each pair, one is needed. */
static const enum field_id alternatives[][2] = {
	{ VM_CODE_HEAP, VM_CODE_HEAPS },
	{ NMETHOD_METADATA, BLOB_MUTABLE_DATA },
	{ NMETHOD_DEPENDENCIES, NMETHOD_IMMUTABLE_DATA },
	{ POOL_SOURCE_FILE, CLASS_SOURCE_FILE },
};

/* The rows and their strings lie close together, so a few copies save thousands of reads. */
struct table_reader {
	const struct hotspot_library *library;
	struct window {
		uint64_t start;
		size_t size;
		uint8_t bytes[WINDOW_BYTES + MAX_ROW_BYTES];
	} windows[WINDOW_COUNT];
};

uint64_t hotspot_library_find(const struct hotspot_library *library, const char *name)
{
	const struct runtime_symbol *symbol = runtime_symbols_find(library->symbols, name);
	return symbol ? symbol->address.value + library->bias : 0;
}

uint64_t hotspot_library_read(const struct hotspot_library *library, uint64_t address, size_t width)
{
	uint64_t value = 0;
	return address && remote_read(library->memory, (struct runtime_addr){ address }, &value,
				      width)
		       ? le64toh(value)
		       : 0;
}

/* The result lasts until the next call, and has MAX_ROW_BYTES unless the memory ends first. */
static struct cursor view(struct table_reader *reader, uint64_t address)
{
	struct remote_memory *memory = reader->library->memory;
	struct window *window = &reader->windows[address / WINDOW_BYTES % WINDOW_COUNT];
	uint64_t start = address - address % WINDOW_BYTES;

	if (window->start != start) {
		window->start = start;
		window->size = memory->read(memory, (struct runtime_addr){ start }, window->bytes,
					    sizeof(window->bytes));
	}

	struct cursor bytes = cursor_over(window->bytes, window->size);
	cursor_bytes(&bytes, address - start);
	return bytes;
}

static uint64_t read_cell(struct table_reader *reader, uint64_t address)
{
	struct cursor bytes = view(reader, address);
	return cursor_u64(&bytes);
}

static void read_name(struct table_reader *reader, uint64_t cell, char name[NAME_BYTES])
{
	struct cursor bytes = view(reader, read_cell(reader, cell));
	snprintf(name, NAME_BYTES, "%s", cursor_string(&bytes));
}

static uint64_t read_export(const struct hotspot_library *library, const char *table,
			    const char *suffix)
{
	char name[64];

	snprintf(name, sizeof(name), "gHotSpotVM%s%s", table, suffix);
	return hotspot_library_read(library, hotspot_library_find(library, name), sizeof(uint64_t));
}

static const struct wanted_field *find_wanted(const char *type, const char *member)
{
	for (size_t i = 0; i < ARRAY_COUNT(wanted_fields); i++) {
		const struct wanted_field *wanted = &wanted_fields[i];
		if (wanted->type[0] == type[0] && strcmp(wanted->type, type) == 0 &&
		    (member ? wanted->member && strcmp(wanted->member, member) == 0
			    : !wanted->member))
			return wanted;
	}
	return NULL;
}

/* Reads gHotSpotVMStructs, or else gHotSpotVMTypes. */
static struct error *read_table(struct hotspot_layout *layout, struct table_reader *reader,
				bool has_members)
{
	const struct hotspot_library *library = reader->library;
	const char *table = has_members ? "Struct" : "Type";
	uint64_t row = read_export(library, table, "s");
	uint64_t stride = read_export(library, table, "EntryArrayStride");
	uint64_t type_column = read_export(library, table, "EntryTypeNameOffset");
	uint64_t member_column = read_export(library, table, "EntryFieldNameOffset");
	uint64_t member_type_column = read_export(library, table, "EntryTypeStringOffset");
	uint64_t address_column = read_export(library, table, "EntryAddressOffset");
	uint64_t offset_column =
		read_export(library, table, has_members ? "EntryOffsetOffset" : "EntrySizeOffset");

	for (size_t left = stride ? MAX_ROWS : 0; left; left--, row += stride) {
		char type[NAME_BYTES];
		char member[NAME_BYTES];

		if (!read_cell(reader, row + type_column))
			return NULL;
		read_name(reader, row + type_column, type);
		if (has_members)
			read_name(reader, row + member_column, member);

		const struct wanted_field *wanted = find_wanted(type, has_members ? member : NULL);
		if (!wanted)
			continue;

		struct field *field = &layout->fields[wanted->id];
		bool is_static = wanted->id < ARRAY_LENGTH;
		field->offset =
			read_cell(reader, row + (is_static ? address_column : offset_column));
		field->width = wanted->width;
		if (!is_static && field->offset > MAX_STRUCT_BYTES - sizeof(uint64_t))
			break;
		if (!has_members)
			continue;

		/* Since JDK 23, some offsets within an nmethod have 16 bits. */
		read_name(reader, row + member_type_column, type);
		if (strcmp(type, "u2") == 0 || strcmp(type, "int16_t") == 0)
			field->width = sizeof(uint16_t);
	}
	return error_new("its table gHotSpotVM%ss is damaged", table);
}

struct error *layout_read(struct hotspot_layout *layout, const struct hotspot_library *library)
{
	struct table_reader *reader = calloc(1, sizeof(*reader));
	TRY_ALLOC(reader);
	reader->library = library;
	*layout = (struct hotspot_layout){ 0 };

	struct error *err = read_table(layout, reader, true);
	if (!err)
		err = read_table(layout, reader, false);
	free(reader);
	return err;
}

static bool is_needed(const struct hotspot_layout *layout, const struct wanted_field *wanted)
{
	for (size_t i = 0; i < ARRAY_COUNT(alternatives); i++) {
		if (alternatives[i][1] == wanted->id)
			return !layout_has(layout, alternatives[i][0]);
	}
	return !wanted->is_optional;
}

struct error *layout_check(const struct hotspot_layout *layout)
{
	for (size_t i = 0; i < ARRAY_COUNT(wanted_fields); i++) {
		const struct wanted_field *wanted = &wanted_fields[i];
		bool is_found = layout_has(layout, wanted->id) &&
				(wanted->member || layout_offset(layout, wanted->id));
		if (!is_found && is_needed(layout, wanted))
			return error_new("its tables do not describe %s%s%s", wanted->type,
					 wanted->member ? "::" : "",
					 wanted->member ? wanted->member : "");
	}
	return NULL;
}
