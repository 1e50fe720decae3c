// SPDX-License-Identifier: GPL-3.0-or-later
#include "agents/dump_file.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/jitdump.h"

#define MAX_NAMES 1000
#define NAME_BYTES 48
#define MARKER_BYTES sizeof(struct jitdump_header)

/* The linker defines __ehdr_start as the address of this library's own ELF header. */
extern const ElfW(Ehdr) own_elf_header __asm__("__ehdr_start");

/* Returns 0 or an errno value. The SIGXFSZ of a write past RLIMIT_FSIZE never reaches the JVM. */
static int write_guarded(int fd, const void *bytes, size_t size)
{
	sigset_t guarded;
	sigset_t before;
	sigemptyset(&guarded);
	sigaddset(&guarded, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &guarded, &before);

	int errnum = 0;
	for (size_t done = 0; done < size && !errnum;) {
		ssize_t count = write(fd, (const char *)bytes + done, size - done);
		if (count > 0)
			done += (size_t)count;
		else if (count == 0 || errno != EINTR)
			errnum = count ? errno : EIO;
	}

	if (errnum == EFBIG)
		sigtimedwait(&guarded, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return errnum;
}

static void report_error(const char *what, const char *directory, int errnum)
{
	AUTO_BUFFER struct buffer line = { 0 };
	char reason[128];
	buffer_printf(&line, "hotbin: the JVM agent cannot %s%s: %s. %s\n", what, directory,
		      strerror_r(errnum, reason, sizeof(reason)),
		      "To name Java code, give it a directory that is writable, has room, and is "
		      "not mounted noexec.");
	write_guarded(STDERR_FILENO, line.bytes.items, line.bytes.count);
}

/* Returns 0 or an errno value. */
static int write_or_roll_back(struct dump_file *file, const void *bytes, size_t size)
{
	int errnum = write_guarded(file->fd, bytes, size);
	if (!errnum)
		file->size += (off_t)size;
	else if (ftruncate(file->fd, file->size) < 0)
		return errno;
	return errnum;
}

static void close_locked(struct dump_file *file)
{
	if (file->fd < 0)
		return;

	struct jitdump_prefix last = { JITDUMP_CLOSE, sizeof(last), clock_now(CLOCK_MONOTONIC) };
	write_or_roll_back(file, &last, sizeof(last));
	munmap(file->marker, MARKER_BYTES);
	close(file->fd);
	file->fd = -1;
}

/* Never replaces a file: it may belong to a live process with our pid in another pid namespace. */
static int create_in(int directory_fd, char name[static NAME_BYTES])
{
	snprintf(name, NAME_BYTES, "jit-%d.dump", getpid());
	for (int attempt = 1;; attempt++) {
		int fd =
			openat(directory_fd, name, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC,
			       S_IRUSR | S_IWUSR);
		if (fd >= 0 || errno != EEXIST || attempt == MAX_NAMES)
			return fd;
		snprintf(name, NAME_BYTES, "jit-%d-%d.dump", getpid(), attempt);
	}
}

static int write_file_header(struct dump_file *file, uint64_t traits)
{
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	struct {
		struct jitdump_header header;
		struct jitdump_prefix prefix;
		uint64_t traits;
	} opening = {
		.header = { .magic = JITDUMP_MAGIC,
			    .version = JITDUMP_VERSION,
			    .size = sizeof(opening.header),
			    .machine = own_elf_header.e_machine,
			    .pid = (uint32_t)getpid(),
			    .time = now },
		.prefix = { JITDUMP_TRAITS, sizeof(opening.prefix) + sizeof(traits), now },
		.traits = traits,
	};
	return write_or_roll_back(file, &opening, sizeof(opening));
}

/* Returns 0 or an errno value. A failure leaves no file behind. */
static int create_dump(struct dump_file *file, int directory_fd, uint64_t traits)
{
	struct stat directory;
	if (fstat(directory_fd, &directory) < 0)
		return errno;
	file->directory_device = directory.st_dev;
	file->directory_inode = directory.st_ino;

	char name[NAME_BYTES];
	file->fd = create_in(directory_fd, name);
	if (file->fd < 0)
		return errno;

	int errnum = write_file_header(file, traits);
	if (!errnum) {
		file->marker =
			mmap(NULL, MARKER_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, file->fd, 0);
		errnum = file->marker == MAP_FAILED ? errno : 0;
	}
	if (errnum) {
		unlinkat(directory_fd, name, 0);
		close(file->fd);
	}
	return errnum;
}

int dump_file_open(struct dump_file *file, const char *directory, uint64_t traits)
{
	struct dump_file next = DUMP_FILE_CLOSED;
	int directory_fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int errnum = directory_fd < 0 ? errno : create_dump(&next, directory_fd, traits);
	if (directory_fd >= 0)
		close(directory_fd);
	if (errnum) {
		report_error("make a jitdump in ", directory, errnum);
		return errnum;
	}

	pthread_mutex_lock(&file->lock);
	close_locked(file);
	file->fd = next.fd;
	file->size = next.size;
	file->marker = next.marker;
	file->directory_device = next.directory_device;
	file->directory_inode = next.directory_inode;
	pthread_mutex_unlock(&file->lock);
	return 0;
}

bool dump_file_is_in(struct dump_file *file, const char *directory)
{
	struct stat status;
	if (stat(directory, &status) < 0)
		return false;

	pthread_mutex_lock(&file->lock);
	bool is_in = file->fd >= 0 && status.st_dev == file->directory_device &&
		     status.st_ino == file->directory_inode && fstat(file->fd, &status) == 0 &&
		     status.st_nlink > 0;
	pthread_mutex_unlock(&file->lock);
	return is_in;
}

static void set_timestamps(struct buffer *records, uint64_t time)
{
	struct jitdump_prefix prefix;
	for (size_t at = 0; at < records->bytes.count; at += prefix.size) {
		memcpy(&prefix, records->bytes.items + at, sizeof(prefix));
		prefix.time = time;
		memcpy(records->bytes.items + at, &prefix, sizeof(prefix));
	}
}

void dump_file_append(struct dump_file *file, struct buffer *records)
{
	if (records->failed)
		return;

	int errnum = 0;
	pthread_mutex_lock(&file->lock);
	if (file->fd >= 0) {
		/* Reading the clock under the lock keeps the file in time order. */
		set_timestamps(records, clock_now(CLOCK_MONOTONIC));
		errnum = write_or_roll_back(file, records->bytes.items, records->bytes.count);
	}
	if (errnum)
		close_locked(file);
	pthread_mutex_unlock(&file->lock);

	if (errnum)
		report_error("write its jitdump any further", "", errnum);
}

void dump_file_close(struct dump_file *file)
{
	pthread_mutex_lock(&file->lock);
	close_locked(file);
	pthread_mutex_unlock(&file->lock);
}
