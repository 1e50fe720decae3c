// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/sampler.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "collector/events/cpus.h"
#include "collector/events/open.h"
#include "collector/events/open_error.h"
#include "collector/sources/rings/sizing.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libstack/arch/cpus.h"

/* A PERF_RECORD_MMAP2, plus the PERF_RECORD_LOST that the kernel may write before it. */
#define SIDEBAND_MAX_RECORD_BYTES ((size_t)PATH_MAX + 256)

/* The target of an event, in the terms of perf_event_open(). */
struct event_target {
	int pid;
	unsigned long flags;
	bool is_inherited;
	bool is_enabled;
	bool is_enabled_on_exec;
};

static const struct event_target whole_cpu = { .pid = -1, .is_enabled = true };

static void close_rings(struct sampler *sampler)
{
	FOR_EACH(rings, &sampler->rings) {
		ring_deinit(&rings->samples);
		ring_deinit(&rings->sideband);
	}
	sampler->rings.count = 0;
}

static struct error *open_rings(struct sampler *sampler, const cpu_vector *cpus,
				size_t sample_bytes)
{
	size_t sideband_bytes = sizing_sideband_ring(&sampler->options, sample_bytes);

	TRY(vector_reserve(&sampler->rings, cpus->count));
	FOR_EACH(cpu, cpus) {
		struct cpu_rings *rings = &sampler->rings.items[sampler->rings.count];
		*rings = (struct cpu_rings){ 0 };
		TRY(ring_init(&rings->samples, *cpu, sample_bytes,
			      sizing_wake_bytes(sample_bytes)));

		/* Wake on every record, so that a file is opened before its process exits. */
		struct error *err = ring_init(&rings->sideband, *cpu, sideband_bytes, 1);
		if (err) {
			ring_deinit(&rings->samples);
			return err;
		}
		sampler->rings.count++;
	}
	return NULL;
}

static struct error *explain_locked_memory(struct error *err)
{
	struct rlimit limit = { 0 };
	char allowance[32];

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (!file_read_line("/proc/sys/kernel/perf_event_mlock_kb", allowance, sizeof(allowance)))
		strcpy(allowance, "unknown");
	return error_hint(err,
			  "this user's profilers have used up kernel.perf_event_mlock_kb (%s) and "
			  "'ulimit -l' (%llu); end one, or run 'sudo sysctl "
			  "kernel.perf_event_mlock_kb=%lu'",
			  allowance, (unsigned long long)limit.rlim_cur / KIB,
			  MAX(4096, 2 * strtoul(allowance, NULL, 10)));
}

/* Offline CPUs get rings only from the locked memory that the online ones have left. */
static struct error *open_spare_rings(struct sampler *sampler, const cpu_vector *online)
{
	AUTO_VECTOR cpu_vector present = { 0 };
	AUTO_VECTOR cpu_vector offline = { 0 };
	TRY(cpus_present(&present));
	FOR_EACH(cpu, &present) {
		if (!cpus_contain(online, *cpu))
			TRY(vector_push(&offline, *cpu));
	}

	sampler->online_cpus = (uint32_t)online->count;
	struct error *err = open_rings(sampler, &offline, sampler->rings.items->samples.size);
	for (size_t i = online->count; i < sampler->rings.count; i++)
		sampler->rings.items[i].is_spare = true;
	return error_ignore_unless_oom(err);
}

static struct error *open_largest_rings(struct sampler *sampler)
{
	AUTO_VECTOR cpu_vector cpus = { 0 };
	TRY(cpus_online(NULL, &cpus));

	for (size_t size = sizing_sample_ring(&sampler->options, cpus.count);; size /= 2) {
		struct error *err = open_rings(sampler, &cpus, size);
		if (!err)
			return open_spare_rings(sampler, &cpus);
		if (err->errnum != EPERM && err->errnum != ENOMEM)
			return err;
		if (size / 2 < sizing_min_ring(&sampler->options))
			return explain_locked_memory(err);
		error_destroy(err);
		close_rings(sampler);
	}
}

static bool kernel_accepts(const struct perf_event_attr *attr)
{
	return event_probe(attr, -1) == 0;
}

unsigned sampler_probe_features(void)
{
	struct perf_event_attr with_lost_count = ring_dummy_attr();
	struct perf_event_attr with_cgroups = ring_dummy_attr();
	struct perf_event_attr with_ksymbols = ring_dummy_attr();

	with_ksymbols.ksymbol = 1;
	with_cgroups.sample_type = PERF_SAMPLE_CGROUP;
	with_lost_count.read_format = READ_FORMAT_LOST;
	return (kernel_accepts(&with_lost_count) ? FEATURE_LOST_COUNT : 0) |
	       (kernel_accepts(&with_ksymbols) ? FEATURE_KSYMBOLS : 0) |
	       (kernel_accepts(&with_cgroups) ? FEATURE_CGROUPS : 0);
}

