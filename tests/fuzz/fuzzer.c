// SPDX-License-Identifier: GPL-3.0-or-later
#include "tests/fuzz/fuzzer.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct {
	const char *name;
	struct error *(*run)(struct cursor input);
} targets[] = {
	{ "session", fuzz_session },
	{ "timed_session", fuzz_timed_session },
	{ "perf_data", fuzz_perf_data },
	{ "perf_script", fuzz_perf_script },
	{ "jitdump", fuzz_jitdump },
	{ "perf_map", fuzz_perf_map },
	{ "environment", fuzz_environment },
	{ "proc", fuzz_proc },
	{ "module_paths", fuzz_module_paths },
	{ "capture", fuzz_capture },
	{ "specifications", fuzz_specifications },
	{ "kernel_events", fuzz_kernel_events },
	{ "time_ranges", fuzz_time_ranges },
	{ "expression", fuzz_expression },
	{ "eh_frame", fuzz_eh_frame },
	{ "unwind_table", fuzz_unwind_table },
	{ "machine_code", fuzz_machine_code },
	{ "control_flow", fuzz_control_flow },
	{ "block", fuzz_block },
	{ "elf", fuzz_elf },
	{ "line_program", fuzz_line_program },
	{ "debug_data", fuzz_debug_data },
	{ "dwarf_package", fuzz_dwarf_package },
	{ "module", fuzz_module },
	{ "hotspot", fuzz_hotspot },
	{ "python", fuzz_python },
	{ "mangled_name", fuzz_mangled_name },
	{ "short_name", fuzz_short_name },
};

struct fuzz_file fuzz_file_of(struct cursor content)
{
	struct fuzz_file file = { .fd = memfd_create("input", MFD_CLOEXEC) };

	PROMISE(file.fd >= 0 && file_write_all(file.fd, content.at, content.left));
	lseek(file.fd, 0, SEEK_SET);
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

char *fuzz_text_of(struct cursor input)
{
	char *text = strndup(input.left ? (const char *)input.at : "", input.left);
	PROMISE(text);
	return text;
}

/* NOLINTBEGIN(readability-identifier-naming): libFuzzer chose the name. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const char *name = getenv("HOTBIN_FUZZ");

	for (size_t i = 0; name && i < ARRAY_COUNT(targets); i++) {
		if (strcmp(name, targets[i].name) == 0) {
			error_destroy(targets[i].run(cursor_over(bytes, size)));
			return 0;
		}
	}
	fputs("set HOTBIN_FUZZ to the name of a target\n", stderr);
	abort();
}
/* NOLINTEND(readability-identifier-naming) */
