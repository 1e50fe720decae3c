// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/image.h"

#include <errno.h>

#include "libbase/file.h"
#include "libimage/elf/build_id.h"
#include "libimage/elf/own_vdso.h"

struct image {
	size_t references;
	struct image_file file;
	struct block *block; /* may be NULL */
	bool is_loaded;
	bool has_build_id;
	struct build_id build_id;
	enum cause_code failure; /* takes the place of the block's cause */
	char *failure_detail;
};

static struct error *copy_text(const char *text, char **copy)
{
	*copy = text ? strdup(text) : NULL;
	return text && !*copy ? error_no_memory() : NULL;
}

static struct error *check_file(struct image_file *file, struct image_origin origin)
{
	TRY(buffer_check(&file->vdso));
	TRY(copy_text(origin.path, &file->path));
	TRY(copy_text(origin.root, &file->root));
	if (file->vdso.bytes.count)
		return NULL;
	if (fstat(file->fd, &file->status) < 0)
		return error_errno(errno, "it cannot be read");
	if (!file->member.size)
		return has_elf_magic(file->fd) ? NULL : error_new("it is not an ELF file");
	elf_member_put_name(&file->member_name, file->fd, file->member);
	buffer_put_u8(&file->member_name, 0);
	return buffer_check(&file->member_name);
}

/* Takes ownership of `file`, even on failure. */
static struct error *create(struct image_file file, struct image_origin origin,
			    struct image **result)
{
	*result = NULL;
	struct image *image = malloc(sizeof(*image));
	if (!image) {
		file_close(&file.fd);
		buffer_deinit(&file.vdso);
		return error_no_memory();
	}
	*image = (struct image){ .references = 1, .file = file };

	struct error *err = check_file(&image->file, origin);
	if (err)
		image_unref(image);
	else
		*result = image;
	return err;
}

struct error *image_create(int fd, struct image_origin origin, struct image **image)
{
	return create((struct image_file){ .fd = fd }, origin, image);
}

struct error *image_create_member(int fd, struct elf_member member, struct image_origin origin,
				  struct image **image)
{
	return create((struct image_file){ .fd = fd, .member = member }, origin, image);
}

struct error *image_create_from_memory(const void *bytes, size_t size, struct image **image)
{
	struct image_file file = { .fd = -1 };
	buffer_put(&file.vdso, bytes, size);
	return create(file, (struct image_origin){ 0 }, image);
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

void image_unref(struct image *image)
{
	if (!image || --image->references)
		return;
	block_unref(image->block);
	file_close(&image->file.fd);
	buffer_deinit(&image->file.vdso);
	buffer_deinit(&image->file.member_name);
	free(image->file.path);
	free(image->file.root);
	free(image->failure_detail);
	free(image);
}

bool image_is_shared(const struct image *image)
{
	return image->references > 1;
}

const struct image_file *image_file(const struct image *image)
{
	return &image->file;
}

bool image_is_loaded(const struct image *image)
{
	return image->is_loaded;
}

void image_close_file(struct image *image)
{
	file_close(&image->file.fd);
}

size_t image_bytes(const struct image *image)
{
	return sizeof(*image) + image->file.vdso.bytes.count +
	       (image->block ? block_bytes(image->block) : 0);
}

static const struct block_header *header_of(const struct image *image)
{
	static const struct block_header none;
	return image->block ? block_header(image->block) : &none;
}

const struct image_identity *image_identity(const struct image *image)
{
	return &header_of(image)->identity;
}

uint16_t image_machine(const struct image *image)
{
	return (uint16_t)header_of(image)->machine;
}

struct image_entry image_entry(const struct image *image)
{
	const struct block_header *header = header_of(image);
	return (struct image_entry){ header->entry, header->flags & BLOCK_HAS_INTERPRETER,
				     header->flags & BLOCK_NEEDS_LIBRARIES };
}

struct elf_vaddr image_kernel_text(const struct image *image)
{
	return header_of(image)->kernel_text;
}

const char *image_ada_units(const struct image *image)
{
	return image->block ? block_ada_units(image->block) : NULL;
}

struct runtime_symbols image_runtime_symbols(const struct image *image)
{
	return image->block ? block_runtime_symbols(image->block) : (struct runtime_symbols){ 0 };
}

bool image_has_section(const struct image *image, const char *name)
{
	return image->block && block_has_section(image->block, name);
}

const struct image_segment *image_segments(const struct image *image, size_t *count)
{
	*count = 0;
	return image->block ? block_segments(image->block, count) : NULL;
}

bool image_elf_vaddr(const struct image *image, struct file_offset offset,
		     struct elf_vaddr *address)
{
	size_t count;
	const struct image_segment *segments = image_segments(image, &count);

