// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/perf_map.h"

#include <fcntl.h>
#include <stdio.h>

#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libbase/table.h"
#include "libbase/text.h"

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define PIECE_BYTES (2 * JIT_NAME_MAX_BYTES)
#define MAX_FILE_BYTES (1024 * MIB)
#define MAX_MAP_BYTES (256 * MIB)

/*
 * Above this total, only small maps are read further. One process with a huge map then does not
 * leave the small maps of other processes unread.
 */
#define MAX_ALL_MAPS_BYTES (512 * MIB)
#define SMALL_MAP_BYTES MIB

/* PERF_MAP_READ_SOME stops after this much: some 50,000 lines, and tens of milliseconds. */
#define SLICE_BYTES (4 * MIB)

enum {
	END_BYTES = 1024
};

void perf_map_init(struct perf_map *map, struct perf_map_owner owner, uint64_t *last_serial)
{
	*map = (struct perf_map){
		.owner = owner,
		.last_serial = last_serial,
		.names = UNTIMED_CODE_EMPTY,
		.fd = -1,
	};
	snprintf(map->name, sizeof(map->name), "perf-%u.map", owner.pid);
}

void perf_map_deinit(struct perf_map *map)
{
	*map->owner.all_maps_bytes -= map->bytes;
	untimed_code_deinit(&map->names);
	range_map_deinit(&map->disputed);
	file_close(&map->fd);
	tmp_directory_deinit(&map->owner.directory);
}

static bool scan_number(const char **at, uint64_t *value)
{
	if (!text_scan_u64(at, 16, value) || !strspn(*at, BLANKS))
		return false;
	*at += strspn(*at, BLANKS);
	return true;
}

/* Adds code whose line may be newer than the fork. */
static struct error *add_uncertain(struct perf_map *map, struct jit_code *code)
{
	struct range range = jit_code_range(code);
	const struct range *old = range_map_find_overlap(&map->names.code, range);
	if (!old)
		return untimed_code_add(&map->names, code);

	const struct jit_code *earlier = old->value;
	range.value = NULL;
	return strcmp(earlier->name, code->name) == 0 ? NULL
						      : range_map_insert(&map->disputed, range);
}

static struct error *add_line(struct perf_map *map, char *line, uint64_t offset)
{
	for (size_t length = strlen(line); length && strchr(BLANKS, line[length - 1]);)
		line[--length] = '\0';

	const char *at =
		line + (text_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	at += strspn(at, BLANKS);
	if (!*at)
		return NULL;

	struct runtime_addr start;
	uint64_t size;
	if (!scan_number(&at, &start.value) || !scan_number(&at, &size)) {
		map->skipped++;
		return NULL;
	}

	CLEANUP(jit_code_drop) struct jit_code *code = jit_code_create(start, size, at);
	TRY_ALLOC(code);
	code->serial = ++*map->last_serial;
	if (map->is_inherited && offset >= map->certain_size)
		return add_uncertain(map, code);
	return untimed_code_add(&map->names, code);
}

static uint64_t hash_ends(const struct perf_map *map, uint64_t end)
{
	uint8_t ends[2][END_BYTES] = { 0 };
	size_t size = (size_t)MIN(end, END_BYTES);
	if (file_read_at(map->fd, ends[0], size, 0) < 0 ||
	    file_read_at(map->fd, ends[1], size, end - size) < 0)
		return 0;
	return XXH3_64bits(ends, sizeof(ends));
}

static void restart_reading(struct perf_map *map)
{
	map->size = 0;
	map->position = map->first = 0;
	memset(map->history, 0, sizeof(map->history));
	map->skipped = 0;
	map->is_stale = false;
	map->is_behind = false;
	map->problem = NULL;
}

/* Anyone may put anything under that name in /tmp. */
static const char *find_problem(const struct perf_map *map, const struct stat *status)
{
	if (!S_ISREG(status->st_mode) || status->st_nlink > 1)
		return "it is a link, or not a regular file";
	if (status->st_uid != map->owner.uid && status->st_uid != 0)
		return "it belongs to another user";
	return NULL;
}

static void find_file(struct perf_map *map)
{
	struct stat status;
	AUTO_CLOSE int handle = tmp_directory_open(&map->owner.directory, map->name);
	map->lacked_descriptor = handle < 0 && map->fd < 0 && descriptors_ran_out(errno);
	if (handle < 0 || fstat(handle, &status) < 0)
		return;

	if (status.st_ino != map->inode) {
		file_close(&map->fd);
		restart_reading(map);
		map->inode = status.st_ino;
		map->is_usable = false;
	}
	if (map->fd >= 0 || map->problem)
		return;

	/* While no descriptor is held, another user's file can come to have the same inode. */
	map->problem = find_problem(map, &status);
	if (map->problem)
		return;

	map->fd = file_reopen_regular(handle, &status);
	if (map->fd < 0) {
		map->lacked_descriptor = descriptors_ran_out(errno);
		map->problem = map->lacked_descriptor ? NULL : "it cannot be read";
		return;
	}

	bool is_new = !map->is_usable;
	map->is_usable = true;
	if (is_new && clock_nanoseconds(status.st_mtim) < map->owner.started) {
		/*
		 * The content is an earlier program's, so skip it. This process may still append to
		 * the file, or rewrite it with identical lines.
		 */
		map->is_stale = true;
		map->size = map->position = map->first = (uint64_t)status.st_size;
		map->ends_hash = hash_ends(map, map->position);
	}
}

static void charge_memory(struct perf_map *map)
{
	*map->owner.all_maps_bytes -= map->bytes;
	map->bytes = untimed_code_bytes(&map->names);
	*map->owner.all_maps_bytes += map->bytes;
}

static bool must_wait_for_memory(const struct perf_map *map)
{
	return map->bytes > SMALL_MAP_BYTES && *map->owner.all_maps_bytes > MAX_ALL_MAPS_BYTES;
}

static struct error *read_piece(struct perf_map *map, char *piece)
{
	size_t size = map->is_inherited ? (size_t)MIN(PIECE_BYTES, map->size - map->position)
					: PIECE_BYTES;
	ssize_t got = file_read_at(map->fd, piece, size, map->position);
	char *line = piece;

