// SPDX-License-Identifier: GPL-3.0-or-later
/* HotSpot publishes its code through our JVMTI agent, which a running JVM can load too. */
#include <string.h>

#include "collector/jit/attacher.h"
#include "collector/jit/engine.h"
#include "collector/jit/jvm.h"
#include "collector/jit/tmpdir.h"
#include "libbase/message.h"

struct java {
	struct agent agent;
	struct attacher *attacher; /* NULL unless JVMs are being attached to */
	bool selects_by_samples;   /* in a cgroup, only a sample shows that a process is a target */
	SET(uint32_t) offered;	   /* the pids given to the attacher, in that case */
};

static bool has_agent(const struct java *java)
{
	return java->agent.bytes.bytes.count != 0;
}

static struct error *create(void **state)
{
	struct java *java = *state = calloc(1, sizeof(*java));
	TRY_ALLOC(java);
	message_error(error_context(agent_find(&java->agent), "JVMs will get no agent"));
	return NULL;
}

static void destroy(void *state)
{
	struct java *java = state;

	agent_deinit(&java->agent);
	free(java);
}

static void set_options(struct buffer *block, const char *directory, const char *agent)
{
	buffer_put_text(block, "JAVA_TOOL_OPTIONS=-XX:+PreserveFramePointer");
	if (agent) {
		/* Quote only if needed, since scripts that split the variable ignore quotes. */
		const char *quote =
			strpbrk(agent, " \t\n'") || strpbrk(directory, " \t\n'") ? "\"" : "";
		buffer_printf(block, " %s-agentpath:%s=%s%s", quote, agent, directory, quote);
	}
	variables_end_options(block, "JAVA_TOOL_OPTIONS");
}

static struct error *set_variables(void *state, const struct jit_directories *directories,
				   struct buffer *block)
{
	const struct java *java = state;
	const char *agent = has_agent(java) ? java->agent.path : NULL;
	AUTO_BUFFER struct buffer copy = { 0 };

	if (agent && !path_suits_command(agent)) {
		TRY(agent_copy(&java->agent, directories->shared_fd));
		buffer_printf(&copy, "%s/" AGENT_NAME, directories->shared);
		agent = buffer_text(&copy);
	}
	set_options(block, directories->output, agent);
	return buffer_check(&copy);
}

static struct error *attach(void *state, const struct targets *targets,
			    const struct pipeline *pipeline)
{
	struct java *java = state;
	if (!has_agent(java))
		return NULL;
	TRY(attacher_start(&java->agent, &java->attacher));
	java->selects_by_samples = targets->cgroup;
	if (java->selects_by_samples)
		return NULL;

	AUTO_VECTOR pid_vector pids = { 0 };
	TRY(pipeline_list_processes(pipeline, &pids));
	FOR_EACH(pid, &pids)
		TRY(attacher_offer(java->attacher, *pid));
	return NULL;
}

static void detach(void *state)
{
	struct java *java = state;

	attacher_stop(TAKE(java->attacher));
	table_deinit(&java->offered);
}

static struct error *look_for_jvm(struct java *java, const struct record *record)
{
	uint32_t pid = record->ids.pid;
	bool loads_jvm = record->type == RECORD_MAP && jvm_is_library(record->map.path);

	if (!java->selects_by_samples)
		return loads_jvm ? attacher_offer(java->attacher, pid) : NULL;
	if (loads_jvm || (record->type == RECORD_EXIT && record->ids.tid == pid))
		table_remove(&java->offered, &pid);
	if (record->type != RECORD_SAMPLE || table_find(&java->offered, &pid))
		return NULL;
	TRY_ALLOC(table_intern(&java->offered, &pid));
	return attacher_offer(java->attacher, pid);
}

static struct error *on_record(void *state, const struct record *record)
{
	struct java *java = state;
	return java->attacher ? look_for_jvm(java, record) : NULL;
}

static struct error *next_failure(void *state)
{
	const struct java *java = state;
	return java->attacher ? attacher_next_failure(java->attacher) : NULL;
}

const struct jit_engine java_engine = {
	.create = create,
	.destroy = destroy,
	.set_variables = set_variables,
	.attach = attach,
	.detach = detach,
	.on_record = on_record,
	.next_failure = next_failure,
};
