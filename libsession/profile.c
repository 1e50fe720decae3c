// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/profile.h"

#include "libsession/schema.h"

struct error *profile_init(struct profile *profile)
{
	static const union schema_row none;

	*profile = (struct profile){ 0 };
	for (enum block_kind kind = FIRST_DEFINITION; kind <= LAST_DEFINITION; kind++)
		TRY_ALLOC(table_append_raw(schema_table(profile, kind), schema_of(kind)->shape,
					   &none));
	return NULL;
}

void profile_deinit(struct profile *profile)
{
	string_pool_deinit(&profile->strings);
	for (enum block_kind kind = FIRST_DEFINITION; kind <= LAST_DEFINITION; kind++)
		table_deinit(schema_table(profile, kind));
	table_deinit(&profile->counts);
	vector_deinit(&profile->trace);
	table_deinit(&profile->event_tallies);
}

struct error *profile_define_event(struct profile *profile, const struct profile_event *event,
				   event_id *id)
{
	return schema_define(profile, BLOCK_EVENTS, event, id);
}

struct error *profile_add_note(struct profile *profile, const char *text)
{
	struct profile_note note;
	TRY(string_pool_add(&profile->strings, text, &note.text));
	TRY_ALLOC(table_intern(&profile->notes, &note));
	return NULL;
}

struct error *profile_add_count(struct profile *profile, const struct profile_site *site,
				struct weight weight)
{
	struct profile_count *count = table_intern(&profile->counts, site);
	TRY_ALLOC(count);
	weight_add(&count->weight, weight);
	return NULL;
}

struct error *profile_add_tally(struct profile *profile, event_id event, enum tally tally,
				uint64_t amount)
{
	if (event && amount) {
		const struct event_tally_key key = { event, tally };
		struct event_tally *part = table_intern(&profile->event_tallies, &key);
		TRY_ALLOC(part);
		part->amount += amount;
	}
	profile->tallies[tally] += amount;
	return NULL;
}

uint64_t profile_event_tally(const struct profile *profile, event_id event, enum tally tally)
{
	if (event) {
		const struct event_tally_key key = { event, tally };
		const struct event_tally *part = table_find(&profile->event_tallies, &key);
		return part ? part->amount : 0;
	}

	uint64_t rest = profile->tallies[tally];
	FOR_EACH(part, &profile->event_tallies)
		rest -= part->key.tally == tally ? part->amount : 0;
	return rest;
}

void profile_sum(const struct profile *profile, struct profile_totals *totals)
{
	FOR_EACH(count, &profile->counts)
		profile_sum_count(profile, count, totals);
}

size_t profile_bytes(const struct profile *profile)
{
	size_t bytes = profile->strings.text_bytes + table_bytes(&profile->strings.strings);
	for (enum block_kind kind = FIRST_DEFINITION; kind <= LAST_DEFINITION; kind++)
		bytes += table_bytes_raw(schema_table(profile, kind),
					 schema_of(kind)->shape.item_size);
	return bytes;
}
