// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/resolve.h"

#include <inttypes.h>
#include <string.h>

#include "collector/events/catalog.h"
#include "collector/events/resolve_pmu.h"
#include "libbase/text.h"

/*
 * The default event and its fallback are encoded here, so that most recordings never have to
 * initialize libpfm4. So are the kernel's software events that libpfm4 lacks.
 */
struct builtin_event {
	const char *names[4]; /* the one that is shown, the kernel's constant, and any others */
	uint32_t type;
	uint64_t config;
};

enum {
	CPU_CLOCK
};

/* clang-format off */
static const struct builtin_event builtin_events[] = {
	[CPU_CLOCK] = { { "cpu-clock", "PERF_COUNT_SW_CPU_CLOCK" },
	  PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ { "cycles", "PERF_COUNT_HW_CPU_CYCLES", "cpu-cycles", "CPU_CLK_UNHALTED" },
	  PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ { "alignment-faults", "PERF_COUNT_SW_ALIGNMENT_FAULTS" },
	  PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS },
	{ { "emulation-faults", "PERF_COUNT_SW_EMULATION_FAULTS" },
	  PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS },
};
/* clang-format on */

/* An event's name and attr, before they are turned into an encoding for each PMU. */
struct event_builder {
	struct perf_event_attr attr;
	struct buffer text; /* what libpfm4 is given */
	struct buffer name;
	const char *description;
	bool is_raw; /* a bare code, which means the same to every PMU */
};

static void builder_deinit(struct event_builder *builder)
{
	buffer_deinit(&builder->text);
	buffer_deinit(&builder->name);
}

static const struct builtin_event *find_builtin(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(builtin_events); i++) {
		const struct builtin_event *builtin = &builtin_events[i];
		for (size_t n = 0; n < ARRAY_COUNT(builtin->names) && builtin->names[n]; n++) {
			if (strcasecmp(name, builtin->names[n]) == 0)
				return builtin;
		}
	}
	return NULL;
}

static void build_builtin(struct event_builder *builder, const struct builtin_event *builtin)
{
	builder->attr = (struct perf_event_attr){
		.size = sizeof(builder->attr),
		.type = builtin->type,
		.config = builtin->config,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};
	builder->description = catalog_describe_generic(builtin->names[1]);
	buffer_put_text(&builder->name, builtin->names[0]);
}

/*
 * Appends a numeric unit mask by its name if it has one. libpfm4 accepts the number too, but only
 * the name sets the other bits that the mask may need.
 */
static void put_numbered_mask(struct buffer *text, uint64_t code)
{
	pfm_event_info_t info;
	pfm_event_attr_info_t mask;
	bool is_known = catalog_find_event(buffer_text(text), &info);
	for (int index = 0; is_known && catalog_next_attribute(&info, &index, &mask);) {
		if (mask.type == PFM_ATTR_UMASK && !mask.equiv && mask.code == code) {
			buffer_printf(text, ":%s", mask.name);
			return;
		}
	}
	buffer_printf(text, ":0x%" PRIx64, code);
}

static uint32_t mask_code(const pfm_event_info_t *info, const char *name)
{
	pfm_event_attr_info_t mask;
	for (int index = 0; catalog_next_attribute(info, &index, &mask);) {
		if (mask.type == PFM_ATTR_UMASK && strcmp(mask.name, name) == 0)
			return (uint32_t)mask.code;
	}
	uint64_t code;
	return text_to_u64(name, 16, &code) ? (uint32_t)code : 0;
}

/*
 * Whether a KEY=VALUE modifier of libpfm4's fully qualified string belongs in the event's name.
 * Modes, rates, precision and modifiers that are 0 do not.
 */
static bool is_part_of_name(const char *modifier)
{
	static const char *const others[] = { "u=", "k=", "mh=", "period=", "freq=", "precise=" };
	for (size_t i = 0; i < ARRAY_COUNT(others); i++) {
		if (text_starts_with(modifier, others[i]))
			return false;
	}
	return !text_ends_with(modifier, "=0");
}

/* A cache event's alias, such as l1-dcache-loads, implies its unit masks. */
static bool put_cache_name(struct buffer *out, const pfm_event_info_t *info, uint64_t config)
{
	pfm_event_info_t alias;
	struct perf_event_attr attr;
	for (int index = info->idx; catalog_next_event(&index, &alias);) {
		if (alias.equiv && catalog_encode(alias.name, &attr, NULL) == PFM_SUCCESS &&
		    attr.type == PERF_TYPE_HW_CACHE && attr.config == config) {
			catalog_put_name(out, &alias);
			return true;
		}
	}
	return false;
}

/*
 * Derives the canonical name from libpfm4's fully qualified string, which is the same for all
 * aliases.
 */
