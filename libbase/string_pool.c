// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/string_pool.h"

#define BLOCK_SIZE (32 * KIB)

struct string_block {
	struct string_block *next;
	size_t used;
	size_t size;
	char text[];
};

static char *allocate(struct string_pool *pool, size_t size)
{
	struct string_block *block = pool->blocks;
	if (!block || size > block->size - block->used) {
		size_t block_size = MAX(size, BLOCK_SIZE);
		block = malloc(sizeof(*block) + block_size);
		if (!block)
			return NULL;
		*block = (struct string_block){ .next = pool->blocks, .size = block_size };
		pool->blocks = block;
	}
	block->used += size;
	pool->text_bytes += size;
	return block->text + block->used - size;
}

struct error *string_pool_add_bytes(struct string_pool *pool, const void *bytes, size_t length,
				    string_id *id)
{
	*id = 0;
	if (!length)
		return NULL;

	XXH128_hash_t key = XXH3_128bits(bytes, length);
	struct pooled_string *string = table_find(&pool->strings, &key);
	if (!string) {
		char *text = allocate(pool, length + 1);
		TRY_ALLOC(text);
		memcpy(text, bytes, length);
		text[length] = '\0';
		string = table_intern(&pool->strings, &key);
		TRY_ALLOC(string);
		string->text = text;
		string->length = length;
	}
	*id = table_index(&pool->strings, string) + 1;
	return NULL;
}

struct error *string_pool_add(struct string_pool *pool, const char *text, string_id *id)
{
	return string_pool_add_bytes(pool, text, text ? strlen(text) : 0, id);
}

bool string_pool_contains(const struct string_pool *pool, const char *text)
{
	XXH128_hash_t key = XXH3_128bits(text, strlen(text));
	return !*text || table_find(&pool->strings, &key);
}

void string_pool_deinit(struct string_pool *pool)
{
	while (pool->blocks) {
		struct string_block *block = pool->blocks;
		pool->blocks = block->next;
		free(block);
	}
	table_deinit(&pool->strings);
	pool->text_bytes = 0;
}
