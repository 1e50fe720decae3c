// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/row_cache.h"

#include "libstack/image_code.h"
#include "libstack/image_row.h"
#include "libstack/jit_row.h"
#include "libstack/row_convert.h"

enum {
	MAX_IMAGE_ROWS = 1 << 18
};

const struct cfi_row row_frame_pointer = { .kind = ROW_FRAME_POINTER,
					   .keeps_frame_pointer = true,
					   .follows_call = true };
const struct cfi_row row_jit_cannot_unwind = { .kind = ROW_JIT_CANNOT_UNWIND,
					       .follows_call = true };

void row_cache_deinit(struct row_cache *cache)
{
	FOR_EACH(distinct, &cache->rows)
		free(distinct->row);
	table_deinit(&cache->rows);
	table_deinit(&cache->image_rows);
	table_deinit(&cache->fp_distances);
	free(TAKE(cache->callees));
}

static struct error *intern(struct row_cache *cache, const struct cfi_row *built,
			    const struct cfi_row **row)
{
	XXH128_hash_t hash = XXH3_128bits(built, cfi_row_size(built));
	struct distinct_row *distinct = table_intern(&cache->rows, &hash);
	TRY_ALLOC(distinct);
	if (!distinct->row) {
		distinct->row = malloc(cfi_row_size(built));
		TRY_ALLOC(distinct->row);
		memcpy(distinct->row, built, cfi_row_size(built));
	}
	*row = distinct->row;
	return NULL;
}

static struct image_row_key key_of(const struct image *image, struct elf_vaddr address,
				   bool is_caller)
{
	return (struct image_row_key){
		.image_pointer = (uintptr_t)image,
		.identity_hash = XXH3_64bits(image_identity(image), sizeof(struct image_identity)),
		.address = address,
		.is_caller = is_caller,
	};
}

struct error *row_cache_find_in_image(struct row_cache *cache, const struct image *image,
				      struct elf_vaddr address, bool is_caller,
				      const struct cfi_row **row)
{
	/* Its pages stay untouched unless some code lacks unwind data. */
	if (!cache->callees)
		cache->callees = calloc(1, sizeof(*cache->callees));
	TRY_ALLOC(cache->callees);
	if (cache->image_rows.count == MAX_IMAGE_ROWS)
		table_clear(&cache->image_rows);

	const struct image_row_key key = key_of(image, address, is_caller);
	struct image_row_entry *entry = table_intern(&cache->image_rows, &key);
	TRY_ALLOC(entry);
	if (!entry->row) {
		union row_builder builder;
		memset(&builder, 0, sizeof(builder));
		image_row_build(image, cache->callees, address, is_caller, &builder);
		TRY(intern(cache, &builder.row, &entry->row));
	}
	*row = entry->row;
	return NULL;
}

struct error *row_cache_find_fp_distance(struct row_cache *cache, const struct image *image,
					 struct elf_vaddr address, bool is_caller,
					 struct fp_distance *distance)
{
	if (cache->fp_distances.count == MAX_IMAGE_ROWS)
		table_clear(&cache->fp_distances);

	const struct image_row_key key = key_of(image, address, is_caller);
	struct fp_distance_entry *entry = table_intern(&cache->fp_distances, &key);
	TRY_ALLOC(entry);
	if (!entry->is_filled)
		TRY(image_code_find_fp_distance(image, cache->callees, address, is_caller,
						&entry->distance));
	entry->is_filled = true;
	*distance = entry->distance;
	return NULL;
}

struct error *row_cache_find_signal_trampoline(struct row_cache *cache, const struct cpu *cpu,
					       const struct cfi_row **row)
{
	union row_builder builder;

	memset(&builder, 0, sizeof(builder));
	row_from_signal_trampoline(cpu->signal_trampolines, cpu, &builder.row);
	builder.row.follows_call = true;
	return intern(cache, &builder.row, row);
}

struct error *row_cache_find_in_jit(struct row_cache *cache, struct jit_code *code,
				    struct runtime_addr address, bool is_caller,
				    const struct cfi_row **row)
{
	union row_builder builder;

	memset(&builder, 0, sizeof(builder));
	TRY(jit_row_build(code, address, is_caller, &builder));
	builder.row.follows_call = true; /* JIT code is patched, so its bytes prove nothing */
	return intern(cache, &builder.row, row);
}
