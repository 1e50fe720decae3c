// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libbase/atomic_file.h"
#include "libbase/file.h"
#include "libbase/table.h"

#define FILE_NAME "kallsyms"
#define TEMP_NAME "kallsyms.new"
#define MAX_BYTES (256 * MIB)

struct header {
	char magic[8]; /* changes with the layout of the block */
	struct kernel_cache_key key;
	uint64_t checksum;
};

static bool is_private(int fd, struct stat *status)
{
	return fstat(fd, status) == 0 && status->st_uid == geteuid() &&
	       !(status->st_mode & (S_IRWXG | S_IRWXO));
}

static int open_private(int at, const char *path, bool create)
{
	if (create)
		mkdirat(at, path, S_IRWXU);
	struct stat status;
	AUTO_CLOSE int fd = openat(at, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return fd >= 0 && is_private(fd, &status) ? file_take(&fd) : -1;
}

static int open_default(void)
{
	/*
	 * Under sudo, XDG_RUNTIME_DIR may be another user's, and root should create nothing there.
	 */
	const char *runtime = secure_getenv("XDG_RUNTIME_DIR");
	AUTO_CLOSE int parent =
		runtime && *runtime == '/' ? open_private(AT_FDCWD, runtime, false) : -1;
	int fd = parent < 0 ? -1 : open_private(parent, "hotbin", true);
	if (fd >= 0)
		return fd;

	char path[32];
	snprintf(path, sizeof(path), "/tmp/hotbin-%u", geteuid());
	return open_private(AT_FDCWD, path, true);
}

void kernel_cache_open(struct kernel_cache *cache, const char *directory,
		       const struct kernel_cache_key *key)
{
	*cache = (struct kernel_cache){
		.directory = directory ? open_private(AT_FDCWD, directory, true) : open_default(),
		.key = *key,
	};
}

void kernel_cache_close(struct kernel_cache *cache)
{
	if (cache->mapping)
		munmap(TAKE(cache->mapping), cache->mapping_size);
	file_close(&cache->directory);
}

static struct header header_for(const struct kernel_cache *cache, struct cursor block)
{
	return (struct header){ "hbksym2", cache->key, XXH3_64bits(block.at, block.left) };
}

bool kernel_cache_load(struct kernel_cache *cache, struct cursor *block)
{
	if (cache->directory < 0)
		return false;

	struct stat status;
	AUTO_CLOSE int fd =
		openat(cache->directory, FILE_NAME, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || !is_private(fd, &status) || !S_ISREG(status.st_mode) ||
	    (uint64_t)status.st_size < sizeof(struct header) ||
	    (uint64_t)status.st_size > MAX_BYTES)
		return false;

	/* Safe to map: nobody else can truncate it, and we only ever replace it. */
	size_t size = (size_t)status.st_size;
	void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
	if (mapping == MAP_FAILED)
		return false;

	*block = cursor_over(mapping, size);
	cursor_bytes(block, sizeof(struct header));
	struct header expected = header_for(cache, *block);
	if (memcmp(mapping, &expected, sizeof(expected)) != 0) {
		munmap(mapping, size);
		return false;
	}
	cache->mapping = mapping;
	cache->mapping_size = size;
	return true;
}

void kernel_cache_store(const struct kernel_cache *cache, struct cursor block)
{
	/* The lock allows one fixed temporary name, so killed runs leave at most one file. */
	if (cache->directory < 0 || flock(cache->directory, LOCK_EX | LOCK_NB) < 0)
		return;

	struct header header = header_for(cache, block);
	AUTO_CLOSE int fd = atomic_file_create_named(cache->directory, TEMP_NAME);
	if (fd < 0 || !file_write_all(fd, &header, sizeof(header)) ||
	    !file_write_all(fd, block.at, block.left) ||
	    !atomic_file_publish_named(cache->directory, TEMP_NAME, FILE_NAME))
		unlinkat(cache->directory, TEMP_NAME, 0);
	flock(cache->directory, LOCK_UN);
}
