// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/jit.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/procfs.h"

enum {
	MAX_DUMPS = 8,
	MAX_INHERITED_MAPS = 8,
};

/*
 * The modification time, since 1970, below which a perf map is an earlier program's. A file's time
 * lags behind the write, so one from just before the exec may be either program's. It counts as
 * this program's, unless an earlier one may have written it: no name is better than a wrong one.
 */
static uint64_t find_start(uint32_t pid, struct exec_times exec)
{
	if (!exec.latest)
		return procfs_read_start_time(pid);

	/* In this order, a delay between the two readings errs towards too late a start. */
	uint64_t monotonic = clock_now(CLOCK_MONOTONIC);
	uint64_t boot_time = clock_now(CLOCK_REALTIME) - monotonic;
	return MAX(boot_time + exec.latest - FILE_TIME_LAG, boot_time + exec.ended_jit);
}

static struct perf_map_owner find_owner(uint32_t pid, uint32_t tid, struct exec_times exec,
					bool *lacked_descriptor)
{
	struct perf_map_owner owner = { .directory = TMP_DIRECTORY_NONE, .pid = pid };
	struct procfs_status status;
	if (!tid)
		return owner;

	errno = 0;
	bool is_found = false;
	if (procfs_read_status(tid, &status) && status.pid == pid) {
		is_found = tmp_directory_find(&owner.directory, tid);
		owner.pid = status.own_pid;
		owner.uid = status.file_uid;
	}
	*lacked_descriptor = !is_found && descriptors_ran_out(errno);

	/*
	 * The process has probably exited. A perf map in our own /tmp belongs to it if the map has
	 * its pid and is newer than its exec.
	 */
	if (!is_found && exec.latest && owner.pid == pid &&
	    tmp_directory_find(&owner.directory, (uint32_t)getpid()))
		owner.uid = geteuid();
	owner.started = find_start(pid, exec);
	return owner;
}

struct error *jit_create(uint32_t pid, uint32_t tid, struct exec_times exec,
			 size_t *perf_maps_bytes, struct jit **jit)
{
	*jit = malloc(sizeof(**jit));
	TRY_ALLOC(*jit);
	**jit = (struct jit){ .references = 1, .pid = pid };
	struct perf_map_owner owner = find_owner(pid, tid, exec, &(*jit)->lacked_descriptor);
	owner.all_maps_bytes = perf_maps_bytes;
	perf_map_init(&(*jit)->map, owner, &(*jit)->last_serial);
	return NULL;
}

struct jit *jit_ref(struct jit *jit)
{
	jit->references++;
	return jit;
}

void jit_unref(struct jit *jit)
{
	if (!jit || --jit->references)
		return;
	while (jit->replays) {
		struct jitdump_replay *replay = jit->replays;
		jit->replays = replay->sibling;
		replay_deinit(replay);
		free(replay);
	}
	while (jit->map.older) {
		struct perf_map *map = jit->map.older;
		jit->map.older = map->older;
		perf_map_deinit(map);
		free(map);
	}
	perf_map_deinit(&jit->map);
	range_map_deinit(&jit->covered_text);
	free(jit);
}

bool jit_is_dump_path(const char *path)
{
	return fnmatch("jit-[0-9]*.dump", text_base_name(path), 0) == 0;
}

struct error *jit_add_dump(struct jit *jit, int fd, struct jit_dump_options options)
{
	size_t count = 0;
	for (const struct jitdump_replay *known = jit->replays; known; known = known->sibling) {
		if (file_is_same(known->dump.fd, fd))
			return NULL;
		count++;
	}
	if (count == MAX_DUMPS) {
		jit->has_too_many_dumps = true;
		return NULL;
	}

	AUTO_CLOSE int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (copy < 0 || (options.fork.time && descriptor_is_in_reserve(copy))) {
		jit->lacked_descriptor = true;
		return NULL;
	}
	struct jitdump_replay *replay = malloc(sizeof(*replay));
	TRY_ALLOC(replay);
	replay_init(replay, file_take(&copy), options, &jit->last_serial);

