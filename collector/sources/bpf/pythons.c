// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/bpf/pythons.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "libstack/runtimes/cpython/cpython.h"
#include "libstack/runtimes/cpython/definitions.h"

struct error *pythons_add(struct pythons *pythons, const struct interpreter_process *process)
{
	const struct python_layout *python = cpython_layout(process->instance);
	const struct procfs_layout layout = procfs_read_layout(process->ids.tid);
	const struct capture_process_key key = { layout.text_start.value, layout.text_end.value,
						 layout.stack_start.value };

	if (!python || !key.stack_start)
		return NULL;
	if (bpf_map_update_elem(pythons->map_fd, &key, python, BPF_ANY))
		return error_errno(errno, "cannot describe a Python process to the BPF programs");
	pythons->shared->is_in_use = true;
	return NULL;
}

struct error *pythons_define(struct pythons *pythons, struct pipeline *pipeline,
			     struct cursor record)
{
	struct function_table *functions = pipeline_functions(pipeline);
	const struct capture_function *captured = cursor_bytes(&record, sizeof(*captured));

	if (!captured || captured->function.more_line_bytes > record.left)
		return error_new("the BPF program wrote a function that cannot be decoded");
	TRY(python_function_define(&captured->function, record.at, functions));
	if (pythons->generation != functions->generation)
		memset(pythons->shared->sent_functions, 0, sizeof(pythons->shared->sent_functions));
	pythons->generation = functions->generation;
	return NULL;
}
