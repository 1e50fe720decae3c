// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/image.h"

#include "libbase/file.h"
#include "libimage/elf/debug_file.h"
#include "libimage/elf/frames.h"
#include "libimage/elf/identity.h"
#include "libimage/elf/names.h"
#include "libimage/elf/vdso.h"

enum {
	MAX_DYNAMIC_ENTRIES = 64 /* that are searched for DT_NEEDED, which linkers put first */
};

struct image {
	size_t references;
	struct elf_source source;
	char *path;
	char *root;
	struct image_identity identity;
	uint64_t changed; /* the file's ctime when it was identified */
	uint16_t machine;
	struct image_entry entry;
	struct buffer section_names; /* each ends with a NUL */
	VECTOR(struct image_segment) segments;

	bool is_loaded;
	bool was_overwritten;
	struct elf_names names;
	bool has_rules;
	struct buffer unwind_bytes;
	struct unwind_table unwind_table;
};

static struct error *copy_text(const char *text, char **copy)
{
	*copy = text ? strdup(text) : NULL;
	return text && !*copy ? error_no_memory() : NULL;
}

static bool needs_libraries(const struct elf_file *file)
{
	const GElf_Phdr *dynamic = elf_file_segment_of_type(file, PT_DYNAMIC);
	size_t entry_size = 2 * elf_file_word_size(file);

	for (size_t i = 0; dynamic && i < MIN(dynamic->p_filesz / entry_size, MAX_DYNAMIC_ENTRIES);
	     i++) {
		uint32_t tag; /* its low half, which comes first */
		struct file_offset offset = { dynamic->p_offset + i * entry_size };
		if (elf_file_read(file, offset, &tag, sizeof(tag)) && tag == DT_NEEDED)
			return true;
	}
	return false;
}

static struct error *read_headers(struct image *image, struct image_origin origin)
{
	TRY(buffer_check(&image->source.memory));
	TRY(copy_text(origin.path, &image->path));
	TRY(copy_text(origin.root, &image->root));

	AUTO_ELF_FILE struct elf_file file = { 0 };
	TRY(elf_file_open(&file, &image->source));
	image->changed = file.changed;
	image->machine = file.header.e_machine;
	FOR_EACH(header, &file.segments) {
		struct image_segment segment = {
			{ header->p_offset }, { header->p_vaddr }, header->p_filesz, header->p_flags
		};
		if (header->p_type == PT_LOAD && segment.size)
			TRY(vector_push(&image->segments, segment));
	}
	if ((file.header.e_type != ET_EXEC && file.header.e_type != ET_DYN) ||
	    !image->segments.count)
		return error_new("it is an ELF file, but not a program or a shared library");
	TRY(elf_file_read_sections(&file));
	image->entry = (struct image_entry){ { file.header.e_entry },
					     elf_file_segment_of_type(&file, PT_INTERP),
					     needs_libraries(&file) };
	FOR_EACH(section, &file.sections) {
		if (image->section_names.bytes.count < 64 * KIB)
			buffer_put(&image->section_names, section->name, strlen(section->name) + 1);
	}
	TRY(buffer_check(&image->section_names));
	return elf_file_identify(&file, &image->identity);
}

/* Takes `source` in any case. */
static struct error *create(struct elf_source source, struct image_origin origin,
			    struct image **result)
{
	*result = NULL;
	struct image *image = malloc(sizeof(*image));
	if (!image) {
		elf_source_deinit(&source);
		return error_no_memory();
	}
	*image = (struct image){ .references = 1, .source = source };

	struct error *err = read_headers(image, origin);
	if (err)
		image_unref(image);
	else
		*result = image;
	return err;
}

struct error *image_create(int fd, struct image_origin origin, struct image **image)
{
	return create((struct elf_source){ .fd = fd }, origin, image);
}

struct error *image_create_from_memory(const void *bytes, size_t size, struct image **image)
{
	struct elf_source source = { .fd = -1 };
	buffer_put(&source.memory, bytes, size);
	return create(source, (struct image_origin){ 0 }, image);
}

struct error *image_create_own_vdso(struct image **image)
{
	struct cursor bytes;
	*image = NULL;
	TRY(vdso_find_own(&bytes));
	return image_create_from_memory(bytes.at, bytes.left, image);
}

struct image *image_ref(struct image *image)
{
	image->references++;
	return image;
}

static void reset_names(struct image *image)
{
	functions_deinit(&image->names.functions);
	error_destroy(TAKE(image->names.problem));
}

void image_unref(struct image *image)
{
	if (!image || --image->references)
		return;
	reset_names(image);
	buffer_deinit(&image->unwind_bytes);
	buffer_deinit(&image->section_names);
	vector_deinit(&image->segments);
	elf_source_deinit(&image->source);
	free(image->path);
	free(image->root);
	free(image);
}

bool image_is_shared(const struct image *image)
{
	return image->references > 1;
}

const struct image_identity *image_identity(const struct image *image)
{
	return &image->identity;
}

bool image_has_section(const struct image *image, const char *name)
{
	const struct buffer *names = &image->section_names;

	for (struct cursor in = cursor_over(names->bytes.items, names->bytes.count); in.left;) {
		if (strcmp(cursor_string(&in), name) == 0)
			return true;
	}
	return false;
}

struct image_entry image_entry(const struct image *image)
{
	return image->entry;
}

uint16_t image_machine(const struct image *image)
{
	return image->machine;
}

const struct image_segment *image_segments(const struct image *image, size_t *count)
{
	*count = image->segments.count;
	return image->segments.items;
}