static struct error *build_name(struct event_builder *builder, struct event *event, char *full)
{
	pfm_event_info_t info = { 0 };
	bool takes_masks = false;
	builder->is_raw = text_starts_with(full, "perf_raw::");
	if (builder->is_raw) {
		buffer_printf(&builder->name, "r%" PRIx64, (uint64_t)builder->attr.config);
	} else if (!catalog_find_event(full, &info)) {
		/* The string is libpfm4's own, so only an allocation can have failed. */
		return error_no_memory();
	} else if (builder->attr.type != PERF_TYPE_HW_CACHE ||
		   !put_cache_name(&builder->name, &info, builder->attr.config)) {
		catalog_put_name(&builder->name, &info);
		takes_masks = true;
	}
	builder->description = builder->is_raw ? "raw event code" : catalog_description(&info);

	AUTO_BUFFER struct buffer masks = { 0 };
	for (char *rest = strchr(strstr(full, "::") + 2, ':'); rest;) {
		const char *field = strsep(&rest, ":");
		bool is_mask = *field && takes_masks && !strchr(field, '=');
		if (is_mask) {
			buffer_printf(&masks, "%s%s", masks.bytes.count ? ":" : "", field);
			event->unit_mask |= mask_code(&info, field);
		}
		if (is_mask || (strchr(field, '=') && is_part_of_name(field)))
			buffer_printf(&builder->name, ":%s", field);
	}
	if (masks.bytes.count) {
		event->unit_mask_name = strdup(buffer_text(&masks));
		TRY_ALLOC(event->unit_mask_name);
	}
	return buffer_check(&masks);
}

static struct error *build_from_catalog(struct event_builder *builder, struct event *event,
					const struct event_spec *spec)
{
	TRY(catalog_start());
	if (spec->unit_mask)
		put_numbered_mask(&builder->text, spec->unit_mask);
	const char *text = buffer_text(&builder->text);
	TRY(buffer_check(&builder->text));

	AUTO_FREE char *full = NULL;
	int status = catalog_encode(text, &builder->attr, &full);
	return status == PFM_SUCCESS ? build_name(builder, event, full)
				     : catalog_explain(text, status);
}

static struct error *is_in_catalog(const char *name, bool *is_known)
{
	pfm_event_info_t info;
	TRY(catalog_start());
	*is_known = catalog_find_event(name, &info);
	return NULL;
}

static struct error *build_tracepoint(struct event_builder *builder, struct event *event,
				      struct event_spec *spec)
{
	/* libpfm4 knows the tracepoints in debugfs too, and has further modifiers for them. */
	bool uses_libpfm = false;
	if (spec->attributes.bytes.count)
		TRY(is_in_catalog(spec->tracepoint->name, &uses_libpfm));
	if (uses_libpfm)
		return build_from_catalog(builder, event, spec);

	builder->attr = (struct perf_event_attr){
		.size = sizeof(builder->attr),
		.type = PERF_TYPE_TRACEPOINT,
		.config = spec->tracepoint->id,
	};
	builder->description = TRACEPOINT_DESCRIPTION;
	buffer_put_text(&builder->name, spec->tracepoint->name);
	return event_spec_refuse_attributes(spec);
}

/* The core types of a hybrid CPU may use different codes for the same event name. */
static bool encode_for_type(const char *text, uint32_t type, struct perf_event_attr *attr)
{
	for (pfm_pmu_info_t pmu = { 0 }; catalog_next_core_pmu(&pmu);) {
		AUTO_BUFFER struct buffer qualified = { 0 };
		buffer_printf(&qualified, "%s::%s", pmu.name, text);
		if (catalog_encode(buffer_text(&qualified), attr, NULL) == PFM_SUCCESS &&
		    attr->type == type)
			return true;
	}
	return false;
}

static struct error *add_for_core_types(struct event *event, struct event_builder *builder,
					const char *sys)
{
	CLEANUP(pmus_deinit) pmu_vector pmus = { 0 };
	TRY(pmus_find_core_types(sys, &pmus));

	FOR_EACH(pmu, &pmus) {
		struct perf_event_attr attr = builder->attr;
		if (event_attr_is_generic(&attr))
			event_attr_set_core_type(&attr, pmu->type);
		else if (builder->is_raw)
			attr.type = pmu->type;
		else if (attr.type != pmu->type &&
			 !encode_for_type(buffer_text(&builder->text), pmu->type, &attr))
			continue;

		AUTO_VECTOR cpu_vector cpus = { 0 };
		TRY(pmu_cpus(pmu, sys, &cpus));
		if (cpus.count)
			TRY(event_add_encoding(event, &attr, &cpus));
	}
	return NULL;
}