	for (size_t i = 0; i < count; i++) {
		uint64_t skipped = offset.value - segments[i].offset.value;
		if (offset.value >= segments[i].offset.value && skipped < segments[i].size) {
			address->value = segments[i].address.value + skipped;
			return true;
		}
	}
	return false;
}

struct cause image_cause(const struct image *image)
{
	if (image->failure || !image->block)
		return (struct cause){ image->failure, image->failure_detail };
	return block_cause(image->block);
}

bool image_find_function(const struct image *image, struct elf_vaddr address,
			 struct image_function *function)
{
	*function = image->block ? block_find_function(image->block, address)
				 : (struct image_function){ 0 };
	return function->size != 0;
}

const struct unwind_table *image_unwind_table(const struct image *image)
{
	static const struct unwind_table empty;
	return image->block ? block_unwind_table(image->block) : &empty;
}

static bool read_at(const struct image_file *file, uint64_t offset, void *bytes, size_t size)
{
	if (file->member.size && (offset >= file->member.size || size > file->member.size - offset))
		return false;
	if (file->fd >= 0)
		return file_read_at(file->fd, bytes, size, file->member.start.value + offset) ==
		       (ssize_t)size;
	if (offset >= file->vdso.bytes.count || size > file->vdso.bytes.count - offset)
		return false;
	memcpy(bytes, file->vdso.bytes.items + offset, size);
	return true;
}

bool image_read_code(const struct image *image, struct elf_vaddr address, void *bytes, size_t size)
{
	size_t count;
	const struct image_segment *segments = image_segments(image, &count);

	for (size_t i = 0; i < count && image->failure != CAUSE_OVERWRITTEN; i++) {
		uint64_t skipped = address.value - segments[i].address.value;
		if (skipped < segments[i].size && size <= segments[i].size - skipped)
			return read_at(&image->file, segments[i].offset.value + skipped, bytes,
				       size);
	}
	return false;
}

void image_set_build_id(struct image *image, struct build_id id)
{
	image->build_id = id;
	image->has_build_id = true;
}

const struct build_id *image_build_id(const struct image *image)
{
	return image->has_build_id ? &image->build_id : NULL;
}

static void set_block(struct image *image, struct block *block)
{
	block_unref(image->block);
	image->block = block_ref(block);
	image_set_build_id(image, image_identity(image)->build_id);
}

void image_set_headers(struct image *image, struct block *headers)
{
	if (!image->is_loaded)
		set_block(image, headers);
}

/*
 * A file that was written to counts as overwritten, unless its identity was read before the write
 * and is still the same.
 */
static bool was_overwritten(const struct image *image, const struct image_load *load)
{
	if (load->changed_during)
		return true;
	if (!image->block || !load->block)
		return load->changed_before;
	return memcmp(image_identity(image), &block_header(load->block)->identity,
		      sizeof(struct image_identity)) != 0;
}

struct error *image_finish_load(struct image *image, const struct image_load *load)
{
	image->is_loaded = true;
	if (was_overwritten(image, load)) {
		image->failure = CAUSE_OVERWRITTEN;
		return NULL;
	}
	if (load->block)
		set_block(image, load->block);
	if (!load->failure)
		return NULL;
	image->failure = CAUSE_PARSER_FAILED;
	return copy_text(load->failure->message, &image->failure_detail);
}
