// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/runtimes/runtimes.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "collector/runtimes/jvm.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/message.h"

/* Only root's children can become another user, who must still reach the agent and the dumps. */
static bool suits_command(const char *path)
{
	return switches_can_carry(path) && (geteuid() != 0 || path_is_public(path));
}

/* Anyone may write to the inner directory, but only the command is told its name. */
static struct error *make_directories(struct runtimes *runtimes, char base[PATH_MAX])
{
	const char *wanted = getenv("TMPDIR");
	if (!(wanted && realpath(wanted, base) && suits_command(base)) && !realpath("/tmp", base))
		return error_errno(errno, "cannot find /tmp");

	AUTO_CLOSE int parent = open(base, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct error *err =
		scratch_create(&runtimes->outer, parent, geteuid() == 0 ? 0711 : S_IRWXU);
	if (err)
		return error_remedy(error_context(err, "%s", base),
				    "--jit needs one; set TMPDIR to a place for it");
	TRY(scratch_create(&runtimes->inner, runtimes->outer.fd, S_ISVTX | 0733));
	buffer_printf(&runtimes->directory, "%s/%s/%s", base, runtimes->outer.name,
		      runtimes->inner.name);
	return buffer_check(&runtimes->directory);
}

static struct error *prepare_command(struct runtimes *runtimes, const struct targets *targets,
				     const char *const *argv)
{
	AUTO_BUFFER struct buffer copy = { 0 };
	const char *agent = runtimes->agent.bytes.bytes.count ? runtimes->agent.path : NULL;
	struct litter *litter = &runtimes->litter;
	char base[PATH_MAX];

	TRY(make_directories(runtimes, base));
	if (agent && !suits_command(agent)) {
		TRY(agent_copy(&runtimes->agent, runtimes->outer.fd));
		buffer_printf(&copy, "%s/%s/" AGENT_NAME, base, runtimes->outer.name);
		TRY(buffer_check(&copy));
		agent = buffer_text(&copy);
	}
	litter->directory = buffer_text(&runtimes->directory);
	litter->began = clock_now(CLOCK_REALTIME_COARSE);
	TRY(switches_init(&runtimes->switches, litter->directory, agent));

	/* Among all the system's processes, one that we know nothing of may be anyone's. */
	return targets->is_system_wide
		       ? NULL
		       : switches_judge_command(&runtimes->switches, argv, litter->directory,
						&litter->assumed_kinds);
}

struct error *runtimes_init(struct runtimes *runtimes, const struct targets *targets,
			    const char *const *argv)
{
	message_error(
		error_context(agent_find(&runtimes->agent), "Java methods will not be named"));
	return argv[0] ? prepare_command(runtimes, targets, argv) : NULL;
}

void runtimes_deinit(struct runtimes *runtimes)
{
	litter_deinit(&runtimes->litter);
	scratch_remove(&runtimes->inner);
	scratch_remove(&runtimes->outer);
	switches_deinit(&runtimes->switches);
	buffer_deinit(&runtimes->directory);
	agent_deinit(&runtimes->agent);
}

struct error *runtimes_attach(struct runtimes *runtimes, const struct targets *targets,
			      const struct pipeline *pipeline)
{
	if (!runtimes->agent.bytes.bytes.count)
		return NULL;
	TRY(attacher_start(&runtimes->agent, &runtimes->attacher));
	runtimes->goes_by_samples = targets->cgroup;
	if (runtimes->goes_by_samples)
		return NULL;
	FOR_EACH(process, &pipeline->processes.processes)
		TRY(attacher_offer(runtimes->attacher, process->pid));
	return NULL;
}

void runtimes_detach(struct runtimes *runtimes)
{
	attacher_stop(TAKE(runtimes->attacher));
	table_deinit(&runtimes->offered);
}

static struct error *look_for_jvm(struct runtimes *runtimes, const struct record *record)
{
	uint32_t pid = record->ids.pid;
	bool loads_jvm = record->type == RECORD_MAP && jvm_is_library(record->map.path);

	if (!runtimes->goes_by_samples)
		return loads_jvm ? attacher_offer(runtimes->attacher, pid) : NULL;
	if (loads_jvm || (record->type == RECORD_EXIT && record->ids.tid == pid))
		table_remove(&runtimes->offered, &pid);
	if (record->type != RECORD_SAMPLE || table_find(&runtimes->offered, &pid))
		return NULL;
	TRY_ALLOC(table_intern(&runtimes->offered, &pid));
	return attacher_offer(runtimes->attacher, pid);
}

struct error *runtimes_notice(struct runtimes *runtimes, const struct record *record)
{
	if (runtimes->attacher)
		TRY(look_for_jvm(runtimes, record));
	if (record->type == RECORD_SAMPLE || !runtimes->litter.directory)
		return NULL;
	return litter_notice(&runtimes->litter, record);
}

struct error *runtimes_tend(struct runtimes *runtimes, struct pipeline *pipeline, uint64_t horizon)
{
	litter_sweep(&runtimes->litter, horizon);
	for (struct error *failure;
	     runtimes->attacher && (failure = attacher_next_failure(runtimes->attacher));) {
		struct error *err = pipeline_add_note(pipeline, failure->message);
		error_destroy(failure);
		TRY(err);
	}
	return NULL;
}
