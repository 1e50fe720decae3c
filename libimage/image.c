// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/image.h"

#include "libbase/file.h"
#include "libimage/elf/debug_file.h"
#include "libimage/elf/identity.h"
#include "libimage/elf/names.h"
#include "libimage/elf/vdso.h"
#include "libstack/rulebook.h"

struct image {
	size_t references;
	struct elf_source source;
	char *path;
	char *root;
	struct image_identity identity;
	uint64_t changed; /* the file's ctime when it was identified */
	uint16_t machine;
	bool is_go;
	VECTOR(struct image_segment) segments;

	bool is_loaded;
	bool was_overwritten;
	struct elf_names names;
	struct rulebook *rules;
};

static struct error *copy_text(const char *text, char **copy)
{
	*copy = text ? strdup(text) : NULL;
	return text && !*copy ? error_no_memory() : NULL;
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
	image->is_go = elf_file_section(&file, ".go.buildinfo");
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
	rulebook_destroy(image->rules);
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

bool image_is_go(const struct image *image)
{
	return image->is_go;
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

struct error *image_load_rules(struct image *image)
{
	if (image->rules)
		return NULL;

	struct rulebook_origin origin = { &image->source, image->path, image->root,
					  image->machine };
	TRY(rulebook_create(origin, &image->rules));

	AUTO_ELF_FILE struct elf_file after = { 0 };
	bool unchanged = false;
	struct error *err = error_ignore_unless_oom(check_identity(image, &after, &unchanged));
	if (unchanged)
		return NULL;
	rulebook_destroy(TAKE(image->rules));
	origin.source = NULL;
	return err ? err : rulebook_create(origin, &image->rules);
}

struct error *image_find_row(struct image *image, struct elf_vaddr address, bool is_caller,
			     const struct cfi_row **row)
{
	TRY(image_load_rules(image));
	return rulebook_find(image->rules, &image->names.functions, address, is_caller, row);
}

size_t image_bytes(const struct image *image)
{
	return sizeof(*image) + image->source.memory.bytes.count +
	       image->segments.count * sizeof(struct image_segment) +
	       functions_bytes(&image->names.functions) +
	       (image->rules ? rulebook_bytes(image->rules) : 0);
}