/* libpfm4 encodes uncore and energy events too, but only sysfs says on which CPUs they open. */
static struct error *add_if_cpu_wide(struct event *event, struct perf_event_attr attr,
				     const char *sys)
{
	CLEANUP(pmus_deinit) pmu_vector pmus = { 0 };
	AUTO_VECTOR cpu_vector cpus = { 0 };
	TRY(pmus_find(sys, NULL, &pmus));
	FOR_EACH(pmu, &pmus) {
		if (pmu->type == attr.type && pmu->is_cpu_wide)
			TRY(pmu_cpus(pmu, sys, &cpus));
	}
	event->is_cpu_wide = cpus.count;
	attr.exclude_hv = attr.exclude_guest = 0;
	return event->is_cpu_wide ? event_add_encoding(event, &attr, &cpus) : NULL;
}

static struct error *add_encodings(struct event *event, struct event_builder *builder,
				   const char *sys)
{
	uint32_t type = builder->attr.type;
	if (type >= PERF_TYPE_MAX)
		TRY(add_if_cpu_wide(event, builder->attr, sys));
	if (!event->is_cpu_wide && type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT)
		TRY(add_for_core_types(event, builder, sys));
	if (event->encodings.count)
		return NULL;

	AUTO_VECTOR cpu_vector online = { 0 };
	TRY(cpus_online(sys, &online));
	return event_add_encoding(event, &builder->attr, &online);
}

static struct error *resolve_name(struct event *event, struct event_spec *spec, const char *sys)
{
	if (spec->terms.bytes.count)
		return error_hint(error_usage("it has no term '%s'", buffer_text(&spec->terms)),
				  "the terms are period=EVENTS, freq=HZ and name=NAME");

	CLEANUP(builder_deinit) struct event_builder builder = { 0 };
	buffer_put_text(&builder.text, buffer_text(&spec->name));
	buffer_put(&builder.text, spec->attributes.bytes.items, spec->attributes.bytes.count);
	const struct builtin_event *builtin = find_builtin(buffer_text(&builder.text));
	if (spec->tracepoint)
		TRY(build_tracepoint(&builder, event, spec));
	else if (builtin && !spec->unit_mask)
		build_builtin(&builder, builtin);
	else
		TRY(build_from_catalog(&builder, event, spec));
	TRY(buffer_check(&builder.name));

	TRY(add_encodings(event, &builder, sys));
	FOR_EACH(encoding, &event->encodings)
		event_spec_apply(spec, &encoding->attr);
	event->kernel_required |= builder.attr.exclude_user;
	return event_set_labels(event, buffer_text(&builder.name), builder.description);
}

/* A name is looked up as a PMU if slashes follow it, then as an event, and last as an alias. */
static struct error *resolve(struct event *event, struct event_spec *spec, const char *sys)
{
	const char *name = buffer_text(&spec->name);
	CLEANUP(pmus_deinit) pmu_vector pmus = { 0 };
	if (spec->has_slashes)
		TRY(pmus_find(sys, name, &pmus));
	if (pmus.count)
		return event_resolve_terms(event, spec, &pmus, sys);

	bool is_event = spec->tracepoint || find_builtin(name);
	if (!is_event)
		TRY(is_in_catalog(name, &is_event));
	if (!is_event)
		TRY(pmus_find_by_alias(sys, name, &pmus));
	if (pmus.count)
		return event_resolve_alias(event, spec, &pmus, sys);
	return is_event || !spec->has_slashes ? resolve_name(event, spec, sys)
					      : pmus_explain_unknown(sys, name);
}

struct error *event_resolve(struct event *event, struct event_spec *spec, const char *sys)
{
	event->wants_max_precision = spec->wants_max_precision;
	event->kernel_required = spec->requires_kernel;
	return error_context(resolve(event, spec, sys), "event '%s'", spec->typed);
}

static int compare_cpus(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

struct error *event_convert_to_cpu_clock(struct event *event)
{
	struct event_encoding *first = &event->encodings.items[0];
	for (; event->encodings.count > 1; event->encodings.count--) {
		struct event_encoding *last = first + event->encodings.count - 1;
		FOR_EACH(cpu, &last->cpus)
			TRY(vector_push(&first->cpus, *cpu));
		vector_deinit(&last->cpus);
	}
	vector_sort(&first->cpus, compare_cpus);

	const struct builtin_event *clock = &builtin_events[CPU_CLOCK];
	first->attr.type = clock->type;
	first->attr.config = clock->config;
	first->attr.precise_ip = 0;
	event->wants_max_precision = false;
	return event_set_labels(event, clock->names[0], catalog_describe_generic(clock->names[1]));
}
