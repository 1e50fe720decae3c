// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/bpf.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libbase/file.h"

enum {
	MAX_FUNCTIONS = 256 /* in one program: the verifier's limit */
};

/* The kernel takes the members that are left out to be zero. */
static int call_bpf(enum bpf_cmd command, void *request, size_t size)
{
	return (int)syscall(SYS_bpf, command, request, size);
}

static bool step_to_next_program(uint32_t *id)
{
	union bpf_attr request = { .start_id = *id, .next_id = 0 };
	if (call_bpf(BPF_PROG_GET_NEXT_ID, &request, offsetof(union bpf_attr, open_flags)) < 0)
		return false;
	*id = request.next_id;
	return true;
}

bool bpf_may_have_programs(void)
{
	uint32_t id = 0;
	return step_to_next_program(&id) || (errno != ENOENT && errno != ENOSYS);
}

static struct error *add_program(bpf_function_table *functions, uint32_t id)
{
	AUTO_CLOSE int fd = call_bpf(BPF_PROG_GET_FD_BY_ID, &id, sizeof(id));
	if (fd < 0)
		return NULL;

	uint64_t starts[MAX_FUNCTIONS] = { 0 };
	uint32_t sizes[MAX_FUNCTIONS] = { 0 };
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MAX_FUNCTIONS,
		.nr_jited_func_lens = MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)starts,
		.jited_func_lens = (uintptr_t)sizes,
	};
	union bpf_attr request = { .info = { (uint32_t)fd, sizeof(info), (uintptr_t)&info } };
	if (call_bpf(BPF_OBJ_GET_INFO_BY_FD, &request, sizeof(request.info)) < 0)
		return NULL;

	for (size_t i = 0; i < MAX_FUNCTIONS && starts[i] && sizes[i]; i++) {
		struct bpf_function *function =
			table_intern(functions, &(struct runtime_addr){ starts[i] });
		TRY_ALLOC(function);
		function->size = sizes[i];
	}
	return NULL;
}

struct error *bpf_list_functions(bpf_function_table *functions)
{
	for (uint32_t id = 0; step_to_next_program(&id);)
		TRY(add_program(functions, id));
	return NULL;
}