/* Records carry the host's CLOCK_MONOTONIC, even if ours is that of a time namespace. */
static uint64_t time_namespace_offset(void)
{
	char line[128];
	if (!file_read_line("/proc/self/timens_offsets", line, sizeof(line)) ||
	    !text_starts_with(line, "monotonic"))
		return 0;

	char *rest;
	uint64_t seconds = (uint64_t)strtoll(line + strlen("monotonic"), &rest, 10);
	return seconds * SECOND + strtoull(rest, NULL, 10);
}

struct error *sampler_init(struct sampler *sampler, struct sampler_options options)
{
	*sampler = (struct sampler){ .options = options, .created = clock_now(CLOCK_MONOTONIC) };
	TRY(open_largest_rings(sampler));
	sampler->options.stack_bytes =
		sizing_stack_dump(&options, sampler->rings.items->samples.size);
	sampler->features = sampler_probe_features();
	sampler->decoder.time_offset = time_namespace_offset();
	sampler->decoder.link_register_mask = cpu_perf_link_register_mask(cpu_native());
	sampler->max_callchain =
		options.stacks != STACKS_NONE || options.program ? perf_max_stack() : 0;
	FOR_EACH(rings, &sampler->rings) {
		rings->samples.max_record_bytes =
			sizing_max_sample(sampler->options.stack_bytes, sampler->max_callchain);
		rings->sideband.max_record_bytes = SIDEBAND_MAX_RECORD_BYTES;
	}
	return NULL;
}

void sampler_deinit(struct sampler *sampler)
{
	FOR_EACH(event, &sampler->open)
		file_close(&event->fd);
	vector_deinit(&sampler->open);
	close_rings(sampler);
	vector_deinit(&sampler->rings);
	decoder_deinit(&sampler->decoder);
}

static struct perf_event_attr with_common_attributes(const struct sampler *sampler,
						     struct perf_event_attr attr)
{
	attr.sample_type |= RECORD_TRAILER_FIELDS;
	attr.sample_id_all = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			   (sampler->features & FEATURE_LOST_COUNT ? READ_FORMAT_LOST : 0);
	return attr;
}

/*
 * attr.build_id is left off on purpose. Before the fix "perf/core: Replace
 * perf_event_header__init_id with full header init", Linux leaks the flag into the records of other
 * events, and a perf that runs at the same time then fails.
 */
static struct perf_event_attr sideband_attr(const struct sampler *sampler)
{
	struct perf_event_attr attr = ring_dummy_attr();
	attr.mmap = 1;
	attr.mmap2 = 1;
	attr.mmap_data = sampler->options.reports_data_maps;
	attr.comm = 1;
	attr.comm_exec = 1;
	attr.task = 1;
	attr.cgroup = (sampler->features & FEATURE_CGROUPS) != 0;
	return with_common_attributes(sampler, attr);
}

/*
 * The same kernels add the size of one event's sample_id trailer to the next event's
 * PERF_RECORD_KSYMBOL, which perf then cannot parse. So ours has no trailer, and repair.c adds one.
 */
static struct perf_event_attr ksymbol_attr(const struct sampler *sampler)
{
	struct perf_event_attr attr = with_common_attributes(sampler, ring_dummy_attr());
	attr.ksymbol = 1;
	attr.sample_id_all = 0;
	return attr;
}

static void request_stacks(const struct sampler *sampler, struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	if (!cpu_native())
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = cpu_perf_mask(cpu_native());
	attr->sample_stack_user = (uint32_t)sampler->options.stack_bytes;

	/* The kernel's own leaf functions have their callers only in its link register. */
	attr->sample_regs_intr = attr->exclude_kernel ? 0 : sampler->decoder.link_register_mask;
	if (attr->sample_regs_intr)
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
}

static struct perf_event_attr sampling_attr(const struct sampler *sampler,
					    const struct event_encoding *encoding)
{
	struct perf_event_attr attr = encoding->attr;

	/*
	 * With PERF_SAMPLE_PERIOD, a software event ignores a fixed period and samples every
	 * occurrence. A tracepoint with a period of 1 needs that: sched_stat_runtime counts
	 * nanoseconds, and would otherwise take a sample for each.
	 */
	bool samples_all = attr.type == PERF_TYPE_TRACEPOINT && attr.sample_period == 1;
	attr.sample_type = PERF_SAMPLE_IP | (attr.freq || samples_all ? PERF_SAMPLE_PERIOD : 0);
	if (sampler->features & FEATURE_CGROUPS)
		attr.sample_type |= PERF_SAMPLE_CGROUP;
	if (sampler->options.stacks != STACKS_NONE)
		request_stacks(sampler, &attr);

	/* A program may read the callchain of a precise event only if the event asks for one. */
	if (sampler->options.program && attr.precise_ip)
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr.context_switch = sampler->options.reports_switches;
	return with_common_attributes(sampler, attr);
}