	/* The list is searched in order, and inherited names come last. */
	struct jitdump_replay **link = &jit->replays;
	while (options.fork.time && *link)
		link = &(*link)->sibling;
	replay->sibling = *link;
	*link = replay;
	jit->polled_at = 0;
	return NULL;
}

struct error *jit_prepare_fork(struct jit *parent, bool *has_names)
{
	TRY(perf_map_poll(&parent->map, PERF_MAP_READ_ALL));
	*has_names = parent->replays || parent->map.names.code.count || parent->map.older;
	return NULL;
}

static struct error *inherit_maps(struct jit *child, const struct jit *parent, uint64_t time)
{
	const uint64_t boot_time = clock_now(CLOCK_REALTIME) - clock_now(CLOCK_MONOTONIC);
	struct perf_map *last = &child->map;
	size_t count = 0;

	for (const struct perf_map *source = &parent->map; source && count < MAX_INHERITED_MAPS;
	     source = source->older) {
		if (!source->is_inherited && !source->names.code.count)
			continue;
		last->older = malloc(sizeof(*last));
		TRY_ALLOC(last->older);
		last = last->older;
		perf_map_inherit(last, source, boot_time + time, &child->last_serial);
		child->lacked_descriptor |= last->lacked_descriptor;
		count++;
	}
	return NULL;
}

struct error *jit_inherit(struct jit *child, const struct jit *parent, uint64_t time)
{
	for (const struct jitdump_replay *replay = parent->replays; replay;
	     replay = replay->sibling) {
		struct jit_dump_options options = replay->dump.options;
		options.fork = (struct jit_fork){ options.fork.time ? options.fork.time : time,
						  child->map.owner.pid };
		if (!replay->dump.problem)
			TRY(jit_add_dump(child, replay->dump.fd, options));
	}
	return inherit_maps(child, parent, time);
}

void jit_mark_ended(struct jit *jit)
{
	for (struct jitdump_replay *replay = jit->replays; replay; replay = replay->sibling)
		replay->dump.writer_has_ended = !replay->dump.options.fork.time;
}

struct error *jit_poll(struct jit *jit, enum perf_map_reading reading, bool *dump_has_grown)
{
	*dump_has_grown = false;
	for (struct jitdump_replay *replay = jit->replays; replay; replay = replay->sibling)
		*dump_has_grown |= jit_dump_poll(&replay->dump);
	for (struct perf_map *map = &jit->map; map; map = map->older)
		TRY(perf_map_poll(map, reading));
	return NULL;
}

struct error *jit_advance(struct jit *jit, uint64_t time)
{
	for (struct jitdump_replay *replay = jit->replays; replay; replay = replay->sibling)
		TRY(replay_advance(replay, time));
	return NULL;
}

/* An inherited jitdump need never grow again, so it must not hold up the process's own. */
static bool is_secondary(const struct jit *jit, const struct jitdump_replay *replay)
{
	return replay->dump.options.fork.time && replay != jit->replays;
}

bool jit_has_reached(const struct jit *jit, uint64_t time)
{
	for (const struct jitdump_replay *replay = jit->replays; replay; replay = replay->sibling) {
		if (!is_secondary(jit, replay) && replay->latest_time <= time)
			return false;
	}
	return jit->replays != NULL;
}

struct jit_lookup jit_find(const struct jit *jit, struct runtime_addr address, uint64_t time)
{
	for (const struct jitdump_replay *replay = jit->replays; replay; replay = replay->sibling) {
		struct jit_code *code = replay_find(replay, address);
		if (code)
			return (struct jit_lookup){ code, .is_final = replay->latest_time > time };
	}
	return jit_find_again(jit, address, time);
}

