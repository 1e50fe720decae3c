// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/runtimes/go_table.h"

static const uint32_t magic_numbers[] = {
	[GO_LAYOUT_1_2] = 0xfffffffb,
	[GO_LAYOUT_1_16] = 0xfffffffa,
	[GO_LAYOUT_1_18] = 0xfffffff0,
	[GO_LAYOUT_1_20] = 0xfffffff1,
};

enum {
	HEADER_PREFIX_BYTES = 8, /* the magic number, two zeroes, the quantum and the word size */
	MAX_HEADER_BYTES = 256,	 /* with its padding */

	/* Indexes in a function's "pcdata" and "funcdata". */
	PCDATA_INLINE_INDEXES = 2,
	FUNCDATA_INLINE_TREE = 3,
	FUNCDATA_INLINE_TREE_1_13 = 4,
};

/* Indexes of the words in "moduledata". A slice is an address, a length and a capacity. */
enum {
	MODULE_HEADER = 0,
	MODULE_INDEX_1_2 = 3, /* until Go 1.15, after one slice for the whole table */
	MODULE_NAMES = 1,
	MODULE_FILE_OFFSETS = 4,
	MODULE_FILES = 7,
	MODULE_VALUES = 10,
	MODULE_RECORDS = 13,
	MODULE_INDEX = 16,
	MODULE_MIN_PC = 20,
	MODULE_MAX_PC = 21,
	MODULE_TEXT = 22,
	MODULE_TYPES_1_20 = 37,
	MODULE_FUNCDATA_1_18 = 38,
	MODULE_FUNCDATA_1_20 = 40,
	MODULE_FUNCDATA_1_27 = 43,
};

static struct cursor from_offset(struct cursor bytes, uint64_t offset)
{
	cursor_bytes(&bytes, offset);
	return bytes;
}

static uint64_t module_word(const struct go_table *table, struct cursor module, size_t index)
{
	cursor_bytes(&module, index * table->file.word_size);
	return loaded_file_word(&table->file, &module);
}

static struct cursor module_slice(const struct go_table *table, struct cursor module, size_t index)
{
	return loaded_file_at(&table->file,
			      (struct elf_vaddr){ module_word(table, module, index) });
}

/* Go 1.18 replaced addresses by 32-bit offsets. */
static size_t field_size(const struct go_table *table)
{
	return table->layout >= GO_LAYOUT_1_18 ? sizeof(uint32_t) : table->file.word_size;
}

static uint64_t read_field(const struct go_table *table, struct cursor *in)
{
	return field_size(table) == sizeof(uint32_t) ? cursor_u32(in) : cursor_u64(in);
}

static struct cursor index_entry(const struct go_table *table, uint32_t index)
{
	return from_offset(table->index, 2 * field_size(table) * (uint64_t)index);
}

/* The index ends with the address where the last function ends. */
static uint64_t function_start(const struct go_table *table, uint32_t index)
{
	struct cursor entry = index_entry(table, index);
	return table->text.value + read_field(table, &entry);
}

static bool index_is_valid(const struct go_table *table)
{
	if (table->index.left / (2 * field_size(table)) <= table->function_count)
		return false;
	for (uint32_t i = 0; i < table->function_count; i++) {
		if (function_start(table, i) > function_start(table, i + 1))
			return false;
	}
	return table->function_count > 0;
}

static bool read_header(struct go_table *table, struct cursor *header)
{
	uint32_t magic = cursor_u32(header);
	uint16_t padding = cursor_u16(header);
	table->quantum = cursor_u8(header);
	uint8_t word_size = cursor_u8(header);
	table->function_count = (uint32_t)loaded_file_word(&table->file, header);
	if (header->failed || padding || !table->quantum || word_size != table->file.word_size)
		return false;

	for (size_t i = 0; i < ARRAY_COUNT(magic_numbers); i++) {
		table->layout = (enum go_layout)i;
		if (magic == magic_numbers[i])
			return true;
	}
	return false;
}

/* Until Go 1.15, the index follows the header, and every offset is from the table's start. */
static bool open_single_table(struct go_table *table, struct cursor bytes)
{
	table->index = bytes;
	if (!read_header(table, &table->index) || table->layout != GO_LAYOUT_1_2)
		return false;

	struct cursor last = index_entry(table, table->function_count);
	read_field(table, &last);
	table->file_offsets = from_offset(bytes, cursor_u32(&last));
	table->records = table->names = table->files = table->values = bytes;
	return index_is_valid(table);
}

