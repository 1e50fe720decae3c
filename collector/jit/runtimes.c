// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/runtimes.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "collector/jit/jvm.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/message.h"

/* Only root's children can become another user, who must still reach the agent and the dumps. */
static bool suits_command(const char *path)
{
	return switches_can_carry(path) && (geteuid() != 0 || path_is_public(path));
}

/* Returns why --jit cannot use the directory in TMPDIR, or NULL after resolving it into `base`. */
static const char *resolve_tmpdir(char base[PATH_MAX])
{
	const char *wanted = getenv("TMPDIR");

	if (!wanted || !*wanted)
		return "is not set";
	if (!realpath(wanted, base))
		return "names no accessible directory";
	if (!switches_can_carry(base))
		return "has a comma, an equals sign or a double quote in its path";
	return suits_command(base) ? NULL : "is closed to other users, whom the command may become";
}

static struct error *make_outer_directory(struct scratch *outer, const char *base)
{
	AUTO_CLOSE int parent = open(base, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (parent < 0)
		return error_errno(errno, "cannot open %s", base);
	return error_context(scratch_create(outer, parent, geteuid() == 0 ? 0711 : S_IRWXU), "%s",
			     base);
}

/* Anyone may write to the inner directory, but only the command is told its name. */
static struct error *make_directories(struct runtimes *runtimes, char base[PATH_MAX])
{
	const char *tmpdir_fault = resolve_tmpdir(base);
	struct error *err = tmpdir_fault && !realpath("/tmp", base)
				    ? error_errno(errno, "cannot find /tmp")
				    : make_outer_directory(&runtimes->outer, base);

	/* No other directory would cure a shortage of descriptors or memory. */
	if (err && (err->errnum == EMFILE || err->errnum == ENFILE || err->errnum == ENOMEM))
		return err;
	if (err)
		return error_hint(err, "--jit needs a temporary directory, and TMPDIR %s",
				  tmpdir_fault ? tmpdir_fault : "names this one; choose another");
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

	AUTO_VECTOR pid_vector pids = { 0 };
	TRY(pipeline_list_processes(pipeline, &pids));
	FOR_EACH(pid, &pids)
		TRY(attacher_offer(runtimes->attacher, *pid));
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

struct error *runtimes_on_record(struct runtimes *runtimes, const struct record *record)
{
	if (runtimes->attacher)
		TRY(look_for_jvm(runtimes, record));
	if (record->type == RECORD_SAMPLE || !runtimes->litter.directory)
		return NULL;
	return litter_on_record(&runtimes->litter, record);
}

struct error *runtimes_poll(struct runtimes *runtimes, struct pipeline *pipeline,
			    uint64_t flush_time)
{
	litter_sweep(&runtimes->litter, flush_time);
	for (struct error *failure;
	     runtimes->attacher && (failure = attacher_next_failure(runtimes->attacher));) {
		struct error *err = pipeline_add_note(pipeline, failure->message);
		error_destroy(failure);
		TRY(err);
	}
	return NULL;
}