bool image_elf_vaddr(const struct image *image, struct file_offset offset,
		     struct elf_vaddr *address)
{
	FOR_EACH(segment, &image->segments) {
		uint64_t skipped = offset.value - segment->offset.value;
		if (offset.value >= segment->offset.value && skipped < segment->size) {
			address->value = segment->address.value + skipped;
			return true;
		}
	}
	return false;
}

static struct error *check_identity(const struct image *image, struct elf_file *file, bool *same)
{
	struct image_identity identity;
	TRY(elf_file_open(file, &image->source));

	/* Hashing a large symbol table again is worth it only if the file was touched. */
	if (image->identity.build_id.size && file->changed == image->changed) {
		TRY(elf_file_build_id(file, &identity.build_id));
		*same = file->size == image->identity.size &&
			build_id_equal(&identity.build_id, &image->identity.build_id);
		return NULL;
	}
	TRY(elf_file_identify(file, &identity));
	*same = memcmp(&identity, &image->identity, sizeof(identity)) == 0;
	return NULL;
}

/* Checks afterwards, so that a change in the middle of the reading is seen too. */
static struct error *read_names(struct image *image, bool *unchanged)
{
	AUTO_ELF_FILE struct elf_file before = { 0 };
	TRY(elf_file_open(&before, &image->source));
	reset_names(image);
	image->names = (struct elf_names){ .path = image->path,
					   .root = image->root,
					   .is_vdso = image->source.fd < 0 };
	TRY(names_gather(&image->names, &before));

	AUTO_ELF_FILE struct elf_file after = { 0 };
	TRY(check_identity(image, &after, unchanged));
	*unchanged &= before.size == after.size && before.modified == after.modified;
	return NULL;
}

struct error *image_load(struct image *image)
{
	if (image->is_loaded)
		return NULL;

	/* The headers were sound before, so any failure but that of memory means a change. */
	bool unchanged = false;
	struct error *err = error_ignore_unless_oom(read_names(image, &unchanged));
	if (!unchanged) {
		reset_names(image);
		image->names.problem = error_new("it was overwritten while it was being profiled");
	}
	image->was_overwritten = !unchanged;
	image->is_loaded = !err;
	return err;
}

void image_close_file(struct image *image)
{
	file_close(&image->source.fd);
}

struct error *image_probe_debug_file(const struct image *image, bool *found)
{
	*found = false;
	AUTO_ELF_FILE struct elf_file file = { 0 };
	TRY(elf_file_open(&file, &image->source));
	TRY(elf_file_read_sections(&file));
	if (elf_file_section_of_type(&file, SHT_SYMTAB))
		return NULL;

	struct debug_search search = { .path = image->path,
				       .root = image->root,
				       .section = ".symtab" };
	AUTO_DEBUG_FILE struct debug_file debug = DEBUG_FILE_NONE;
	TRY(debug_file_find(&file, &search, &debug));
	*found = debug.file.elf != NULL;
	return NULL;
}

bool image_is_loaded(const struct image *image)
{
	return image->is_loaded;
}

bool image_was_overwritten(const struct image *image)
{
	return image->was_overwritten;
}

const char *image_problem(const struct image *image)
{
	return image->names.problem ? image->names.problem->message : NULL;
}

bool image_find_function(const struct image *image, struct elf_vaddr address,
			 struct image_function *function)
{
	*function = functions_describe(&image->names.functions, address);
	return function->size != 0;
}

static struct error *build_unwind_table(struct image *image, bool *unchanged)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };
	TRY(elf_file_open(&file, &image->source));
	TRY(elf_file_read_sections(&file));

	const struct debug_search search = { .path = image->path,
					     .root = image->root,
					     .section = ".debug_frame" };
	AUTO_DEBUG_FILE struct debug_file debug = DEBUG_FILE_NONE;
	if (!elf_file_debug_section(&file, ".debug_frame"))
		TRY(error_ignore_unless_oom(debug_file_find(&file, &search, &debug)));
	TRY(frames_build_unwind_table(&file, debug.file.elf ? &debug.file : NULL,
				      &image->unwind_bytes));

	AUTO_ELF_FILE struct elf_file after = { 0 };
	return check_identity(image, &after, unchanged);
}

struct error *image_load_rules(struct image *image)
{
	if (image->has_rules)
		return NULL;

	struct buffer *table = &image->unwind_bytes;
	bool unchanged = false;
	struct error *err = error_ignore_unless_oom(build_unwind_table(image, &unchanged));
	if (!unchanged || !unwind_table_open(&image->unwind_table,
					     cursor_over(table->bytes.items, table->bytes.count)))
		buffer_deinit(table);
	image->has_rules = !err;
	return err;
}

const struct unwind_table *image_unwind_table(const struct image *image)
{
	return &image->unwind_table;
}

bool image_read_code(const struct image *image, struct elf_vaddr address, void *bytes, size_t size)
{
	FOR_EACH(segment, &image->segments) {
		uint64_t skipped = address.value - segment->address.value;
		if (skipped >= segment->size || size > segment->size - skipped)
			continue;

		uint64_t offset = segment->offset.value + skipped;
		if (image->source.fd >= 0)
			return file_read_at(image->source.fd, bytes, size, offset) == (ssize_t)size;
		struct cursor in = cursor_over(image->source.memory.bytes.items,
					       image->source.memory.bytes.count);
		cursor_bytes(&in, offset);
		cursor_copy(&in, bytes, size);
		return !in.failed;
	}
	return false;
}

size_t image_bytes(const struct image *image)
{
	return sizeof(*image) + image->source.memory.bytes.count +
	       image->segments.count * sizeof(struct image_segment) +
	       functions_bytes(&image->names.functions) + image->unwind_bytes.bytes.count;
}
