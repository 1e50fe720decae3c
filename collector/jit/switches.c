// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/switches.h"

#include <string.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/procfs.h"

/* A Node that is killed loses the end of its jitdump. It writes its perf map line by line. */
#define NODE_FLAGS "--perf-prof --perf-basic-prof --interpreted-frames-native-stack"

/* Python takes any number. This spelling tells ours from one that a script sets later. */
#define PYTHON_ON "001"

/* Tells the command's descendants from other processes. */
#define MARK "HOTBIN_JIT_DIR"

#define NODE_LITTER (LITTER_NODE_DUMP | LITTER_NODE_LOGS | LITTER_NODE_MAP)

static bool is_set(const char *name)
{
	const char *value = getenv(name);
	return value && *value;
}

/* Takes NAME alone, or NAME=VALUE. Gives "" for a variable that is not set. */
static const char *find_variable(struct buffer *block, const char *name)
{
	const char *start = buffer_text(block);
	size_t length = strcspn(name, "=");
	for (const char *at = start; !block->failed && at < start + block->bytes.count;
	     at += strlen(at) + 1) {
		if (strncmp(at, name, length) == 0 && at[length] == '=')
			return at + length + 1;
	}
	return "";
}

static void set(struct buffer *block, const char *name, const char *value)
{
	buffer_printf(block, "%s=%s", name, value);
	buffer_put_u8(block, 0);
}

static void set_default(struct buffer *block, const char *name, const char *value)
{
	if (!is_set(name))
		set(block, name, value);
}

/* Ends a variable of options. The user's go last, because the last of two contrary ones wins. */
static void end_options(struct buffer *block, const char *name)
{
	if (is_set(name))
		buffer_printf(block, " %s", getenv(name));
	buffer_put_u8(block, 0);
}

bool switches_can_carry(const char *path)
{
	return !strpbrk(path, "\"=,");
}

static void set_java(struct buffer *block, const char *directory, const char *agent)
{
	buffer_put_text(block, "JAVA_TOOL_OPTIONS=-XX:+PreserveFramePointer");
	if (agent) {
		/* Scripts that split the variable by themselves know nothing of quotes. */
		const char *quote =
			strpbrk(agent, " \t\n'") || strpbrk(directory, " \t\n'") ? "\"" : "";
		buffer_printf(block, " %s-agentpath:%s=%s%s", quote, agent, directory, quote);
	}
	end_options(block, "JAVA_TOOL_OPTIONS");
}

static void set_dotnet(struct buffer *block, const char *directory)
{
	static const char jitdump_only[] = "2";
	static const char single_stubs[] = "2";
	if (is_set("DOTNET_PerfMapEnabled") || is_set("COMPlus_PerfMapEnabled"))
		return;

	set(block, "DOTNET_PerfMapEnabled", jitdump_only);
	/* .NET 10 gives up on its jitdump in the middle of the record for a block of stubs. */
	set_default(block, "DOTNET_PerfMapStubGranularity", single_stubs);
	if (!is_set("COMPlus_PerfMapJitDumpPath"))
		set_default(block, "DOTNET_PerfMapJitDumpPath", directory);
}

struct error *switches_init(struct switches *switches, const char *directory, const char *agent)
{
	struct buffer *block = &switches->block;
	set(block, MARK, directory);
	set_java(block, directory, agent);
	buffer_put_text(block, "NODE_OPTIONS=" NODE_FLAGS);
	end_options(block, "NODE_OPTIONS");
	set_default(block, "PYTHONPERFSUPPORT", PYTHON_ON);
	set_dotnet(block, directory);
	set_default(block, "JITDUMPDIR", directory);

	for (char **variable = environ; *variable; variable++) {
		if (!*find_variable(block, *variable))
			buffer_put(block, *variable, strlen(*variable) + 1);
	}
	char *start = buffer_text(block);
	TRY(buffer_check(block));

	for (char *at = start; at < start + block->bytes.count; at += strlen(at) + 1)
		TRY(vector_push(&switches->environment, at));
	return vector_push(&switches->environment, NULL);
}

void switches_deinit(struct switches *switches)
{
	vector_deinit(&switches->environment);
	buffer_deinit(&switches->block);
}

static unsigned asked_by_word(const char *word)
{
	static const char *const logging[] = {
		"--prof",
		"--prof-cpp",
		"--ll-prof",
		"--log",
		"--logfile",
		"--log-all",
		"--log-code",
		"--log-deopt",
		"--log-ic",
		"--log-maps",
		"--log-source-code",
		"--log-function-events",
		"--log-timer-events",
	};

	if (strcmp(word, "--perf-prof") == 0)
		return LITTER_NODE_DUMP | LITTER_NODE_LOGS;
	if (text_starts_with(word, "--perf-basic-prof"))
		return LITTER_NODE_MAP | LITTER_NODE_LOGS;
	if (text_starts_with(word, "-Xperf"))
		return LITTER_PYTHON_MAP;
	for (size_t i = 0; i < ARRAY_COUNT(logging); i++) {
		if (strcmp(word, logging[i]) == 0)
			return LITTER_NODE_LOGS;
	}
	return 0;
}

/* Splits `text` finely enough to find the options inside a shell's command too. */
static unsigned asked_by(struct buffer *text)
{
	const char *previous = "";
	unsigned kinds = 0;

	FOR_EACH(byte, &text->bytes) {
		if (*byte == '_')
			*byte = '-';
		else if (!*byte)
			*byte = ' ';
	}
	for (char *rest = buffer_text(text), *word; (word = strsep(&rest, " \t\n\"'=;"));) {
		kinds |= asked_by_word(word);
		if (strcmp(previous, "-X") == 0 && text_starts_with(word, "perf"))
			kinds |= LITTER_PYTHON_MAP;
		if (*word)
			previous = word;
	}
	return kinds;
}

static struct error *judge(struct buffer *words, struct buffer *variables, const char *directory,
			   unsigned *kinds)
{
	const char *node = find_variable(variables, "NODE_OPTIONS");
	const char *ours = strstr(node, NODE_FLAGS);

	*kinds = 0;
	if (strcmp(find_variable(variables, MARK), directory) != 0)
		return buffer_check(variables);
	if (ours) {
		*kinds |= NODE_LITTER;
		buffer_printf(words, " %.*s %s", (int)(ours - node), node,
			      ours + strlen(NODE_FLAGS));
	}
	if (strcmp(find_variable(variables, "PYTHONPERFSUPPORT"), PYTHON_ON) == 0)
		*kinds |= LITTER_PYTHON_MAP;
	TRY(buffer_check(words));
	*kinds &= ~asked_by(words);
	return NULL;
}

struct error *switches_judge_command(struct switches *switches, const char *const *argv,
				     const char *directory, unsigned *kinds)
{
	AUTO_BUFFER struct buffer words = { 0 };
	for (; *argv; argv++)
		buffer_printf(&words, "%s ", *argv);
	return judge(&words, &switches->block, directory, kinds);
}

struct error *switches_judge_process(uint32_t tid, const char *directory, unsigned *kinds)
{
	AUTO_BUFFER struct buffer words = { 0 };
	AUTO_BUFFER struct buffer variables = { 0 };
	char path[PROCFS_PATH_SIZE];

	struct error *err = file_read_whole(procfs_path(path, tid, "environ"), 8 * MIB, &variables);
	if (!err)
		err = file_read_whole(procfs_path(path, tid, "cmdline"), 8 * MIB, &words);
	if (err || !words.bytes.count)
		return error_ignore_unless_oom(err);
	return judge(&words, &variables, directory, kinds);
}