static struct error *open_into(struct sampler *sampler, const struct cpu_rings *rings,
			       struct perf_event_attr attr, uint32_t event,
			       struct event_target target)
{
	const struct ring *ring = event == SIDEBAND_EVENT ? &rings->sideband : &rings->samples;
	const struct event *sampled =
		event == SIDEBAND_EVENT ? NULL : &sampler->options.events->events.items[event];
	const char *name = sampled ? sampled->name : "the event for mappings";

	attr.inherit = target.is_inherited;
	attr.disabled = !target.is_enabled;
	attr.enable_on_exec = target.is_enabled_on_exec;
	AUTO_CLOSE int fd = event_open_with_config3(&attr, sampled ? sampled->config3 : 0,
						    target.pid, ring->cpu, target.flags);
	if (fd < 0)
		return event_explain_open_error(name, &attr, target.flags ? -1 : target.pid,
						ring->cpu, errno);

	uint64_t id;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0 ||
	    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0)
		return error_errno(errno, "cannot connect %s to its ring buffer", name);

	const struct sample_program *program = sampler->options.program;
	if (program && event != SIDEBAND_EVENT &&
	    ioctl(fd, PERF_EVENT_IOC_SET_BPF, program->fd) < 0)
		return error_hint(error_errno(errno, "cannot attach a BPF program to %s", name),
				  "try --capture=perf");

	attr.sample_id_all = 1; /* repair.c gives every record a trailer */
	TRY(decoder_add(&sampler->decoder, id, &attr, event));
	TRY(vector_push(&sampler->open, (struct open_event){ fd, event, id, rings, attr }));
	file_take(&fd);
	return NULL;
}

/* The core type of an offline CPU is not known, so the event must be the same on all of them. */
static const struct event_encoding *spare_encoding(const struct sampler *sampler,
						   const struct event *event)
{
	const struct event_encoding *first = event->encodings.items;
	return first->cpus.count == sampler->online_cpus ? first : NULL;
}

static bool takes_samples(const struct sampler *sampler, const struct cpu_rings *rings)
{
	if (!rings->is_spare)
		return cpus_contain(sampler->options.cpus, rings->samples.cpu);
	FOR_EACH(event, &sampler->options.events->events) {
		if (!spare_encoding(sampler, event))
			return false;
	}
	return sampler->options.samples_new_cpus;
}

static struct error *open_for_samples(struct sampler *sampler, const struct cpu_rings *rings,
				      struct event_target target)
{
	const struct event_list *list = sampler->options.events;

	for (uint32_t event = 0; event < list->events.count; event++) {
		const struct event_encoding *encoding =
			rings->is_spare
				? spare_encoding(sampler, &list->events.items[event])
				: cpus_encoding_for(&list->events.items[event], rings->samples.cpu);
		if (encoding)
			TRY(open_into(sampler, rings, sampling_attr(sampler, encoding), event,
				      target));
	}
	return NULL;
}

static struct error *attach_on_cpu(struct sampler *sampler, const struct cpu_rings *rings,
				   struct event_target samples, struct event_target sideband)
{
	if (takes_samples(sampler, rings))
		TRY(open_for_samples(sampler, rings, samples));
	TRY(open_into(sampler, rings, sideband_attr(sampler), SIDEBAND_EVENT, sideband));
	return sampler->needs_per_task_ksymbols
		       ? open_into(sampler, rings, ksymbol_attr(sampler), SIDEBAND_EVENT, sideband)
		       : NULL;
}

/* Code may be mapped on one CPU and run on another, so mappings are watched on all of them. */
static struct error *attach_target(struct sampler *sampler, struct event_target samples,
				   struct event_target sideband)
{
	FOR_EACH(rings, &sampler->rings) {
		if (!rings->is_spare) {
			TRY(attach_on_cpu(sampler, rings, samples, sideband));
		} else if (sideband.pid != whole_cpu.pid && !rings->has_failed) {
			struct error *err = attach_on_cpu(sampler, rings, samples, sideband);
			rings->has_failed = err && err->errnum != ESRCH;
			TRY(error_ignore_unless_oom(err));
		}
	}
	return NULL;
}

static struct error *open_system_wide_ksymbols(struct sampler *sampler)
{
	FOR_EACH(rings, &sampler->rings) {
		if (!rings->is_spare)
			TRY(open_into(sampler, rings, ksymbol_attr(sampler), SIDEBAND_EVENT,
				      whole_cpu));
	}
	return NULL;
}