static size_t find_funcdata_word(const struct go_table *table, struct cursor module)
{
	if (table->layout == GO_LAYOUT_1_18)
		return MODULE_FUNCDATA_1_18;

	/* Go 1.27 kept the magic number, but put a size between "types" and "etypes". */
	bool has_size = module_word(table, module, MODULE_TYPES_1_20 + 1) <
			module_word(table, module, MODULE_TYPES_1_20);
	return has_size ? MODULE_FUNCDATA_1_27 : MODULE_FUNCDATA_1_20;
}

static bool open_split_table(struct go_table *table, struct cursor module)
{
	struct cursor header = module_slice(table, module, MODULE_HEADER);
	if (!read_header(table, &header) || table->layout == GO_LAYOUT_1_2)
		return false;

	table->names = module_slice(table, module, MODULE_NAMES);
	table->names = cursor_slice(&table->names, module_word(table, module, MODULE_NAMES + 1));
	table->file_offsets = module_slice(table, module, MODULE_FILE_OFFSETS);
	table->files = module_slice(table, module, MODULE_FILES);
	table->values = module_slice(table, module, MODULE_VALUES);
	table->records = module_slice(table, module, MODULE_RECORDS);
	table->index = module_slice(table, module, MODULE_INDEX);
	if (table->layout >= GO_LAYOUT_1_18) {
		table->text.value = module_word(table, module, MODULE_TEXT);
		table->funcdata_base.value =
			module_word(table, module, find_funcdata_word(table, module));
	}

	/*
	 * The runtime checks this too. It fails if a linker has put stubs between parts of .text.
	 */
	return function_start(table, 0) == module_word(table, module, MODULE_MIN_PC) &&
	       function_start(table, table->function_count) ==
		       module_word(table, module, MODULE_MAX_PC) &&
	       index_is_valid(table);
}

/* "moduledata" starts with the address of the header, and then has one just past the header. */
static bool try_module(struct go_table *table, struct cursor module)
{
	uint64_t header = module_word(table, module, MODULE_HEADER);

	table->text.value = 0;
	if (module_word(table, module, MODULE_NAMES) - header - 1 < MAX_HEADER_BYTES &&
	    open_split_table(table, module))
		return true;

	table->text.value = 0;
	return module_word(table, module, MODULE_INDEX_1_2) - header ==
		       HEADER_PREFIX_BYTES + (uint64_t)table->file.word_size &&
	       open_single_table(table, module_slice(table, module, MODULE_HEADER));
}

static bool find_module(struct go_table *table)
{
	size_t word_size = table->file.word_size;

	FOR_EACH(segment, &table->file.segments) {
		struct cursor in = loaded_file_at(&table->file, segment->address);
		cursor_bytes(&in, -segment->address.value % word_size);
		for (; (segment->flags & PF_W) && in.left; cursor_bytes(&in, word_size)) {
			if (try_module(table, in))
				return true;
		}
	}
	return false;
}

struct error *go_table_open(struct go_table *table, const struct elf_file *file)
{
	*table = (struct go_table){ 0 };
	TRY(loaded_file_read(&table->file, file));

	/* Before Go 1.5 there was no "moduledata". */
	const struct elf_section *section = elf_file_section(file, ".gopclntab");
	struct elf_vaddr address = { section ? section->header.sh_addr : 0 };
	if (!open_single_table(table, loaded_file_at(&table->file, address)) && !find_module(table))
		return error_new("its Go function table is damaged, or of an unknown version");

	/*
	 * Inline trees changed while the layout did not. This section dates from their last change.
	 */
	table->has_inline_trees =
		table->layout > GO_LAYOUT_1_2 || elf_file_section(file, ".go.buildinfo");
	return NULL;
}

void go_table_close(struct go_table *table)
{
	loaded_file_deinit(&table->file);
}

static const char *string_at(struct cursor strings, uint32_t offset)
{
	cursor_bytes(&strings, offset);
	return cursor_string(&strings);
}

const char *go_table_name(const struct go_table *table, uint32_t offset)
{
	return string_at(table->names, offset);
}

static struct elf_vaddr read_inline_tree(const struct go_table *table, struct cursor funcdata,
					 uint8_t count)
{
	size_t size = field_size(table);
	size_t index =
		table->layout == GO_LAYOUT_1_2 ? FUNCDATA_INLINE_TREE_1_13 : FUNCDATA_INLINE_TREE;
	if (!table->has_inline_trees || index >= count)
		return (struct elf_vaddr){ 0 };

	/* The array is aligned for its items. */
	cursor_bytes(&funcdata, (funcdata.left - table->records.left) % size + index * size);
	uint64_t tree = read_field(table, &funcdata);
	bool is_absent = funcdata.failed || tree == UINT32_MAX;
	return (struct elf_vaddr){ is_absent ? 0 : table->funcdata_base.value + tree };
}

