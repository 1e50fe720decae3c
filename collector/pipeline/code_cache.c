// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/code_cache.h"

#include "libstack/runtimes/runtimes.h"

/* Call stacks contain many more distinct addresses than leaves alone. */
enum {
	FLAT_INDEX_BITS = 14,
	STACK_INDEX_BITS = 15
};

#define JIT_KEY (UINT64_C(1) << 63)

struct error *code_cache_init(struct code_cache *cache, bool wants_rows)
{
	*cache = (struct code_cache){
		.wants_rows = wants_rows,
		.generation = 1,
		.index_bits = wants_rows ? STACK_INDEX_BITS : FLAT_INDEX_BITS,
	};
	cache->entries = calloc((size_t)1 << cache->index_bits, sizeof(*cache->entries));
	TRY_ALLOC(cache->entries);
	return NULL;
}

void code_cache_deinit(struct code_cache *cache)
{
	free(TAKE(cache->entries));
	row_cache_deinit(&cache->rows);
}

void code_cache_reset(struct code_cache *cache)
{
	row_cache_deinit(&cache->rows);
	cache->generation++;
	memset(cache->entries, 0, sizeof(*cache->entries) << cache->index_bits);
}

/*
 * A new entry replaces the second way, so that a leaf that is seen once cannot evict a hot caller.
 */
void code_cache_add(struct code_cache *cache, uint64_t space, const struct code *code)
{
	code_cache_pair(cache, space, code->address)[1] =
		(struct code_cache_entry){ space, code->address, code->flags, code->frame,
					   code->row };
}

/*
 * The address space's version cannot be the key: a forked child shares it with its parent, but has
 * its own JIT symbols.
 */
uint64_t code_cache_jit_key(uint32_t pid, const struct jit_code *code)
{
	return JIT_KEY | (code ? code->profile_symbol : (uint64_t)pid << 32);
}

struct error *code_cache_find_jit(struct code_cache *cache, uint32_t pid, struct code *code)
{
	struct jit_code *jit_code = code->jit_code;
	bool has_key = !jit_code || jit_code->profile_generation == cache->generation;

	if (has_key && code_cache_lookup(cache, code_cache_jit_key(pid, jit_code), code))
		return NULL;
	code->row = &row_frame_pointer;
	if (!jit_code || !cache->wants_rows)
		return NULL;
	return row_cache_find_in_jit(&cache->rows, jit_code, code->address,
				     code->flags & FRAME_CALLER, &code->row);
}

static struct error *find_row_in_file(struct code_cache *cache, struct code *code)
{
	const struct mapping *mapping = code->mapping;
	struct elf_vaddr address;

	if (!cache->wants_rows || code_awaited_image(code))
		return NULL;
	code->row = &row_frame_pointer;
	if (!mapping->image ||
	    !image_elf_vaddr(mapping->image, mapping_file_offset(mapping, code->address), &address))
		return NULL;
	return row_cache_find_in_image(&cache->rows, mapping->image, address,
				       code->flags & FRAME_CALLER, &code->row);
}

struct error *code_cache_find_fp_distance(struct code_cache *cache, const struct process *process,
					  const struct code *code, struct fp_distance *distance)
{
	const struct mapping *mapping = address_space_find(process->space, code->address);
	struct elf_vaddr address;

	*distance = (struct fp_distance){ 0 };
	if (code->jit_code || !mapping || !mapping->image || !image_is_loaded(mapping->image) ||
	    !image_elf_vaddr(mapping->image, mapping_file_offset(mapping, code->address), &address))
		return NULL;
	return row_cache_find_fp_distance(&cache->rows, mapping->image, address,
					  code->flags & FRAME_CALLER, distance);
}

static bool omits_frame_pointers(const struct process *process)
{
	return jit_omits_frame_pointers(process->jit, process->jit_omits_frame_pointers);
}

struct error *code_cache_find_uncached(struct code_cache *cache, const struct process *process,
				       uint64_t time, struct code *code)
{
	if (process->runtimes && process->runtimes->may_have_instance) {
		const struct code_query query = { code->address, code->flags & FRAME_CALLER, time };
		TRY(runtimes_describe_code(process->runtimes, query, &code->described,
					   &code->runtime));
	}
	if (code->described.frame) {
		/* The runtime finds the caller. This row is only for beyond the dump. */
		code->row =
			omits_frame_pointers(process) ? &row_jit_cannot_unwind : &row_frame_pointer;
		return NULL;
	}

	code->mapping = address_space_find(process->space, code->address);
	if (!code_is_jit(code)) {
		code->described.is_gone = false;
		code->runtime = NULL;
	}
	if (!code->mapping)
		return NULL;

	struct jit_lookup lookup = { .is_final = true };
	if (process->jit && mapping_may_hold_jit_code(code->mapping))
		lookup = jit_find(process->jit, code->address, time);
	code->jit_code = lookup.code;
	if (!code_is_jit(code))
		return find_row_in_file(cache, code);

	code->is_provisional = !lookup.is_final;
	if (code->described.is_gone && !code->jit_code)
		code->row = &row_frame_pointer; /* and it has a frame of its own, with the cause */
	else
		TRY(code_cache_find_jit(cache, process->pid, code));
	if (omits_frame_pointers(process))
		code->row = &row_jit_cannot_unwind;
	return NULL;
}
