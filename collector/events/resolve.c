// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/resolve.h"

#include <inttypes.h>
#include <string.h>

#include "collector/events/catalog.h"
#include "collector/events/pmu.h"
#include "libbase/text.h"

/* On a hybrid CPU, the upper half of a generic event's config says which PMU is meant. */
#define PMU_TYPE_SHIFT 32

/*
 * The default event and its fallback are encoded here, so that most recordings never have to
 * initialize libpfm4.
 */
struct common_event {
	const char *names[4]; /* the one that is shown, the kernel's constant, and any others */
	uint32_t type;
	uint64_t config;
};

static const struct common_event cycles = {
	.names = { "cycles", "PERF_COUNT_HW_CPU_CYCLES", "cpu-cycles", "CPU_CLK_UNHALTED" },
	.type = PERF_TYPE_HARDWARE,
	.config = PERF_COUNT_HW_CPU_CYCLES,
};

static const struct common_event cpu_clock = {
	.names = { "cpu-clock", "PERF_COUNT_SW_CPU_CLOCK" },
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_CPU_CLOCK,
};

/* An event's name and attr, before they are turned into an encoding for each PMU. */
struct event_builder {
	struct perf_event_attr attr;
	struct buffer name;
	const char *description;
	bool is_raw; /* a bare code, which means the same to every PMU */
};

static void builder_deinit(struct event_builder *builder)
{
	buffer_deinit(&builder->name);
}

static bool build_common(struct event_builder *builder, const struct common_event *common,
			 const char *text)
{
	for (size_t i = 0; i < ARRAY_COUNT(common->names) && common->names[i]; i++) {
		if (strcasecmp(text, common->names[i]) != 0)
			continue;
		builder->attr = (struct perf_event_attr){
			.size = sizeof(builder->attr),
			.type = common->type,
			.config = common->config,
			.exclude_hv = 1,
			.exclude_guest = 1,
		};
		builder->description = catalog_describe_generic(common->names[1]);
		buffer_put_text(&builder->name, common->names[0]);
		return true;
	}
	return false;
}

/*
 * Appends a numeric unit mask by its name if it has one. libpfm4 accepts the number too, but only
 * the name sets the other bits that the mask may need.
 */
static void put_numbered_mask(struct event_spec *spec)
{
	pfm_event_info_t info;
	pfm_event_attr_info_t mask;
	bool is_known = catalog_find_event(buffer_text(&spec->event), &info);
	for (int index = 0; is_known && catalog_next_attribute(&info, &index, &mask);) {
		if (mask.type == PFM_ATTR_UMASK && !mask.equiv && mask.code == spec->unit_mask) {
			buffer_printf(&spec->event, ":%s", mask.name);
			return;
		}
	}
	buffer_printf(&spec->event, ":0x%" PRIx64, spec->unit_mask);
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
		return error_no_memory(); /* the string is libpfm4's own, so only strndup() can fail
					   */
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
					struct event_spec *spec)
{
	TRY(catalog_start());
	if (spec->unit_mask)
		put_numbered_mask(spec);
	const char *text = buffer_text(&spec->event);
	TRY(buffer_check(&spec->event));

	AUTO_FREE char *full = NULL;
	int status = catalog_encode(text, &builder->attr, &full);
	return status == PFM_SUCCESS ? build_name(builder, event, full)
				     : catalog_explain(text, status);
}

static void apply_settings(struct perf_event_attr *attr, const struct event_spec *spec)
{
	attr->exclude_user |= spec->excludes_user;
	attr->exclude_kernel |= spec->excludes_kernel;
	if (spec->precision && !spec->wants_max_precision)
		attr->precise_ip = spec->precision & 3U;
	if (spec->period || spec->frequency) {
		attr->freq = spec->frequency != 0;
		attr->sample_period = attr->freq ? spec->frequency : spec->period;
	}
}

static struct error *set_labels(struct event *event, const char *name, const char *description,
				const struct perf_event_attr *attr)
{
	AUTO_BUFFER struct buffer full = { 0 };
	const char *mode = attr->exclude_kernel && !event->kernel_refused ? ":u" : "";
	buffer_printf(&full, "%s%s", name, attr->exclude_user ? ":k" : mode);

	free(event->name);
	free(event->description);
	event->name = strdup(buffer_text(&full));
	event->description = strdup(description);
	TRY_ALLOC(event->name && event->description);
	return buffer_check(&full);
}

static struct error *add_encoding(struct event *event, const struct perf_event_attr *attr,
				  const cpu_vector *cpus)
{
	TRY(vector_push(&event->encodings, (struct event_encoding){ .attr = *attr }));
	struct event_encoding *encoding = &event->encodings.items[event->encodings.count - 1];
	FOR_EACH(cpu, cpus)
		TRY(vector_push(&encoding->cpus, *cpu));
	return NULL;
}

