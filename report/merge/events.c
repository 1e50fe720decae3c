// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/merge/events.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "libbase/text.h"

static bool depends_on_model(uint32_t type)
{
	return type == PERF_TYPE_RAW || type >= PERF_TYPE_MAX;
}

/* A run that records no CPU model is assumed to match only runs from the same host. */
static const char *model_of(const struct profile *profile, const struct profile_run *run)
{
	string_id known = run->cpu_model ? run->cpu_model : run->host;
	return known ? profile_text(profile, known) : "unknown";
}

/* Returns the CPU model of all the runs, or NULL if they differ. */
static const char *sole_model(const struct profile *profile)
{
	const char *first = model_of(profile, &profile->runs.items[profile->runs.count > 1]);
	FOR_EACH_DEFINED(run, &profile->runs) {
		if (strcmp(model_of(profile, run), first) != 0)
			return NULL;
	}
	return first;
}

static const char *mode_suffix(uint32_t flags)
{
	if (flags == EVENT_USER)
		return ":u";
	return flags == EVENT_KERNEL ? ":k" : "";
}

static void put_encoding(struct buffer *out, const struct profile_event_key *key)
{
	buffer_printf(out, "/%" PRIu32 ":0x%" PRIx64, key->type, key->config);
}

static void drop_suffix(struct buffer *name, const char *suffix)
{
	if (text_ends_with(buffer_text(name), suffix))
		name->bytes.count -= strlen(suffix);
}

static struct error *intern_text(struct profile *sum, struct buffer *text, string_id *id)
{
	const char *kept = buffer_text(text);
	TRY(buffer_check(text));
	return string_pool_add(&sum->strings, kept, id);
}

struct error *merged_events_add(struct merged_events *merged, struct profile *sum,
				const struct profile *input, const struct profile_event *event,
				event_id *id)
{
	struct merged_event new = { { event->key, event->flags, 0 }, *event };
	const char *whole = profile_text(sum, event->key.name);
	size_t length = strlen(whole);

	if (depends_on_model(event->key.type)) {
		length = strcspn(whole, "@");
		const char *model = whole[length] ? &whole[length + 1] : sole_model(input);
		TRY(string_pool_add(&sum->strings, model ? model : "several", &new.identity.model));
	}
	AUTO_BUFFER struct buffer name = { 0 };
	AUTO_BUFFER struct buffer encoding = { 0 };
	buffer_put(&name, whole, length);
	TRY(intern_text(sum, &name, &new.event.key.name));

	/* Wall-clock time is the same with or without kernel frames. */
	if (event->flags & EVENT_WALL)
		new.identity.flags &= ~(uint32_t)EVENT_KERNEL;

	/* Tracepoint ids change from one boot to the next. */
	if (event->key.type == PERF_TYPE_TRACEPOINT)
		new.identity.key.config = 0;
	put_encoding(&encoding, &new.identity.key);
	drop_suffix(&name, buffer_text(&encoding));
	drop_suffix(&name, mode_suffix(event->flags));
	TRY(buffer_check(&encoding));
	TRY(intern_text(sum, &name, &new.identity.key.name));

	uint32_t known = merged->events.count;
	struct merged_event *found = table_intern(&merged->events, &new.identity);
	TRY_ALLOC(found);
	if (merged->events.count > known)
		*found = new;
	found->event.flags &= event->flags;
	*id = table_index(&merged->events, found) + 1;
	return NULL;
}

static void put_name(struct buffer *out, const struct merged_events *merged,
		     const struct profile *sum, const struct merged_event *event)
{
	const struct event_identity *own = &event->identity;
	bool modes_differ = false;
	bool encodings_differ = false;

	FOR_EACH(other, &merged->events) {
		const struct event_identity *its = &other->identity;
		if (its->key.name != own->key.name || its->model != own->model)
			continue;
		modes_differ |= its->flags != own->flags;
		encodings_differ |=
			its->key.type != own->key.type || its->key.config != own->key.config;
	}
	if (modes_differ || encodings_differ)
		buffer_printf(out, "%s%s", profile_text(sum, own->key.name),
			      mode_suffix(own->flags));
	else
		buffer_put_text(out, profile_text(sum, event->event.key.name));
	if (encodings_differ)
		put_encoding(out, &own->key);

	const char *model = sole_model(sum);
	if (own->model && (!model || strcmp(model, profile_text(sum, own->model)) != 0))
		buffer_printf(out, "@%s", profile_text(sum, own->model));
}

struct error *merged_events_define(const struct merged_events *merged, struct profile *sum)
{
	FOR_EACH(found, &merged->events) {
		AUTO_BUFFER struct buffer name = { 0 };
		put_name(&name, merged, sum, found);

		/*
		 * Names can still clash if a mode has no suffix, as after an import. Add '+' until
		 * the name is unique.
		 */
		struct profile_event event = found->event;
		for (event_id id = 0; id != table_index(&merged->events, found) + 1;) {
			TRY(intern_text(sum, &name, &event.key.name));
			TRY(profile_define_event(sum, &event, &id));
			buffer_put_u8(&name, '+');
		}
	}
	return NULL;
}