struct jit_lookup jit_find_again(const struct jit *jit, struct runtime_addr address, uint64_t time)
{
	struct jit_lookup lookup = { .is_final = jit->replays && !jit->map.is_usable };

	for (const struct jitdump_replay *replay = jit->replays; replay; replay = replay->sibling) {
		struct jit_code *code = replay_find_late(replay, address, time);
		if (!code && is_secondary(jit, replay))
			code = replay_find(replay, address);
		if (code)
			return (struct jit_lookup){ code, .is_final = true };
		lookup.is_final &= replay->latest_time > time + replay_max_delay(replay);
		if (!lookup.code)
			lookup.code =
				untimed_code_find(&replay->untimed, address, &lookup.is_ambiguous);
	}
	if (!lookup.code)
		lookup.code = perf_map_find(&jit->map, address, &lookup.is_ambiguous);
	return lookup;
}

bool jit_omits_frame_pointers(const struct jit *jit, bool presumed)
{
	for (const struct jitdump_replay *replay = jit ? jit->replays : NULL; replay;
	     replay = replay->sibling) {
		uint64_t traits = replay->dump.traits;
		if (traits & (JITDUMP_KEEPS_FRAME_POINTERS | JITDUMP_OMITS_FRAME_POINTERS))
			return traits & JITDUMP_OMITS_FRAME_POINTERS;
	}
	return presumed;
}

struct error *jit_note_covered_text(struct jit *jit, struct range range)
{
	return jit ? range_map_insert(&jit->covered_text, range) : NULL;
}

const char *jit_problem(const struct jit *jit, struct runtime_addr address)
{
	if (range_map_find(&jit->covered_text, address))
		return "it took the place of a file's code, and differs from that or could not be "
		       "compared with it";
	if (jit->lacked_descriptor || jit->map.lacked_descriptor)
		return "its perf map or jitdump could not be opened, because " DESCRIPTORS_RAN_OUT;
	if (jit->has_too_many_dumps)
		return "its process has too many jitdumps, with those that it inherited";

	bool has_problem = false;
	for (const struct perf_map *map = &jit->map; map; map = map->older)
		has_problem |= map->problem || map->is_behind;
	for (const struct jitdump_replay *replay = jit->replays; replay; replay = replay->sibling)
		has_problem |= replay->dump.problem != NULL;
	return has_problem ? "its perf map or jitdump could not be read to the end" : NULL;
}

static void begin_clause(const struct jit *jit, struct buffer *line, const char *file)
{
	if (!line->bytes.count)
		buffer_printf(line, "process %" PRIu32 ": ", jit->pid);
	else
		buffer_put_text(line, "; ");
	buffer_printf(line, "%s: ", file);
}

static void describe(const struct jit *jit, struct buffer *line, const char *file,
		     const char *problem, uint64_t skipped, const char *unit)
{
	if (problem) {
		begin_clause(jit, line, file);
		buffer_printf(line, "not read to its end, because %s", problem);
	} else if (skipped) {
		begin_clause(jit, line, file);
		buffer_printf(line, "skipped %" PRIu64 " malformed or unfinished %s%s", skipped,
			      unit, skipped == 1 ? "" : "s");
	}
}

void jit_describe_errors(const struct jit *jit, struct buffer *line)
{
	const struct perf_map *map = &jit->map;

	for (const struct jitdump_replay *replay = jit->replays; replay; replay = replay->sibling) {
		const struct jit_dump *dump = &replay->dump;
		if (dump->options.fork.time)
			continue; /* its writer's warning covers it */
		describe(jit, line, "its jitdump", dump->problem,
			 dump->skipped + (dump->position < dump->size), "record");
		if (replay->untimed.code.count) {
			begin_clause(jit, line, "its jitdump");
			buffer_put_text(
				line,
				"not on the monotonic clock, so an address has its last name");
		}
	}
	describe(jit, line, map->name, perf_map_problem(map),
		 map->skipped + (map->position < map->size), "line");
}
