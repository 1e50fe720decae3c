// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/profile.h"

#include "libbase/buffer.h"

#define EACH_DEFINITION_TABLE(X) \
	X(runs)                  \
	X(notes)                 \
	X(events) X(images) X(segments) X(symbols) X(sources) X(frames) X(nodes) X(tasks) X(links)

struct error *profile_init(struct profile *profile)
{
	*profile = (struct profile){ 0 };
	bool has_memory = true;
#define ADD_NONE(name) \
	has_memory &= table_append(&profile->name, &(__typeof__(*profile->name.items)){ 0 });
	EACH_DEFINITION_TABLE(ADD_NONE)
#undef ADD_NONE
	return has_memory ? NULL : error_no_memory();
}

void profile_deinit(struct profile *profile)
{
	string_pool_deinit(&profile->strings);
#define DEINIT(name) table_deinit(&profile->name);
	EACH_DEFINITION_TABLE(DEINIT)
#undef DEINIT
	table_deinit(&profile->counts);
	vector_deinit(&profile->trace);
	table_deinit(&profile->event_stats);
}

struct error *profile_define_event(struct profile *profile, const struct profile_event *event,
				   event_id *id)
{
	uint32_t known = profile->events.count;
	struct profile_event *item = table_intern(&profile->events, &event->key);
	TRY_ALLOC(item);
	if (profile->events.count > known)
		*item = *event;
	*id = table_index(&profile->events, item);
	return NULL;
}

struct error *profile_set_cause(struct profile *profile, struct profile_image *image,
				struct cause cause)
{
	AUTO_BUFFER struct buffer sentence = { 0 };
	cause_put_sentence(&sentence, cause);
	TRY(buffer_check(&sentence));
	image->cause = cause.code;
	return string_pool_add_bytes(&profile->strings, sentence.bytes.items, sentence.bytes.count,
				     &image->problem);
}

void profile_image_complete(struct profile_image *image, const struct profile_image *other)
{
	if (!image->symbols_hash)
		image->symbols_hash = other->symbols_hash;
	if (!image->language)
		image->language = other->language;
	if (!image->ada_units)
		image->ada_units = other->ada_units;
	if (!image->problem)
		image->problem = other->problem;
	if (image->problem == other->problem && image->cause <= CAUSE_OTHER)
		image->cause = MAX(image->cause, other->cause);
}

struct error *profile_set_folded(struct profile *profile, struct profile_symbol *symbol,
				 const char *const *names, size_t count, uint32_t total)
{
	AUTO_BUFFER struct buffer list = { 0 };
	for (size_t i = 0; i < count; i++)
		buffer_put(&list, names[i], strlen(names[i]) + 1);
	TRY(buffer_check(&list));
	symbol->folded_total = total;
	return string_pool_add_bytes(&profile->strings, list.bytes.items, list.bytes.count,
				     &symbol->folded_names);
}

size_t profile_get_folded(const struct profile *profile, const struct profile_symbol *symbol,
			  const char **names, size_t max)
{
	const char *list = profile_text(profile, symbol->folded_names);
	size_t length = string_pool_length(&profile->strings, symbol->folded_names);
	size_t count = 0;
	for (size_t at = 0; at < length && count < MIN(max, symbol->folded_total);
	     at += strlen(list + at) + 1)
		names[count++] = list + at;
	return count;
}

struct error *profile_add_note(struct profile *profile, const char *text)
{
	struct profile_note note;
	TRY(string_pool_add(&profile->strings, text, &note.text));
	TRY_ALLOC(table_intern(&profile->notes, &note));
	return NULL;
}

struct error *profile_add_count(struct profile *profile, const struct sample_key *site,
				struct weight weight)
{
	struct profile_count *count = table_intern(&profile->counts, site);
	TRY_ALLOC(count);
	weight_add(&count->weight, weight);
	return NULL;
}

struct error *profile_add_stat(struct profile *profile, event_id event, enum stat_kind stat,
			       uint64_t amount)
{
	if (event && amount) {
		const struct event_stat_key key = { event, stat };
		struct event_stat *part = table_intern(&profile->event_stats, &key);
		TRY_ALLOC(part);
		part->amount += amount;
	}
	profile->stats[stat] += amount;
	return NULL;
}

uint64_t profile_event_stat(const struct profile *profile, event_id event, enum stat_kind stat)
{
	if (event) {
		const struct event_stat_key key = { event, stat };
		const struct event_stat *part = table_find(&profile->event_stats, &key);
		return part ? part->amount : 0;
	}

	uint64_t rest = profile->stats[stat];
	FOR_EACH(part, &profile->event_stats)
		rest -= part->key.stat == stat ? part->amount : 0;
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
#define ADD_BYTES(name) bytes += table_bytes(&profile->name);
	EACH_DEFINITION_TABLE(ADD_BYTES)
#undef ADD_BYTES
	return bytes;
}
