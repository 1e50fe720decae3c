// SPDX-License-Identifier: GPL-3.0-or-later
#include "tests/unit/report/fixture.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <pty.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/command.h"
#include "libbase/file.h"
#include "libsession/directory.h"
#include "libsession/writer.h"
#include "report/commands/commands.h"
#include "report/debug/sandbox.h"

static string_id text_id(struct fixture *fixture, const char *text)
{
	string_id id;
	assert_ok(string_pool_add(&fixture->profile.strings, text, &id));
	return id;
}

static void start_profile(struct fixture *fixture)
{
	profile_deinit(&fixture->profile);
	assert_ok(profile_init(&fixture->profile));
	struct profile_run run = {
		.architecture = text_id(fixture, "x86_64"),
		.cpu_model = text_id(fixture, "Test CPU"),
		.cpu_khz = 2245780,
	};
	uint32_t id;
	assert_ok(profile_define(&fixture->profile.runs, &run, &id));
}

int fixture_enter(void **state)
{
	struct fixture *fixture = calloc(1, sizeof(*fixture));
	if (!fixture)
		return -1;
	*state = fixture;
	start_profile(fixture);
	return scratch_enter(&fixture->scratch) || mkdir(SESSION_DEFAULT_DIRECTORY, S_IRWXU);
}

int fixture_leave(void **state)
{
	AUTO_FREE struct fixture *fixture = *state;
	profile_deinit(&fixture->profile);
	buffer_deinit(&fixture->out_bytes);
	buffer_deinit(&fixture->err_bytes);
	return scratch_leave(&fixture->scratch);
}

static node_id define_node(struct fixture *fixture, const struct made_hits *hits, node_id caller,
			   source_id source, enum frame_flag flags)
{
	struct profile *profile = &fixture->profile;
	struct profile_image image = {
		.path = text_id(fixture, hits->image ? hits->image : "[unknown]"),
		.build_id = text_id(fixture, hits->build_id),
		.problem = text_id(fixture, hits->problem),
		.kind = hits->image && !hits->kind ? IMAGE_FILE : hits->kind,
		.pid = hits->kind == IMAGE_JIT && !hits->stack ? hits->pid : 0,
	};
	struct profile_frame frame = { .address = { hits->address ? hits->address : hits->start },
				       .source = source,
				       .flags = flags };
	assert_ok(profile_define(&profile->images, &image, &frame.image));

	if (hits->symbol || hits->start) {
		struct profile_symbol symbol = {
			.start = { hits->start },
			.size = 0x100,
			.image = frame.image,
			.name = text_id(fixture, hits->symbol),
			.code = hits->kind == IMAGE_JIT && !flags ? text_id(fixture, "\x90\xc3")
								  : 0,
		};
		assert_ok(profile_define(&profile->symbols, &symbol, &frame.symbol));
	}
	struct profile_node node = { .caller = caller };
	node_id id;
	assert_ok(profile_define(&profile->frames, &frame, &node.frame));
	assert_ok(profile_define(&profile->nodes, &node, &id));
	return id;
}

static source_id define_source(struct fixture *fixture, const char *function, source_id call)
{
	AUTO_BUFFER struct buffer file = { 0 };
	buffer_printf(&file, "/src/%s.c", function);
	struct profile_source source = {
		.function = text_id(fixture, function),
		.file = text_id(fixture, buffer_text(&file)),
		.line = 7,
		.inlined_into = call,
	};
	source_id id;
	assert_ok(profile_define(&fixture->profile.sources, &source, &id));
	return id;
}

static node_id define_interpreted(struct fixture *fixture, uint32_t pid, node_id caller, char *text)
{
	const char *name = strsep(&text, "#");
	struct profile_source source = {
		.function = text_id(fixture, name),
		.file = text_id(fixture, strrchr(name, ':') + 1),
		.line = (uint32_t)strtoul(text, NULL, 10),
	};
	source_id id;
	assert_ok(profile_define(&fixture->profile.sources, &source, &id));

	struct made_hits hits = { .image = "[jit]", .symbol = name, .kind = IMAGE_JIT, .pid = pid };
	hits.start = (uint64_t)pid << 32 | source.function << 8;
	return define_node(fixture, &hits, caller, id, FRAME_INTERPRETED | FRAME_CALLER);
}

/* The frames carry their own positions, as generated code does, so that no binary is needed. */
static node_id define_compiled(struct fixture *fixture, struct made_hits hits, node_id caller,
			       char *text)
{
	bool has_line = !strchr(text, '!');
	char *image = strsep(&text, "!");
	char *functions = strsep(&image, "@");
	if (image) {
		hits.image = image;
		hits.kind = IMAGE_FILE;
	}

	source_id source = 0;
	hits.symbol = functions;
	while (functions && has_line)
		source = define_source(fixture, strsep(&functions, "+"), source);
	return define_node(fixture, &hits, caller, source, 0);
}

static node_id define_stack(struct fixture *fixture, struct made_hits hits)
{
	AUTO_FREE char *copy = strdup(hits.stack);
	node_id node = 0;

	for (char *rest = copy; rest;) {
		char *frame = strsep(&rest, " ");
		node = strchr(frame, '#') ? define_interpreted(fixture, hits.pid, node, frame)
					  : define_compiled(fixture, hits, node, frame);
	}
	return node;
}

