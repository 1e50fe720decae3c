// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/decompress.h"

#include <libdeflate.h>
#include <zstd.h>

#include "libbase/text.h"
#include "libbase/thread.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

#define DECOMPRESSED_MAX_BYTES (UINT64_C(16) << 30)

/* A smaller section is decompressed in less time than it takes to start a thread. */
#define THREAD_MIN_BYTES (256 * KIB)

static enum compression read_elf_header(const struct elf_file *file, struct cursor *header,
					uint64_t *size)
{
	uint32_t type = (uint32_t)elf_file_word(file, header);
	*size = elf_file_word(file, header);
	elf_file_word(file, header); /* the alignment */
	if (type == ELFCOMPRESS_ZLIB)
		return COMPRESSION_ZLIB;
	return type == ELFCOMPRESS_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_NONE;
}

/* The header of a .zdebug section, which Go wrote until 1.19. */
static enum compression read_gnu_header(struct cursor *header, uint64_t *size)
{
	const void *magic = cursor_bytes(header, 4);
	*size = __builtin_bswap64(cursor_u64(header));
	return magic && memcmp(magic, "ZLIB", 4) == 0 ? COMPRESSION_ZLIB : COMPRESSION_NONE;
}

struct error *decompress_examine(const struct elf_file *file, const struct elf_section *section,
				 struct compressed_section *compressed)
{
	struct elf_extent extent = elf_section_extent(section);
	*compressed = (struct compressed_section){ .extent = extent, .size = extent.size };
	if (!elf_file_holds(file, extent))
		return error_new("the section %s is cut short", section->name);

	bool is_gnu = text_starts_with(section->name, ".zdebug");
	if (!is_gnu && !(section->header.sh_flags & SHF_COMPRESSED))
		return NULL;

	uint8_t bytes[sizeof(Elf64_Chdr)];
	size_t size = (size_t)MIN(extent.size, sizeof(bytes));
	struct cursor header =
		cursor_over(bytes, elf_file_read(file, extent.offset, bytes, size) ? size : 0);
	compressed->compression = is_gnu ? read_gnu_header(&header, &compressed->size)
					 : read_elf_header(file, &header, &compressed->size);
	if (header.failed || compressed->compression == COMPRESSION_NONE ||
	    compressed->size > DECOMPRESSED_MAX_BYTES)
		return error_new("the section %s is compressed in an unknown way", section->name);
	compressed->extent.offset.value += size - header.left;
	compressed->extent.size -= size - header.left;
	return NULL;
}

static bool decompress(const struct decompress_job *job)
{
	if (job->compression == COMPRESSION_ZSTD)
		return ZSTD_decompress(job->to, job->size, job->from.at, job->from.left) ==
		       job->size;

	/* Over twice as fast as zlib, which libelf would use. */
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	if (!inflater)
		return false;
	enum libdeflate_result result = libdeflate_zlib_decompress(
		inflater, job->from.at, job->from.left, job->to, job->size, NULL);
	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS;
}

struct worker {
	const struct decompress_job *job;
	pthread_t thread;
	bool has_thread;
	bool succeeded;
};

static void *work(void *argument)
{
	struct worker *worker = argument;
	worker->succeeded = decompress(worker->job);
	return NULL;
}

struct error *decompress_all(const struct decompress_job *jobs, size_t count)
{
	if (!count)
		return NULL;
	AUTO_FREE struct worker *workers = calloc(count, sizeof(*workers));
	TRY_ALLOC(workers);

	for (size_t i = 0; i < count; i++) {
		struct worker *worker = &workers[i];
		worker->job = &jobs[i];
		worker->has_thread =
			i > 0 && jobs[i].size >= THREAD_MIN_BYTES &&
			thread_create(&worker->thread, THREAD_DEFAULT_STACK, work, worker) == 0;
	}

	bool succeeded = true;
	for (size_t i = 0; i < count; i++) {
		if (workers[i].has_thread)
			pthread_join(workers[i].thread, NULL);
		else
			work(&workers[i]);
		succeeded &= workers[i].succeeded;
	}
	return succeeded ? NULL : error_new("a compressed section is damaged");
}
