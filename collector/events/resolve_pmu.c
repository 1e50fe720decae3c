// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/resolve_pmu.h"

#include <string.h>

#include "collector/events/catalog.h"

/* perf takes a generic event's name for a term, as in cpu_core/cycles/, though sysfs lacks it. */
static struct error *encode_generic(const struct pmu *pmu, const char *name, const char *sys,
				    struct pmu_event *encoded, bool *is_generic)
{
	*encoded = (struct pmu_event){ 0 };
	TRY(catalog_start());
	*is_generic = !strpbrk(name, ",=:.") &&
		      catalog_encode(name, &encoded->attr, NULL) == PFM_SUCCESS &&
		      event_attr_is_generic(&encoded->attr);

	CLEANUP(pmus_deinit) pmu_vector core_types = { 0 };
	TRY(pmus_find_core_types(sys, &core_types));
	if (core_types.count)
		event_attr_set_core_type(&encoded->attr, pmu->type);
	return NULL;
}

static struct error *encode(const struct pmu *pmu, const char *terms, const char *sys,
			    struct pmu_event *encoded)
{
	struct error *err = pmu_encode(pmu, terms, encoded);
	if (!err || err->kind != ERROR_USAGE || !pmu->is_core)
		return err;

	bool is_generic = false;
	struct error *generic_err = encode_generic(pmu, terms, sys, encoded, &is_generic);
	if (generic_err || is_generic)
		error_destroy(TAKE(err));
	return error_first(generic_err, err);
}

static struct error *add_encoding(struct event *event, const struct event_spec *spec,
				  const struct pmu *pmu, const char *terms, const char *sys)
{
	struct pmu_event encoded;
	AUTO_VECTOR cpu_vector cpus = { 0 };
	TRY(encode(pmu, terms, sys, &encoded));
	TRY(pmu_cpus(pmu, sys, &cpus));
	if (!cpus.count)
		return error_new("all CPUs of %s are offline", pmu->name);

	event_spec_apply(spec, &encoded.attr);
	event->config3 = encoded.config3;
	event->is_cpu_wide = pmu->is_cpu_wide;
	if (!event->unit && (encoded.scale > 0 || *encoded.unit)) {
		event->scale = encoded.scale > 0 ? encoded.scale : 1;
		event->unit = strdup(encoded.unit);
		TRY_ALLOC(event->unit);
	}
	return event_add_encoding(event, &encoded.attr, &cpus);
}

/* Of several PMUs, such as the core types of a hybrid CPU, one with the event is enough. */
static struct error *add_encodings(struct event *event, struct event_spec *spec,
				   const pmu_vector *pmus, const char *terms, const char *sys)
{
	TRY(event_spec_refuse_attributes(spec));
	FOR_EACH(pmu, pmus) {
		if (!pmus_are_alike(pmus->items, pmu))
			return error_hint(
				error_usage("it could mean %s or %s, whose counts cannot be added",
					    pmus->items->name, pmu->name),
				"name one of them, as in %s/%s/", pmu->name, terms);
	}

	struct error *first = NULL;
	FOR_EACH(pmu, pmus) {
		struct error *err = add_encoding(event, spec, pmu, terms, sys);
		if (err && err->kind == ERROR_NO_MEMORY)
			return error_first(err, first);
		first = error_first(first, err);
	}
	return event->encodings.count ? error_ignore_unless_oom(first) : first;
}

struct error *event_resolve_terms(struct event *event, struct event_spec *spec,
				  const pmu_vector *pmus, const char *sys)
{
	const char *terms = buffer_text(&spec->terms);
	TRY(buffer_check(&spec->terms));
	TRY(add_encodings(event, spec, pmus, terms, sys));

	AUTO_BUFFER struct buffer full = { 0 };
	buffer_printf(&full, "%s/%s/", buffer_text(&spec->name), terms);
	TRY(buffer_check(&full));
	return event_set_labels(event, buffer_text(&full), buffer_text(&full));
}

struct error *event_resolve_alias(struct event *event, struct event_spec *spec,
				  const pmu_vector *pmus, const char *sys)
{
	AUTO_BUFFER struct buffer terms = { 0 };
	AUTO_BUFFER struct buffer name = { 0 };
	buffer_put_text(&terms, buffer_text(&spec->name));
	buffer_put_text(&name, buffer_text(&spec->name));
	if (spec->terms.bytes.count) {
		buffer_printf(&terms, ",%s", buffer_text(&spec->terms));
		buffer_printf(&name, "/%s/", buffer_text(&spec->terms));
	}
	TRY_ALLOC(!terms.failed && !name.failed);
	TRY(add_encodings(event, spec, pmus, buffer_text(&terms), sys));
	return event_set_labels(event, buffer_text(&name), "described by the kernel");
}
