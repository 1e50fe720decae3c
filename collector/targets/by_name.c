// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/targets/by_name.h"

#include <unistd.h>

#include "libbase/comm.h"
#include "libbase/suggestions.h"
#include "libbase/text.h"
#include "libbase/users.h"
#include "libmaps/process.h"

void targets_put_names(const struct targets *targets, struct buffer *out)
{
	FOR_EACH(glob, &targets->comms) {
		buffer_put_text(out, out->bytes.count ? " --comm " : "--comm ");
		text_shell_quote(out, *glob);
	}
	if (targets->user) {
		buffer_put_text(out, out->bytes.count ? " --user " : "--user ");
		text_shell_quote(out, targets->user);
	}
}

static bool has_name(const struct targets *targets, const char *comm)
{
	FOR_EACH(glob, &targets->comms) {
		if (comm_matches(*glob, comm))
			return true;
	}
	return !targets->comms.count;
}

static struct error *explain_no_match(const struct targets *targets,
				      const struct string_pool *others)
{
	AUTO_BUFFER struct buffer typed = { 0 };
	targets_put_names(targets, &typed);

	struct error *err =
		error_hint(error_new("no running process matches %s", buffer_text(&typed)),
			   "'ps -eo user,pid,comm' lists them");
	if (!targets->comms.count)
		return err;

	struct suggestions suggestions = { .wanted = targets->comms.items[0] };
	FOR_EACH(comm, &others->strings)
		suggestions_add_candidate(&suggestions, comm->text);
	return suggestions_add_hint(&suggestions, err);
}

struct error *targets_find_by_name(struct targets *targets, bool has_other_targets)
{
	if (!targets_are_by_name(targets))
		return NULL;
	if (has_other_targets || targets->pids.count || targets->is_system_wide || targets->cgroup)
		return error_hint(
			error_usage(
				"--comm and --user choose running processes, and cannot be used "
				"with a command or other targets"),
			"--duration limits the time; a report can select with comm: and user:");

	uint32_t wanted = UID_UNKNOWN;
	if (targets->user)
		TRY(users_parse("--user", targets->user, &wanted));

	AUTO_VECTOR pid_vector all = { 0 };
	CLEANUP(string_pool_deinit) struct string_pool others = { 0 };
	TRY(procfs_list_processes(&all));
	FOR_EACH(pid, &all) {
		char comm[COMM_SIZE];
		uint32_t uid = UID_UNKNOWN;
		string_id id;
		if (targets->user)
			procfs_update_uid(*pid, &uid);
		if (uid != wanted || *pid == (uint32_t)getpid() || !procfs_read_comm(*pid, comm))
			continue;
		TRY(has_name(targets, comm) ? vector_push(&targets->pids, *pid)
					    : string_pool_add(&others, comm, &id));
	}
	return targets->pids.count ? NULL : explain_no_match(targets, &others);
}