/* The core types of a hybrid CPU may use different codes for the same event name. */
static bool encode_for_type(struct event_spec *spec, uint32_t type, struct perf_event_attr *attr)
{
	for (pfm_pmu_info_t pmu = { 0 }; catalog_next_pmu(&pmu);) {
		if (!pmu.is_present || pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		AUTO_BUFFER struct buffer text = { 0 };
		buffer_printf(&text, "%s::%s", pmu.name, buffer_text(&spec->event));
		if (catalog_encode(buffer_text(&text), attr, NULL) == PFM_SUCCESS &&
		    attr->type == type) {
			apply_settings(attr, spec);
			return true;
		}
	}
	return false;
}

static struct error *add_encodings(struct event *event, const struct event_builder *builder,
				   struct event_spec *spec, const char *sys)
{
	AUTO_VECTOR cpu_vector online = { 0 };
	CLEANUP(core_pmus_deinit) core_pmu_vector pmus = { 0 };
	TRY(cpus_online(sys, &online));
	if (builder->attr.type != PERF_TYPE_SOFTWARE && builder->attr.type != PERF_TYPE_TRACEPOINT)
		TRY(cpus_hybrid_pmus(sys, &online, &pmus));

	FOR_EACH(pmu, &pmus) {
		struct perf_event_attr attr = builder->attr;
		if (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE)
			attr.config |= (uint64_t)pmu->type << PMU_TYPE_SHIFT;
		else if (builder->is_raw)
			attr.type = pmu->type;
		else if (attr.type != pmu->type && !encode_for_type(spec, pmu->type, &attr))
			continue;
		TRY(add_encoding(event, &attr, &pmu->cpus));
	}
	return event->encodings.count ? NULL : add_encoding(event, &builder->attr, &online);
}

static struct error *add_pmu_encoding(struct event *event, struct event_spec *spec,
				      const struct pmu *pmu, const char *sys)
{
	struct pmu_event encoded;
	AUTO_VECTOR cpu_vector cpus = { 0 };
	TRY(pmu_encode(pmu, buffer_text(&spec->terms), &encoded));
	TRY(pmu_cpus(pmu, sys, &cpus));
	if (!cpus.count)
		return error_new("all CPUs of %s are offline", pmu->name);

	apply_settings(&encoded.attr, spec);
	event->is_cpu_wide = pmu->is_cpu_wide;
	if (!event->unit && (encoded.scale > 0 || *encoded.unit)) {
		event->scale = encoded.scale > 0 ? encoded.scale : 1;
		event->unit = strdup(encoded.unit);
		TRY_ALLOC(event->unit);
	}
	return add_encoding(event, &encoded.attr, &cpus);
}

/* Of several PMUs, such as the core types of a hybrid CPU, one with the event is enough. */
static struct error *add_pmu_encodings(struct event *event, struct event_spec *spec,
				       const char *sys)
{
	CLEANUP(pmus_deinit) pmu_vector pmus = { 0 };
	TRY(pmus_find(sys, buffer_text(&spec->pmu), &pmus));
	if (!pmus.count)
		return pmus_explain_unknown(sys, buffer_text(&spec->pmu));

	struct error *first = NULL;
	FOR_EACH(pmu, &pmus) {
		struct error *err = add_pmu_encoding(event, spec, pmu, sys);
		if (err && err->kind == ERROR_NO_MEMORY)
			return error_first(err, first);
		first = error_first(first, err);
	}
	return event->encodings.count ? error_ignore_unless_oom(first) : first;
}

static struct error *resolve_by_sysfs(struct event *event, struct event_spec *spec, const char *sys)
{
	TRY(error_context(add_pmu_encodings(event, spec, sys), "event '%s'", spec->typed));

	AUTO_BUFFER struct buffer full = { 0 };
	buffer_printf(&full, "%s/%s/", buffer_text(&spec->pmu), buffer_text(&spec->terms));
	TRY(buffer_check(&full));
	event->kernel_required = spec->requires_kernel;
	return set_labels(event, buffer_text(spec->label.bytes.count ? &spec->label : &full),
			  buffer_text(&full), &event->encodings.items->attr);
}

static void build_tracepoint(struct event_builder *builder, const struct tracepoint *tracepoint)
{
	builder->attr = (struct perf_event_attr){
		.size = sizeof(builder->attr),
		.type = PERF_TYPE_TRACEPOINT,
		.config = tracepoint->id,
	};
	builder->description = TRACEPOINT_DESCRIPTION;
	buffer_put_text(&builder->name, tracepoint->name);
}

struct error *event_resolve(struct event *event, struct event_spec *spec, const char *sys)
{
	event->wants_max_precision = spec->wants_max_precision;
	if (spec->pmu.bytes.count)
		return resolve_by_sysfs(event, spec, sys);

	CLEANUP(builder_deinit) struct event_builder builder = { 0 };
	const char *text = buffer_text(&spec->event);
	if (spec->tracepoint)
		build_tracepoint(&builder, spec->tracepoint);
	else if (spec->unit_mask || !(build_common(&builder, &cycles, text) ||
				      build_common(&builder, &cpu_clock, text)))
		TRY(error_context(build_from_catalog(&builder, event, spec), "event '%s'",
				  spec->typed));

	apply_settings(&builder.attr, spec);
	event->kernel_required = spec->requires_kernel || builder.attr.exclude_user;
	TRY(set_labels(event, buffer_text(&builder.name), builder.description, &builder.attr));
	TRY(buffer_check(&builder.name));
	return add_encodings(event, &builder, spec, sys);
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

	first->attr.type = cpu_clock.type;
	first->attr.config = cpu_clock.config;
	first->attr.precise_ip = 0;
	event->wants_max_precision = false;
	return set_labels(event, cpu_clock.names[0], catalog_describe_generic(cpu_clock.names[1]),
			  &first->attr);
}
