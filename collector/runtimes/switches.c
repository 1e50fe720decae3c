// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/runtimes/switches.h"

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

static struct error *set_default(const char *name, const char *value)
{
	TRY_ALLOC(is_set(name) || setenv(name, value, true) == 0);
	return NULL;
}

/* Ours go first, because the last of two contrary options wins. */
static struct error *prepend(const char *name, const char *options)
{
	AUTO_BUFFER struct buffer value = { 0 };

	buffer_put_text(&value, options);
	if (is_set(name))
		buffer_printf(&value, " %s", getenv(name));
	TRY(buffer_check(&value));
	TRY_ALLOC(setenv(name, buffer_text(&value), true) == 0);
	return NULL;
}

bool switches_can_carry(const char *path)
{
	return !strpbrk(path, "\"=,");
}

static struct error *set_java(const char *directory, const char *agent)
{
	AUTO_BUFFER struct buffer options = { 0 };

	buffer_put_text(&options, "-XX:+PreserveFramePointer");
	if (agent) {
		/* Scripts that split the variable by themselves know nothing of quotes. */
		const char *quote =
			strpbrk(agent, " \t\n'") || strpbrk(directory, " \t\n'") ? "\"" : "";
		buffer_printf(&options, " %s-agentpath:%s=%s%s", quote, agent, directory, quote);
	}
	TRY(buffer_check(&options));
	return prepend("JAVA_TOOL_OPTIONS", buffer_text(&options));
}

static struct error *set_dotnet(const char *directory)
{
	static const char jitdump_only[] = "2";
	static const char single_stubs[] = "2";

	if (is_set("DOTNET_PerfMapEnabled") || is_set("COMPlus_PerfMapEnabled"))
		return NULL;
	TRY(set_default("DOTNET_PerfMapEnabled", jitdump_only));

	/* .NET 10 gives up on its jitdump in the middle of the record for a block of stubs. */
	TRY(set_default("DOTNET_PerfMapStubGranularity", single_stubs));
	return is_set("COMPlus_PerfMapJitDumpPath")
		       ? NULL
		       : set_default("DOTNET_PerfMapJitDumpPath", directory);
}

struct error *switches_set(const char *directory, const char *agent)
{
	TRY_ALLOC(setenv(MARK, directory, true) == 0);
	TRY(set_java(directory, agent));
	TRY(prepend("NODE_OPTIONS", NODE_FLAGS));
	TRY(set_default("PYTHONPERFSUPPORT", PYTHON_ON));
	TRY(set_dotnet(directory));
	return set_default("JITDUMPDIR", directory);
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

/* In a block of strings as /proc has it. Gives "" for a variable that is not set. */
static const char *find_variable(struct buffer *block, const char *prefix)
{
	const char *start = buffer_text(block);
	for (const char *at = start; at < start + block->bytes.count; at += strlen(at) + 1) {
		if (text_starts_with(at, prefix))
			return at + strlen(prefix);
	}
	return "";
}

static struct error *judge(struct buffer *words, struct buffer *variables, const char *directory,
			   unsigned *kinds)
{
	const char *node = find_variable(variables, "NODE_OPTIONS=");
	const char *ours = strstr(node, NODE_FLAGS);

	*kinds = 0;
	if (strcmp(find_variable(variables, MARK "="), directory) != 0)
		return buffer_check(variables);
	if (ours) {
		*kinds |= NODE_LITTER;
		buffer_printf(words, " %.*s %s", (int)(ours - node), node,
			      ours + strlen(NODE_FLAGS));
	}
	if (strcmp(find_variable(variables, "PYTHONPERFSUPPORT="), PYTHON_ON) == 0)
		*kinds |= LITTER_PYTHON_MAP;
	TRY(buffer_check(words));
	*kinds &= ~asked_by(words);
	return NULL;
}

static void put_strings(struct buffer *block, const char *const *strings)
{
	for (; *strings; strings++)
		buffer_put(block, *strings, strlen(*strings) + 1);
}

struct error *switches_judge_command(const char *const *argv, const char *directory,
				     unsigned *kinds)
{
	AUTO_BUFFER struct buffer words = { 0 };
	AUTO_BUFFER struct buffer variables = { 0 };

	put_strings(&words, argv);
	put_strings(&variables, (const char *const *)environ);
	return judge(&words, &variables, directory, kinds);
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
		return error_tolerate(err);
	return judge(&words, &variables, directory, kinds);
}