struct error *sampler_attach_ksymbols(struct sampler *sampler)
{
	if (!(sampler->features & FEATURE_KSYMBOLS))
		return NULL;

	struct error *err = open_system_wide_ksymbols(sampler);
	sampler->has_system_wide_ksymbols = !err;
	sampler->needs_per_task_ksymbols = !sampler->has_system_wide_ksymbols;
	sampler->ended = sampler->open.count; /* system-wide events never hang up */
	return error_ignore_unless_oom(err);
}

struct error *sampler_attach_exec(struct sampler *sampler, int pid, bool starts_enabled)
{
	struct event_target sideband = { .pid = pid,
					 .is_inherited = true,
					 .is_enabled_on_exec = true };
	struct event_target samples = sideband;

	samples.is_enabled_on_exec = starts_enabled;
	return attach_target(sampler, samples, sideband);
}

struct error *sampler_attach_thread(struct sampler *sampler, int tid, bool starts_enabled)
{
	struct event_target sideband = { .pid = tid, .is_inherited = true, .is_enabled = true };
	struct event_target samples = sideband;

	samples.is_enabled = starts_enabled;
	sampler->has_attached_threads = true;
	return attach_target(sampler, samples, sideband);
}

static struct event_target system_target(int cgroup_fd)
{
	return (struct event_target){ .pid = cgroup_fd,
				      .flags = cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP };
}

struct error *sampler_attach_system(struct sampler *sampler, int cgroup_fd)
{
	/* Sideband is system-wide, because a process may join the cgroup after mapping its code. */
	return attach_target(sampler, system_target(cgroup_fd), whole_cpu);
}

static const struct cpu_rings *rings_of(const struct sampler *sampler, int cpu)
{
	FOR_EACH(rings, &sampler->rings) {
		if (rings->samples.cpu == cpu)
			return rings;
	}
	return NULL;
}

bool sampler_covers_cpu(const struct sampler *sampler, int cpu)
{
	const struct cpu_rings *rings = rings_of(sampler, cpu);
	return rings && !rings->has_failed && takes_samples(sampler, rings);
}

struct error *sampler_attach_cpu(struct sampler *sampler, int cpu, int cgroup_fd)
{
	const struct cpu_rings *rings = rings_of(sampler, cpu);
	if (!rings)
		return error_new("CPU %d has no ring buffers", cpu);

	/* The old entries stay, because their records may still be in the queue. */
	FOR_EACH(event, &sampler->open) {
		if (event->rings == rings)
			file_close(&event->fd);
	}
	TRY(attach_on_cpu(sampler, rings, system_target(cgroup_fd), whole_cpu));
	return sampler->has_system_wide_ksymbols
		       ? open_into(sampler, rings, ksymbol_attr(sampler), SIDEBAND_EVENT, whole_cpu)
		       : NULL;
}

size_t sampler_events_per_thread(const struct sampler *sampler)
{
	size_t count = sampler->rings.count * (sampler->needs_per_task_ksymbols ? 2 : 1);
	FOR_EACH(rings, &sampler->rings)
		count += takes_samples(sampler, rings) ? sampler->options.events->events.count : 0;
	return count;
}

void sampler_set_enabled(struct sampler *sampler, bool is_on)
{
	FOR_EACH(event, &sampler->open) {
		if (event->event != SIDEBAND_EVENT)
			ioctl(event->fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

bool sampler_all_targets_exited(struct sampler *sampler)
{
	if (!sampler->has_attached_threads)
		return false;
	for (; sampler->ended < sampler->open.count; sampler->ended++) {
		struct pollfd event = { .fd = sampler->open.items[sampler->ended].fd };
		if (poll(&event, 1, 0) <= 0 || !(event.revents & POLLHUP))
			return false;
	}
	return true;
}

uint64_t sampler_id_of(const struct sampler *sampler, uint32_t event)
{
	FOR_EACH(open, &sampler->open) {
		if (open->event == event)
			return open->id;
	}
	return 0;
}

struct event_reading sampler_read_event(const struct open_event *event)
{
	struct {
		uint64_t count;
		struct event_reading rest;
	} values = { 0 };

	return read(event->fd, &values, sizeof(values)) < 0 ? (struct event_reading){ 0 }
							    : values.rest;
}

uint64_t sampler_running_time(const struct sampler *sampler)
{
	uint64_t running = 0;

	FOR_EACH(event, &sampler->open)
		running += event->event == 0 ? sampler_read_event(event).running : 0;
	return running;
}

uint64_t sampler_cpu_time(const struct sampler *sampler)
{
	uint64_t running = 0;

	FOR_EACH(event, &sampler->open)
		running += event->attr.task ? sampler_read_event(event).running : 0;
	return running;
}