void add_hits(struct fixture *fixture, struct made_hits hits)
{
	uint64_t period = hits.period ? hits.period : 1000000;
	struct profile_event event = {
		.key.name = text_id(fixture, hits.event ? hits.event : "cpu-clock"),
		.key.config = 1,
		.description = text_id(fixture, "CPU time"),
		.period = period,
	};
	if (hits.state) {
		event.key.name = text_id(fixture, "wall-clock");
		event.key.type = PERF_TYPE_SOFTWARE;
		event.flags = EVENT_WALL | EVENT_USER;
	}
	struct profile_task task = {
		.pid = hits.pid,
		.tid = hits.tid ? hits.tid : hits.pid,
		.comm = text_id(fixture, hits.comm ? hits.comm : "app"),
		.application = text_id(fixture, hits.application ? hits.application : "/bin/app"),
		.parent_pid = hits.parent_pid,
		.parent_comm = text_id(fixture, hits.parent_comm),
		.user = text_id(fixture, hits.user),
		.uid = hits.uid,
	};
	struct sample_key site = { .cpu = hits.cpu, .state = hits.state };
	if (hits.stack) {
		site.node = define_stack(fixture, hits);
		site.stack_end = hits.end ? hits.end : STACK_WHOLE;
	} else {
		site.node = define_node(fixture, &hits, 0, 0, 0);
	}
	assert_ok(profile_define_event(&fixture->profile, &event, &site.event));
	assert_ok(profile_define(&fixture->profile.tasks, &task, &site.task));
	if (hits.link.wall_time)
		assert_ok(profile_define(&fixture->profile.links, &hits.link, &site.link));

	struct sample_key counted = site;
	counted.link = hits.time ? 0 : site.link;
	counted.second = hits.second;
	assert_ok(profile_add_count(&fixture->profile, &counted,
				    (struct weight){ hits.samples, hits.samples * period }));
	if (hits.time)
		assert_ok(vector_push(&fixture->profile.trace,
				      (struct profile_sample){ hits.time, hits.samples * period,
							       site, hits.samples - 1 }));
}

void save_as(struct fixture *fixture, const char *name, bool is_whole)
{
	AUTO_BUFFER struct buffer path = { 0 };
	buffer_printf(&path, SESSION_DEFAULT_DIRECTORY "/%s", name);
	AUTO_CLOSE int fd = open(buffer_text(&path), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
	assert_true(lseek(fd, 0, SEEK_END) >= 0);

	CLEANUP(session_writer_deinit) struct session_writer writer = { 0 };
	assert_ok(session_writer_init(&writer, fd));
	assert_ok((is_whole ? session_writer_finish : session_writer_flush)(&writer,
									    &fixture->profile));
	start_profile(fixture);
}

void save(struct fixture *fixture)
{
	save_as(fixture, SESSION_CURRENT, true);
}

/* These replace the library's: commands run in the test's process, which must keep its user. */
struct error *sandbox_enter(struct sandbox *sandbox)
{
	(void)sandbox;
	return NULL;
}

void sandbox_prepare(struct sandbox *sandbox)
{
	(void)sandbox;
}

void sandbox_deinit(struct sandbox *sandbox)
{
	(void)sandbox;
}

/* Returns a copy of the old descriptor. */
static int divert(int fd, const char *path)
{
	AUTO_CLOSE int file =
		open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, DEFFILEMODE);
	int old = dup(fd);
	assert_int_equal(dup2(file, fd), fd);
	return old;
}

static void restore(int fd, int old)
{
	assert_int_equal(dup2(old, fd), fd);
	file_close(&old);
}

static const char *read_back(const char *path, struct buffer *bytes)
{
	assert_ok(file_read_whole(path, 64 * MIB, bytes));
	return buffer_text(bytes);
}

static struct error *run_command(int argc, const char **argv)
{
	const char *name = argc ? argv[0] : "report";

	if (strcmp(name, "export") == 0)
		return export_command(argc, argv);
	if (strcmp(name, "annotate") == 0)
		return annotate_command(argc, argv);
	if (strcmp(name, "script") == 0)
		return script_command(argc, argv);
	return strcmp(name, "merge") == 0 ? merge_command(argc, argv) : report_command(argc, argv);
}

static void run_into(struct fixture *fixture, const char **argv, const char *out_path)
{
	int argc = 0;
	while (argv[argc])
		argc++;

	assert_int_equal(fflush(NULL), 0);
	int old_out = divert(STDOUT_FILENO, out_path);
	int old_err = divert(STDERR_FILENO, "stderr");
	fixture->status = (int)command_finish(run_command(argc, argv));
	restore(STDERR_FILENO, old_err);
	restore(STDOUT_FILENO, old_out);
	fixture->err = read_back("stderr", &fixture->err_bytes);
}

const char *run_report(struct fixture *fixture, const char **argv)
{
	run_into(fixture, argv, "stdout");
	fixture->out = read_back("stdout", &fixture->out_bytes);
	return fixture->out;
}

const char *run_report_on_terminal(struct fixture *fixture, const char **argv)
{
	AUTO_CLOSE int master = -1;
	int slave;
	assert_int_equal(openpty(&master, &slave, NULL, &(struct termios){ .c_cflag = CS8 }, NULL),
			 0);
	assert_false(setenv("COLUMNS", "120", true) || setenv("NO_COLOR", "1", true) ||
		     setenv("HOTBIN_PAGER", "", true));
	run_into(fixture, argv, ptsname(master));
	file_close(&slave);

	char bytes[256];
	buffer_clear(&fixture->out_bytes);
	for (ssize_t size; (size = read(master, bytes, sizeof(bytes))) > 0;)
		buffer_put(&fixture->out_bytes, bytes, (size_t)size);
	fixture->out = buffer_text(&fixture->out_bytes);
	return fixture->out;
}