/* `in` is just past the address that a record, a "_func", starts with. */
static bool read_record(const struct go_table *table, struct cursor in,
			struct go_function *function)
{
	function->name = go_table_name(table, cursor_u32(&in));
	cursor_bytes(&in, 2 * sizeof(uint32_t)); /* "args" and "deferreturn" */
	function->frame_sizes = cursor_u32(&in);
	function->file_numbers = cursor_u32(&in);
	function->lines = cursor_u32(&in);
	uint32_t pcdata_count = cursor_u32(&in);
	if (table->layout >= GO_LAYOUT_1_16)
		function->first_file = cursor_u32(&in);
	if (table->layout >= GO_LAYOUT_1_20)
		function->line = cursor_u32(&in);
	cursor_u8(&in); /* "funcID", whose numbers change with each release */
	uint8_t flags = cursor_u8(&in);
	function->flags = table->layout >= GO_LAYOUT_1_16 ? flags : 0;
	cursor_u8(&in);
	uint8_t funcdata_count = cursor_u8(&in);

	struct cursor pcdata = cursor_slice(&in, (uint64_t)pcdata_count * sizeof(uint32_t));
	cursor_bytes(&pcdata, PCDATA_INLINE_INDEXES * sizeof(uint32_t));
	function->inline_indexes = table->has_inline_trees ? cursor_u32(&pcdata) : 0;
	function->inline_tree = read_inline_tree(table, in, funcdata_count);
	return !in.failed && *function->name;
}

bool go_table_function(const struct go_table *table, uint32_t index, struct go_function *function)
{
	struct cursor entry = index_entry(table, index);
	uint64_t address = read_field(table, &entry);
	struct cursor record = from_offset(table->records, read_field(table, &entry));

	*function = (struct go_function){ .start = { table->text.value + address } };
	struct cursor code = loaded_file_at(&table->file, function->start);
	function->code =
		cursor_slice(&code, function_start(table, index + 1) - function->start.value);
	return !code.failed && read_field(table, &record) == address &&
	       read_record(table, record, function);
}

bool go_table_find(const struct go_table *table, struct elf_vaddr address,
		   struct go_function *function)
{
	uint32_t low = 0;
	for (uint32_t high = table->function_count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		if (function_start(table, middle) <= address.value)
			low = middle + 1;
		else
			high = middle;
	}
	return low && go_table_function(table, low - 1, function) &&
	       address.value - function->start.value < function->code.left;
}

struct go_ranges go_ranges_start(const struct go_table *table, const struct go_function *function,
				 uint32_t values)
{
	return (struct go_ranges){
		.value = -1,
		.in = values ? from_offset(table->values, values) : (struct cursor){ 0 },
		.limit = (uint32_t)function->code.left,
		.quantum = table->quantum,
	};
}

/* Each range is a change of the value, in zigzag encoding, and then a number of quanta. */
bool go_ranges_next(struct go_ranges *ranges)
{
	uint32_t change = (uint32_t)cursor_uleb(&ranges->in);
	if (!change && ranges->end)
		return false;

	uint64_t size = (uint64_t)(uint32_t)cursor_uleb(&ranges->in) * ranges->quantum;
	if (!size || ranges->end == ranges->limit)
		return false;
	ranges->value = (int32_t)((uint32_t)ranges->value + (-(change & 1) ^ change >> 1));
	ranges->start = ranges->end;
	ranges->end += (uint32_t)MIN(size, ranges->limit - ranges->end);
	return true;
}

int32_t go_function_value(const struct go_table *table, const struct go_function *function,
			  uint32_t values, uint32_t offset)
{
	for (struct go_ranges ranges = go_ranges_start(table, function, values);
	     go_ranges_next(&ranges);) {
		if (offset < ranges.end)
			return ranges.value;
	}
	return -1;
}

uint32_t go_function_size(const struct go_table *table, const struct go_function *function)
{
	struct go_ranges ranges = go_ranges_start(table, function, function->frame_sizes);
	while (go_ranges_next(&ranges))
		continue;
	return ranges.end;
}

const char *go_function_file(const struct go_table *table, const struct go_function *function,
			     uint32_t offset)
{
	int32_t number = go_function_value(table, function, function->file_numbers, offset);

	/* In the oldest layout, the first entry is a count. */
	if (number < (table->layout == GO_LAYOUT_1_2))
		return "";

	struct cursor entry =
		from_offset(table->file_offsets,
			    ((uint64_t)function->first_file + (uint32_t)number) * sizeof(uint32_t));
	uint32_t position = cursor_u32(&entry);
	return entry.failed ? "" : string_at(table->files, position);
}