	for (char *end; got > 0 && (end = memchr(line, '\n', (size_t)(piece + got - line)));
	     line = end + 1) {
		*end = '\0';
		TRY(add_line(map, line, map->position + (uint64_t)(line - piece)));
	}
	map->position += (uint64_t)(line - piece);
	charge_memory(map);
	if (line == piece && got == (ssize_t)PIECE_BYTES)
		map->problem = "a line is too long";
	else if (map->position > MAX_FILE_BYTES || map->bytes > MAX_MAP_BYTES)
		map->problem = "it is too large";
	map->is_behind = got == (ssize_t)PIECE_BYTES || map->problem;
	return NULL;
}

static struct error *read_lines(struct perf_map *map, enum perf_map_reading reading)
{
	uint64_t end = reading == PERF_MAP_READ_ALL ? UINT64_MAX : map->position + SLICE_BYTES;
	AUTO_FREE char *piece = malloc(PIECE_BYTES);
	TRY_ALLOC(piece);

	map->is_behind = true;
	while (map->is_behind && !map->problem && !must_wait_for_memory(map) && map->position < end)
		TRY(read_piece(map, piece));
	return NULL;
}

static struct error *read_additions(struct perf_map *map, enum perf_map_reading reading)
{
	struct stat status;
	if (map->fd < 0 || map->problem || fstat(map->fd, &status) < 0)
		return NULL;
	bool has_same_size = (uint64_t)status.st_size == map->size;
	bool was_renewed = map->is_stale && has_same_size &&
			   clock_nanoseconds(status.st_mtim) >= map->owner.started;
	if (was_renewed || (map->position && hash_ends(map, map->position) != map->ends_hash))
		restart_reading(map);
	else if (has_same_size && !map->is_behind)
		return NULL;
	map->is_stale = false;
	map->size = (uint64_t)status.st_size;
	memmove(map->history + 1, map->history, sizeof(map->history) - sizeof(*map->history));
	map->history[0] = (struct perf_map_growth){ clock_nanoseconds(status.st_mtim), map->size };

	TRY(read_lines(map, reading));
	map->ends_hash = hash_ends(map, map->position);
	return NULL;
}

static uint64_t size_before(const struct perf_map *map, uint64_t time)
{
	for (size_t i = 0; i < PERF_MAP_HISTORY; i++) {
		if (map->history[i].time + FILE_TIME_LAG <= time)
			return map->history[i].size;
	}
	return 0;
}

void perf_map_inherit(struct perf_map *map, const struct perf_map *source, uint64_t time,
		      uint64_t *last_serial)
{
	const struct perf_map_owner owner = { .directory = TMP_DIRECTORY_NONE,
					      .all_maps_bytes = source->owner.all_maps_bytes };
	perf_map_init(map, owner, last_serial);
	map->is_inherited = true;
	map->fd = source->fd < 0 ? -1 : fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
	if (descriptor_is_in_reserve(map->fd))
		file_close(&map->fd);
	map->lacked_descriptor = map->fd < 0;
	map->position = map->first = source->first;
	map->size = source->is_inherited ? source->size : source->position;
	map->ends_hash = source->ends_hash;
	map->certain_size = source->is_inherited ? source->certain_size : size_before(source, time);
}

/* The ancestor may have written the file anew since the fork. */
static struct error *read_inherited(struct perf_map *map, enum perf_map_reading reading)
{
	if (map->fd < 0 || map->problem || (map->position == map->size && !map->is_behind))
		return NULL;
	if (hash_ends(map, map->size) == map->ends_hash)
		return read_lines(map, reading);
	map->problem = "it was rewritten";
	return NULL;
}

struct jit_code *perf_map_find(const struct perf_map *map, struct runtime_addr address,
			       bool *is_ambiguous)
{
	for (; map && !map->is_behind && !range_map_find(&map->disputed, address);
	     map = map->older) {
		struct jit_code *code = untimed_code_find(&map->names, address, is_ambiguous);
		if (code)
			return code;
	}
	return NULL;
}

const char *perf_map_problem(const struct perf_map *map)
{
	if (!map->problem && map->is_behind && must_wait_for_memory(map))
		return "the perf maps of all processes are too large together";
	return map->problem;
}

struct error *perf_map_poll(struct perf_map *map, enum perf_map_reading reading)
{
	if (map->is_inherited)
		return read_inherited(map, reading);
	find_file(map);
	struct error *err = read_additions(map, reading);
	if (descriptor_is_in_reserve(map->fd))
		file_close(&map->fd);
	return err;
}
