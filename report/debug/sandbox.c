// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/message.h"
#include "libbase/open_in_root.h"
#include "libbase/privileges.h"
#include "libimage/elf/build_id.h"
#include "report/debug/debuginfod.h"
#include "report/debug/module_file.h"

struct broker {
	const struct sandbox_policy *policy;
	struct sandbox_output output;
};

/* Their files look regular, but show the memory of processes and of the kernel. */
static bool is_kernel_interface(int handle)
{
	struct statfs system;
	return fstatfs(handle, &system) < 0 || system.f_type == PROC_SUPER_MAGIC ||
	       system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
	       system.f_type == TRACEFS_MAGIC;
}

static bool is_binary(int fd)
{
	char path[PATH_MAX];
	return has_elf_magic(fd) ||
	       (file_real_path(file_fd_path(fd).text, path) && *module_compressed_suffix(path));
}

static struct error *open_for_reading(const struct sandbox_policy *policy, int handle, int *fd)
{
	if (is_kernel_interface(handle))
		return error_errno(EACCES, "it is an interface of the kernel");

	struct stat status;
	AUTO_CLOSE int opened = file_reopen_regular(handle, &status);
	if (opened < 0)
		return error_errno(errno, "it cannot be opened");
	if (!policy->reads_sources && !is_binary(opened))
		return error_errno(ENOEXEC, "it is not an ELF file");
	*fd = file_take(&opened);
	return NULL;
}

static struct error *open_by_name(const struct sandbox_policy *policy,
				  const struct broker_request *request, int *fd)
{
	AUTO_CLOSE int handle = *request->root ? open_in_root(request->root, request->name)
					       : open(request->name, O_PATH | O_CLOEXEC);
	if (handle < 0)
		return error_errno(errno, "it cannot be opened");
	return open_for_reading(policy, handle, fd);
}

static struct error *fetch(const struct broker_request *request, struct broker_reply *reply)
{
	AUTO_BUFFER struct buffer path = { 0 };
	TRY(request->operation == BROKER_FETCH_DEBUG
		    ? debuginfod_fetch_debug(request->name, &path)
		    : debuginfod_fetch_binary(request->name, &path));
	snprintf(reply->text, sizeof(reply->text), "%s", buffer_text(&path));
	return NULL;
}

static struct error *serve(void *context, const struct broker_request *request,
			   struct broker_reply *reply)
{
	struct broker *broker = context;
	const struct sandbox_policy *policy = broker->policy;

	switch (request->operation) {
	case BROKER_OPEN:
		return open_by_name(policy, request, &reply->fd);
	case BROKER_REOPEN:
		return open_for_reading(policy, request->fd, &reply->fd);
	case BROKER_REAL_PATH:
		return file_real_path(request->name, reply->text)
			       ? NULL
			       : error_errno(errno, "it cannot be resolved");
	case BROKER_FETCH_DEBUG:
	case BROKER_FETCH_BINARY:
		return fetch(request, reply);
	default:
		if (!policy->serve_output)
			return error_errno(EPERM, "this subcommand writes no file");
		return policy->serve_output(&broker->output, request, reply);
	}
}

void sandbox_deinit(struct sandbox *sandbox)
{
	if (sandbox->idle_broker >= 0)
		broker_dismiss(sandbox->idle_broker);
	file_close(&sandbox->idle_broker);
}

static bool must_enter(const struct sandbox *sandbox)
{
	return sandbox && geteuid() == 0 && !broker_is_running();
}

static struct error *start_broker(struct sandbox *sandbox)
{
	struct broker broker = { &sandbox->policy,
				 { .path = sandbox->policy.output_path, .directory = -1 } };
	return sandbox->idle_broker < 0 ? broker_start(serve, &broker, &sandbox->idle_broker)
					: NULL;
}

/* A failure matters only if a binary is opened, and sandbox_enter() then tries again. */
void sandbox_prepare(struct sandbox *sandbox)
{
	if (must_enter(sandbox))
		error_destroy(start_broker(sandbox));
}

struct error *sandbox_enter(struct sandbox *sandbox)
{
	if (!must_enter(sandbox))
		return NULL;
	TRY(error_context(start_broker(sandbox),
			  "root cannot drop its privileges, and will not parse binaries"));
	TRY(broker_connect(&sandbox->idle_broker));

	struct error *err = privileges_drop(CREDENTIALS_NOBODY);
	if (!err)
		return NULL;
	struct error *capabilities_err = privileges_drop_capabilities();
	message_error(error_context(
		err, "warning: binaries are parsed as root%s, because it cannot become user %u",
		capabilities_err ? "" : " without capabilities", CREDENTIALS_NOBODY.uid));
	error_destroy(capabilities_err);
	return NULL;
}
