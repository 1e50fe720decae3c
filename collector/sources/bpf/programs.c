// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/bpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

#include <capture.skel.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/kernel/kallsyms.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct programs {
	struct capture_bpf *skeleton;
};

struct error *programs_check_kernel(void)
{
	const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };
	AUTO_CLOSE int fd = bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, "GPL", return_zero,
					  ARRAY_COUNT(return_zero), NULL);

	if (fd < 0 && errno == EPERM)
		return error_hint(
			error_new("this user may not load BPF programs"),
			"run as root, or with CAP_BPF and CAP_PERFMON, outside any user namespace");
	if (fd < 0)
		return error_errno(errno, "the kernel loads no BPF programs for perf events");
	if (access(KERNEL_BTF, R_OK) < 0)
		return error_errno(errno, "the kernel does not describe its types in " KERNEL_BTF);
	return NULL;
}

static void choose_programs(struct capture_bpf *skeleton, const struct capture_settings *settings)
{
	struct bpf_program *program;
	bpf_object__for_each_program(program, skeleton->obj) bpf_program__set_autoload(
		program, settings->interval || program == skeleton->progs.on_event);
	if (!settings->interval)
		return;

	bool has_tracepoint = libbpf_find_vmlinux_btf_id("sched_exit_tp", BPF_TRACE_RAW_TP) > 0;
	bpf_program__set_autoload(skeleton->progs.after_switch, has_tracepoint);
	bpf_program__set_autoload(skeleton->progs.after_switch_probe, !has_tracepoint);
	bpf_program__set_autoload(skeleton->progs.scan_task, settings->targets != TARGETS_COMMAND);
}

/* The compiler may have given the function a suffix, such as ".isra.0". */
static struct error *attach_probe(struct capture_bpf *skeleton)
{
	AUTO_KALLSYMS struct kallsyms reader = { 0 };

	TRY(kallsyms_open(&reader, "/proc/kallsyms"));
	for (struct kallsyms_symbol symbol; kallsyms_next(&reader, &symbol);) {
		if (!text_starts_with(symbol.name, "finish_task_switch") ||
		    text_ends_with(symbol.name, ".cold"))
			continue;

		/*
		 * libbpf's other way, through tracefs, would leave the probe behind after a kill.
		 */
		if (access("/sys/bus/event_source/devices/kprobe", F_OK) == 0)
			skeleton->links.after_switch_probe = bpf_program__attach_kprobe(
				skeleton->progs.after_switch_probe, false, symbol.name);
		break;
	}
	return skeleton->links.after_switch_probe
		       ? NULL
		       : error_new("the kernel has neither the tracepoint sched_exit_tp nor a "
				   "kprobe for finish_task_switch");
}

static struct error *add_roots(const struct capture_bpf *skeleton, const pid_vector *roots)
{
	FOR_EACH(id, roots) {
		struct procfs_status status;
		if (procfs_read_status(*id, &status) &&
		    bpf_map_update_elem(bpf_map__fd(skeleton->maps.roots), &status.pid,
					&(bool){ true }, BPF_ANY))
			return error_errno(errno, "cannot give the targets to the BPF programs");
	}
	return NULL;
}

static struct error *load(struct programs *programs, const struct programs_options *options)
{
	const struct capture_settings *settings = &options->settings;

	/*
	 * libbpf would print pages of the verifier's log, even where perf's copy then takes over.
	 */
	libbpf_set_print(NULL);

	struct capture_bpf *skeleton = programs->skeleton = capture_bpf__open();
	if (!skeleton)
		return error_errno(errno, "cannot read the BPF programs");
	skeleton->rodata->settings = *settings;
	choose_programs(skeleton, settings);
	bpf_map__set_max_entries(skeleton->maps.records, (uint32_t)options->ring_bytes);
	bpf_map__set_max_entries(skeleton->maps.roots, (uint32_t)MAX(options->roots->count, 1));
	if (!settings->interval) {
		bpf_map__set_max_entries(skeleton->maps.threads, 1);
		bpf_map__set_max_entries(skeleton->maps.python_walks, CAPTURE_EVENT + 1);
	}
	if (capture_bpf__load(skeleton)) {
		struct error *err =
			error_errno(errno, "the kernel does not accept hotbin's BPF programs");
		return err->errnum == EINVAL ? error_hint(err, "they need Linux 6.1 or later")
					     : err;
	}
	if (!settings->interval)
		return NULL;

	TRY(add_roots(skeleton, options->roots));
	if (bpf_program__autoload(skeleton->progs.after_switch_probe))
		TRY(attach_probe(skeleton));
	return capture_bpf__attach(skeleton)
		       ? error_errno(errno, "cannot attach BPF programs to the scheduler")
		       : NULL;
}

struct error *programs_load(const struct programs_options *options, struct programs **programs)
{
	*programs = calloc(1, sizeof(**programs));
	TRY_ALLOC(*programs);

	struct error *err = load(*programs, options);
	if (err)
		programs_destroy(TAKE(*programs));
	return err;
}

void programs_destroy(struct programs *programs)
{
	if (programs)
		capture_bpf__destroy(programs->skeleton);
	free(programs);
}

struct programs_handles programs_get_handles(const struct programs *programs)
{
	const struct capture_bpf *skeleton = programs->skeleton;

	return (struct programs_handles){
		.event_program_fd = bpf_program__fd(skeleton->progs.on_event),
		.ring_fd = bpf_map__fd(skeleton->maps.records),
		.threads_fd = bpf_map__fd(skeleton->maps.threads),
		.pythons_fd = bpf_map__fd(skeleton->maps.pythons),
		.python = &skeleton->bss->python,
		.counters = &skeleton->bss->counters,
		.is_paused = &skeleton->bss->is_paused,
	};
}

struct error *programs_scan_tasks(const struct programs *programs)
{
	AUTO_CLOSE int iterator =
		bpf_iter_create(bpf_link__fd(programs->skeleton->links.scan_task));
	char nothing;

	/* The program prints nothing, so one read runs it to the end. */
	if (iterator < 0 || read(iterator, &nothing, sizeof(nothing)) < 0)
		return error_errno(errno, "cannot list the threads through BPF");
	return NULL;
}
