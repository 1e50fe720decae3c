# SPDX-License-Identifier: GPL-3.0-or-later
pkglibexec_PROGRAMS += hotbin-collect
hotbin_collect_SOURCES = collector/main.c
# Without the libraries that parse ELF, so that any call to them fails to link. libbpf uses libelf
# itself, but only on the programs that are built into hotbin.
hotbin_collect_LDADD = $(COLLECTOR_LIBS) libmaps.a libimage.a $(SESSION_LIBS) $(BASE_LIBS)

noinst_LIBRARIES += libcollector.a
COLLECTOR_LIBS = libcollector.a $(PFM_LIBS) $(STACK_LIBS)

libcollector_a_SOURCES = \
	collector/commands.h \
	collector/count/attach.c collector/count/attach.h \
	collector/count/count.c \
	collector/count/counters.c collector/count/counters.h \
	collector/count/layout.c collector/count/layout.h \
	collector/count/option_table.c collector/count/option_table.h \
	collector/count/options.c collector/count/options.h \
	collector/count/scaling.c collector/count/scaling.h \
	collector/count/watch.c collector/count/watch.h \
	collector/events/adapt.c collector/events/adapt.h \
	collector/events/catalog.c collector/events/catalog.h \
	collector/events/cpus.c collector/events/cpus.h \
	collector/events/event.c collector/events/event.h \
	collector/events/list.c \
	collector/events/list_kernel.c \
	collector/events/listing.c collector/events/listing.h \
	collector/events/open.c collector/events/open.h \
	collector/events/open_error.c collector/events/open_error.h \
	collector/events/parse.c collector/events/parse.h \
	collector/events/pmu.c collector/events/pmu.h \
	collector/events/pmu_terms.c \
	collector/events/policy.c collector/events/policy.h \
	collector/events/resolve.c collector/events/resolve.h \
	collector/events/resolve_pmu.c collector/events/resolve_pmu.h \
	collector/events/spec.c collector/events/spec.h \
	collector/events/sysfs.c collector/events/sysfs.h \
	collector/events/tracepoints.c collector/events/tracepoints.h \
	collector/import/import.c \
	collector/jit/agent.c collector/jit/agent.h \
	collector/jit/attacher.c collector/jit/attacher.h \
	collector/jit/cleanup.c collector/jit/cleanup.h \
	collector/jit/credentials.c collector/jit/credentials.h \
	collector/jit/dotnet.c \
	collector/jit/engine.h \
	collector/jit/env.c collector/jit/env.h \
	collector/jit/java.c \
	collector/jit/jvm.c collector/jit/jvm.h \
	collector/jit/jvm_attachment.c collector/jit/jvm_attachment.h \
	collector/jit/llvm.c \
	collector/jit/node.c \
	collector/jit/process_files.c collector/jit/process_files.h \
	collector/jit/support.c collector/jit/support.h \
	collector/jit/tmpdir.c collector/jit/tmpdir.h \
	collector/jit/variables.c collector/jit/variables.h \
	collector/pipeline/code_cache.c collector/pipeline/code_cache.h \
	collector/pipeline/deferred_samples.c collector/pipeline/deferred_samples.h \
	collector/pipeline/given_frames.c \
	collector/pipeline/interleave.c collector/pipeline/interleave.h \
	collector/pipeline/interpreted_frames.c collector/pipeline/interpreted_frames.h \
	collector/pipeline/internal.h \
	collector/pipeline/jit_frames.c collector/pipeline/jit_frames.h \
	collector/pipeline/link_register.c collector/pipeline/link_register.h \
	collector/pipeline/lookahead.c collector/pipeline/lookahead.h \
	collector/pipeline/metadata.c collector/pipeline/metadata.h \
	collector/pipeline/options.h \
	collector/pipeline/ordered_events.c collector/pipeline/ordered_events.h \
	collector/pipeline/pipeline.c collector/pipeline/pipeline.h \
	collector/pipeline/record.h \
	collector/pipeline/records.c \
	collector/pipeline/resolver.c collector/pipeline/resolver.h \
	collector/pipeline/runtime_probe.c \
	collector/pipeline/runtime_sync.c \
	collector/pipeline/sample_filter.c collector/pipeline/sample_filter.h \
	collector/pipeline/samples.c \
	collector/pipeline/session_stream.c collector/pipeline/session_stream.h \
	collector/pipeline/snapshot.c collector/pipeline/snapshot.h \
	collector/pipeline/stack_fixup.c collector/pipeline/stack_fixup.h \
	collector/pipeline/stack_tops.c collector/pipeline/stack_tops.h \
	collector/pipeline/stack_cache.c collector/pipeline/stack_cache.h \
	collector/pipeline/stack_tree.c collector/pipeline/stack_tree.h \
	collector/pipeline/stack_walk.c collector/pipeline/stack_walk.h \
	collector/pipeline/stopped_threads.c collector/pipeline/stopped_threads.h \
	collector/pipeline/summary.c collector/pipeline/summary.h \
	collector/pipeline/symbolizer.c collector/pipeline/symbolizer.h \
	collector/pipeline/tasks.c collector/pipeline/tasks.h \
	collector/pipeline/thread_times.h \
	collector/pipeline/timeline.c collector/pipeline/timeline.h \
	collector/pipeline/totals.h \
	collector/pipeline/waiting_samples.c collector/pipeline/waiting_samples.h \
	collector/pipeline/wall_clock.c collector/pipeline/wall_clock.h \
	collector/pipeline/wall_ledger.c collector/pipeline/wall_ledger.h \
	collector/pipeline/wall_options.h \
	collector/record/control.c collector/record/control.h \
	collector/record/cpu_usage.c collector/record/cpu_usage.h \
	collector/record/hooks.c collector/record/hooks.h \
	collector/record/hotplug.c collector/record/hotplug.h \
	collector/record/option_table.c collector/record/option_table.h \
	collector/record/options.c collector/record/options.h \
	collector/record/record.c \
	collector/record/recorder.c collector/record/recorder.h \
	collector/record/sessions.c collector/record/sessions.h \
	collector/record/setup.c collector/record/setup.h \
	collector/record/status.c collector/record/status.h \
	collector/registry/sources.c collector/registry/sources.h \
	collector/sources/import/binaries.c collector/sources/import/binaries.h \
	collector/sources/import/importer.c collector/sources/import/importer.h \
	collector/sources/import/input.c collector/sources/import/input.h \
	collector/sources/import/record_clock.c collector/sources/import/record_clock.h \
	collector/sources/import/text_key.h \
	collector/sources/perf/decode.c collector/sources/perf/decode.h \
	collector/sources/perf/perf_file.h \
	collector/sources/perf/queue.c collector/sources/perf/queue.h \
	collector/sources/perf/trim.c collector/sources/perf/trim.h \
	collector/sources/perf_data/deferred_chains.c collector/sources/perf_data/deferred_chains.h \
	collector/sources/perf_data/event_names.c collector/sources/perf_data/event_names.h \
	collector/sources/perf_data/kernel_records.c collector/sources/perf_data/kernel_records.h \
	collector/sources/perf_data/perf_data.c collector/sources/perf_data/perf_data.h \
	collector/sources/perf_data/recording.c collector/sources/perf_data/recording.h \
	collector/sources/rings/attach.c collector/sources/rings/attach.h \
	collector/sources/rings/coverage.c collector/sources/rings/coverage.h \
	collector/sources/rings/drain.c collector/sources/rings/drain.h \
	collector/sources/rings/lazy.c collector/sources/rings/lazy.h \
	collector/sources/rings/live.c collector/sources/rings/live.h \
	collector/sources/rings/losses.c collector/sources/rings/losses.h \
	collector/sources/rings/multiplexing.c collector/sources/rings/multiplexing.h \
	collector/sources/rings/raw.c collector/sources/rings/raw.h \
	collector/sources/rings/reader.c collector/sources/rings/reader.h \
	collector/sources/rings/repair.c collector/sources/rings/repair.h \
	collector/sources/rings/ring.c collector/sources/rings/ring.h \
	collector/sources/rings/ring_source.c collector/sources/rings/ring_source.h \
	collector/sources/rings/sampler.c collector/sources/rings/sampler.h \
	collector/sources/rings/sampler_options.h \
	collector/sources/rings/sizing.c collector/sources/rings/sizing.h \
	collector/sources/rings/synthesize.c collector/sources/rings/synthesize.h \
	collector/sources/script/perf_script.c collector/sources/script/perf_script.h \
	collector/sources/script/script_frame_line.c collector/sources/script/script_frame_line.h \
	collector/sources/script/script_frames.c collector/sources/script/script_frames.h \
	collector/sources/script/script_layout.h \
	collector/sources/script/script_line.c collector/sources/script/script_line.h \
	collector/sources/script/script_map.c collector/sources/script/script_map.h \
	collector/sources/script/script_parser.c collector/sources/script/script_parser.h \
	collector/sources/script/script_sink.c collector/sources/script/script_sink.h \
	collector/sources/script/script_survey.c collector/sources/script/script_survey.h \
	collector/sources/script/script_text.c collector/sources/script/script_text.h \
	collector/sources/script/script_word.h \
	collector/sources/snapshots/sleeping_stack.c collector/sources/snapshots/sleeping_stack.h \
	collector/sources/snapshots/snapshots.c collector/sources/snapshots/snapshots.h \
	collector/sources/source.h \
	collector/sources/stops/stopped_stack.c collector/sources/stops/stopped_stack.h \
	collector/sources/stops/stops.c collector/sources/stops/stops.h \
	collector/sources/stops/tracer.c collector/sources/stops/tracer.h \
	collector/sources/switches/switch_source.c collector/sources/switches/switch_source.h \
	collector/sources/switches/thread_scan.c collector/sources/switches/thread_scan.h \
	collector/targets/by_name.c collector/targets/by_name.h \
	collector/targets/child.c collector/targets/child.h \
	collector/targets/result_file.c collector/targets/result_file.h \
	collector/targets/signals.c collector/targets/signals.h \
	collector/targets/targets.c collector/targets/targets.h \
	collector/targets/thread.c collector/targets/thread.h \
	collector/targets/thread_attacher.c collector/targets/thread_attacher.h \
	collector/targets/wrapper.c collector/targets/wrapper.h

include collector/sources/bpf/local.mk
