// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/procfs.h"

struct error *agent_find(struct agent *agent)
{
	char program[PATH_MAX];
	if (!procfs_read_program((uint32_t)getpid(), program))
		return error_new("the JVM agent cannot be found without /proc");

	int length = (int)(text_base_name(program) - program);
	snprintf(agent->path, sizeof(agent->path), "%.*s" AGENT_NAME, length, program);
	struct error *err = file_read_whole(agent->path, 64 * MIB, &agent->bytes);
	if (err)
		agent_deinit(agent);
	if (err && err->errnum == ENOENT)
		return error_hint(err, "the agent belongs beside hotbin-collect, and is built only "
				       "where configure finds a JDK");
	return err;
}

void agent_deinit(struct agent *agent)
{
	buffer_deinit(&agent->bytes);
}

struct error *agent_copy(const struct agent *agent, int directory)
{
	AUTO_CLOSE int fd =
		openat(directory, AGENT_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
	if (fd < 0 || !file_write_all(fd, agent->bytes.bytes.items, agent->bytes.bytes.count) ||
	    fchmod(fd, S_IRUSR | S_IRGRP | S_IROTH) < 0)
		return error_errno(errno, "cannot copy the JVM agent to a temporary directory");
	return NULL;
}
