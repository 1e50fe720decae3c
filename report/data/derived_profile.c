// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/derived_profile.h"

#include "libsession/schema.h"

static const struct {
	enum profile_part part;
	enum block_kind kind;
} definitions[] = {
	{ PART_NOTES, BLOCK_NOTES },   { PART_EVENTS, BLOCK_EVENTS },
	{ PART_IMAGES, BLOCK_IMAGES }, { PART_SYMBOLS, BLOCK_SYMBOLS },
	{ PART_FRAMES, BLOCK_FRAMES }, { PART_NODES, BLOCK_NODES },
};

struct derived_profile derived_profile_borrow(const struct profile *original)
{
	return (struct derived_profile){ .profile = *original, .is_borrowed = true };
}

struct derived_profile derived_profile_take(struct profile *original)
{
	struct derived_profile derived = { .profile = *original };
	*original = (struct profile){ 0 };
	return derived;
}

void derived_profile_deinit(struct derived_profile *derived)
{
	struct profile *profile = &derived->profile;
	if (!derived->is_borrowed) {
		profile_deinit(profile);
		return;
	}

	for (size_t i = 0; i < ARRAY_COUNT(definitions); i++) {
		if (derived->copied_parts & definitions[i].part)
			table_deinit(schema_table(profile, definitions[i].kind));
	}
	if (derived->copied_parts & PART_STRINGS)
		string_pool_deinit(&profile->strings);
	if (derived->copied_parts & PART_COUNTS)
		table_deinit(&profile->counts);
	if (derived->copied_parts & PART_TRACE)
		vector_deinit(&profile->trace);
}

/* If the part is wanted and still shared, marks it as copied. The caller must then replace it. */
static bool start_copy(struct derived_profile *derived, unsigned wanted, enum profile_part part)
{
	if (!derived->is_borrowed || !(wanted & part) || derived->copied_parts & part)
		return false;
	derived->copied_parts |= part;
	return true;
}

static struct error *copy_table(struct table *table, struct table_shape shape)
{
	const struct table original = *table;

	*table = (struct table){ 0 };
	for (uint32_t i = 0; i < original.count; i++)
		TRY_ALLOC(table_append_raw(table, shape, table_item(&original, shape, i)));
	return NULL;
}

static struct error *copy_strings(struct string_pool *pool)
{
	const struct string_pool original = *pool;
	string_id id;

	*pool = (struct string_pool){ 0 };
	FOR_EACH(string, &original.strings)
		TRY(string_pool_add_bytes(pool, string->text, string->length, &id));
	return NULL;
}

static struct error *copy_trace(struct profile *profile)
{
	const __auto_type original = profile->trace;

	memset(&profile->trace, 0, sizeof(profile->trace));
	FOR_EACH(sample, &original)
		TRY(vector_push(&profile->trace, *sample));
	return NULL;
}

struct error *derived_profile_unshare(struct derived_profile *derived, unsigned parts)
{
	struct profile *profile = &derived->profile;

	for (size_t i = 0; i < ARRAY_COUNT(definitions); i++) {
		enum block_kind kind = definitions[i].kind;
		if (start_copy(derived, parts, definitions[i].part))
			TRY(copy_table(schema_table(profile, kind), schema_of(kind)->shape));
	}
	if (start_copy(derived, parts, PART_STRINGS))
		TRY(copy_strings(&profile->strings));
	if (start_copy(derived, parts, PART_COUNTS))
		TRY(copy_table(&profile->counts.raw, TABLE_SHAPE(&profile->counts)));
	return start_copy(derived, parts, PART_TRACE) ? copy_trace(profile) : NULL;
}
