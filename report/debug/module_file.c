// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/module_file.h"

#include <libdeflate.h>
#include <zstd.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libimage/elf/xz.h"

#define MAX_BYTES ELF_SECTION_MAX_BYTES

static struct error *damaged(void)
{
	return error_new("it is damaged or too large");
}

static struct error *zstd_decompress(const struct buffer *compressed, size_t max_bytes,
				     struct buffer *out)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	TRY_ALLOC(stream);
	ZSTD_inBuffer from = { compressed->bytes.items, compressed->bytes.count, 0 };
	size_t status = 1;
	for (bool is_full = true;
	     is_full && status && !ZSTD_isError(status) && out->bytes.count < max_bytes;) {
		ZSTD_outBuffer to = { buffer_extend(out, MIB), MIB, 0 };
		if (!to.dst)
			break;
		status = ZSTD_decompressStream(stream, &to, &from);
		out->bytes.count -= to.size - to.pos;
		is_full = to.pos == to.size;
	}
	ZSTD_freeDStream(stream);
	TRY(buffer_check(out));
	return status ? damaged() : NULL;
}

static struct error *gzip_decompress(const struct buffer *compressed, size_t max_bytes,
				     struct buffer *out)
{
	/* The last four bytes are the size of the content. */
	struct cursor trailer = cursor_over(compressed->bytes.items, compressed->bytes.count);
	cursor_bytes(&trailer, trailer.left - sizeof(uint32_t));
	size_t size = cursor_u32(&trailer);
	if (!size || size > max_bytes)
		return damaged();

	uint8_t *bytes = buffer_extend(out, size);
	struct libdeflate_decompressor *inflater = bytes ? libdeflate_alloc_decompressor() : NULL;
	TRY_ALLOC(inflater);
	enum libdeflate_result result = libdeflate_gzip_decompress(
		inflater, compressed->bytes.items, compressed->bytes.count, bytes, size, NULL);
	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS ? NULL : damaged();
}

static const struct module_format {
	const char *suffix;
	struct error *(*decompress)(const struct buffer *compressed, size_t max_bytes,
				    struct buffer *out);
} formats[] = {
	{ ".ko", NULL },
	{ ".ko.xz", xz_decompress },
	{ ".ko.zst", zstd_decompress },
	{ ".ko.gz", gzip_decompress },
};

static const struct module_format *compression_of(const char *path)
{
	for (size_t i = 0; i < ARRAY_COUNT(formats); i++)
		if (formats[i].decompress && text_ends_with(path, formats[i].suffix))
			return &formats[i];
	return NULL;
}

const char *module_suffix(size_t index)
{
	return index < ARRAY_COUNT(formats) ? formats[index].suffix : NULL;
}

const char *module_compressed_suffix(const char *path)
{
	const struct module_format *format = compression_of(path);
	return format ? format->suffix : "";
}

size_t module_uncompressed_length(const char *path)
{
	return compression_of(path) ? (size_t)(strrchr(path, '.') - path) : strlen(path);
}

bool module_matches_file(const char *module_path, const char *file_name)
{
	/* A module whose path was not known is recorded as "[NAME]". */
	const char *name = text_base_name(module_path);
	name += *name == '[';
	size_t length = strcspn(name, ".]");
	for (size_t i = 0; i < length; i++)
		if (name[i] != file_name[i] &&
		    !(strchr("-_", name[i]) && file_name[i] && strchr("-_", file_name[i])))
			return false;
	return text_starts_with(file_name + length, ".ko");
}

struct error *module_decompress(struct elf_source *source, const char *path)
{
	const struct module_format *format = compression_of(path);
	if (!format)
		return NULL;

	struct stat status;
	if (fstat(source->fd, &status) < 0 || status.st_size <= 0 ||
	    (uint64_t)status.st_size > MAX_BYTES)
		return damaged();
	AUTO_BUFFER struct buffer compressed = { 0 };
	uint8_t *bytes = buffer_extend(&compressed, (size_t)status.st_size);
	TRY_ALLOC(bytes);
	if (file_read_at(source->fd, bytes, compressed.bytes.count, 0) != status.st_size)
		return error_new("it cannot be read to its end");
	return format->decompress(&compressed, MAX_BYTES, &source->memory);
}
