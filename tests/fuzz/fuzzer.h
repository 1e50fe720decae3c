// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * One libFuzzer program holds every target, and HOTBIN_FUZZ names the one to run. A target may
 * refuse its input with an error; only a crash, a leak, a hang or a broken promise is a finding.
 */
#pragma once

#include "libbase/buffer.h"
#include "libbase/cursor.h"
#include "libbase/file.h"

#define PROMISE(condition) ((condition) ? (void)0 : abort())

/* A file in memory, with a path for the readers that want one. */
struct fuzz_file {
	int fd;
	char path[32];
};

struct fuzz_file fuzz_file_of(struct cursor content);

static inline void fuzz_file_close(struct fuzz_file *file)
{
	file_close(&file->fd);
}

#define AUTO_FUZZ_FILE CLEANUP(fuzz_file_close)

/* The input as a string, in a block of just its size, for the caller to free. */
char *fuzz_text_of(struct cursor input);

MUST_CHECK struct error *fuzz_session(struct cursor input);
MUST_CHECK struct error *fuzz_timed_session(struct cursor input);
MUST_CHECK struct error *fuzz_perf_data(struct cursor input);
MUST_CHECK struct error *fuzz_perf_script(struct cursor input);
MUST_CHECK struct error *fuzz_jitdump(struct cursor input);
MUST_CHECK struct error *fuzz_perf_map(struct cursor input);
MUST_CHECK struct error *fuzz_environment(struct cursor input);
MUST_CHECK struct error *fuzz_proc(struct cursor input);
MUST_CHECK struct error *fuzz_module_paths(struct cursor input);
MUST_CHECK struct error *fuzz_capture(struct cursor input);
MUST_CHECK struct error *fuzz_specifications(struct cursor input);
MUST_CHECK struct error *fuzz_kernel_events(struct cursor input);
MUST_CHECK struct error *fuzz_time_ranges(struct cursor input);
MUST_CHECK struct error *fuzz_expression(struct cursor input);
MUST_CHECK struct error *fuzz_eh_frame(struct cursor input);
MUST_CHECK struct error *fuzz_unwind_table(struct cursor input);
MUST_CHECK struct error *fuzz_machine_code(struct cursor input);
MUST_CHECK struct error *fuzz_control_flow(struct cursor input);
MUST_CHECK struct error *fuzz_block(struct cursor input);
MUST_CHECK struct error *fuzz_elf(struct cursor input);
MUST_CHECK struct error *fuzz_line_program(struct cursor input);
MUST_CHECK struct error *fuzz_debug_data(struct cursor input);
MUST_CHECK struct error *fuzz_dwarf_package(struct cursor input);
MUST_CHECK struct error *fuzz_module(struct cursor input);
MUST_CHECK struct error *fuzz_hotspot(struct cursor input);
MUST_CHECK struct error *fuzz_python(struct cursor input);
MUST_CHECK struct error *fuzz_mangled_name(struct cursor input);
MUST_CHECK struct error *fuzz_short_name(struct cursor input);
