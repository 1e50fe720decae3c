// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/member.h"

#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "libbase/cursor.h"
#include "libbase/file.h"

#define PAGE_BYTES (4 * KIB) /* the smallest that any CPU has */
#define ZIP_HEADER_MAGIC "PK\3\4"

enum {
	MAX_SEGMENTS = 128,
	MAX_SECTIONS = 1024,

	ZIP_HEADER_BYTES = 30,
	ZIP_NAME_SIZE_AT = 26,
	ZIP_MAX_PREFIX_BYTES = ZIP_HEADER_BYTES + PATH_MAX + UINT16_MAX,
};

/* What a program header or a section header says about the file's bytes. */
struct part {
	uint32_t type;
	uint32_t segment_flags;
	uint64_t offset;
	uint64_t size;
};

struct header_table {
	uint64_t offset;
	uint16_t entry_size;
	uint16_t count;
};

/* What may be an ELF file, at some page of a container. */
struct candidate {
	int fd;
	struct file_offset start;
	uint64_t room; /* up to the container's end */
	bool is_64bit;
	struct header_table segments;
	struct header_table sections;
};

static uint64_t read_word(const struct candidate *elf, struct cursor *in)
{
	return elf->is_64bit ? cursor_u64(in) : cursor_u32(in);
}

static struct cursor read_bytes(const struct candidate *elf, uint64_t offset, void *bytes,
				size_t size)
{
	ssize_t got = offset < elf->room
			      ? file_read_at(elf->fd, bytes, size, elf->start.value + offset)
			      : 0;
	return cursor_over(bytes, (size_t)MAX(got, 0));
}

static bool open_candidate(struct candidate *elf, int fd, struct file_offset start,
			   const struct stat *status)
{
	uint64_t file_size = (uint64_t)status->st_size;
	*elf = (struct candidate){ .fd = fd,
				   .start = start,
				   .room = file_size - MIN(start.value, file_size) };

	uint8_t bytes[sizeof(Elf64_Ehdr)];
	struct cursor in = read_bytes(elf, 0, bytes, sizeof(bytes));
	const uint8_t *ident = cursor_bytes(&in, EI_NIDENT);
	if (!ident || memcmp(ident, ELFMAG, SELFMAG) != 0)
		return false;

	elf->is_64bit = ident[EI_CLASS] == ELFCLASS64;
	cursor_u64(&in);     /* e_type, e_machine and e_version */
	read_word(elf, &in); /* e_entry */
	elf->segments.offset = read_word(elf, &in);
	elf->sections.offset = read_word(elf, &in);
	cursor_u32(&in); /* e_flags */
	cursor_u16(&in); /* e_ehsize */
	elf->segments.entry_size = cursor_u16(&in);
	elf->segments.count = cursor_u16(&in);
	elf->sections.entry_size = cursor_u16(&in);
	elf->sections.count = cursor_u16(&in);
	return !in.failed && elf->segments.count <= MAX_SEGMENTS;
}

static struct part read_segment(const struct candidate *elf, uint64_t index)
{
	uint8_t bytes[sizeof(Elf64_Phdr)];
	struct cursor in = read_bytes(elf, elf->segments.offset + index * elf->segments.entry_size,
				      bytes, sizeof(bytes));
	struct part segment = { .type = cursor_u32(&in) };

	if (elf->is_64bit)
		segment.segment_flags = cursor_u32(&in);
	segment.offset = read_word(elf, &in);
	read_word(elf, &in); /* p_vaddr */
	read_word(elf, &in); /* p_paddr */
	segment.size = read_word(elf, &in);
	read_word(elf, &in); /* p_memsz */
	if (!elf->is_64bit)
		segment.segment_flags = cursor_u32(&in);
	return segment;
}

static struct part read_section(const struct candidate *elf, uint64_t index)
{
	uint8_t bytes[sizeof(Elf64_Shdr)];
	struct cursor in = read_bytes(elf, elf->sections.offset + index * elf->sections.entry_size,
				      bytes, sizeof(bytes));

	cursor_u32(&in); /* sh_name */
	struct part section = { .type = cursor_u32(&in) };
	read_word(elf, &in); /* sh_flags */
	read_word(elf, &in); /* sh_addr */
	section.offset = read_word(elf, &in);
	section.size = read_word(elf, &in);
	return section;
}

/* Whether a segment with all of `flags` would be mapped from the container's page at `mapped`. */
static bool loads_page(const struct candidate *elf, struct file_offset mapped, uint32_t flags)
{
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t offset = mapped.value - elf->start.value;

	for (uint64_t i = 0; i < elf->segments.count; i++) {
		struct part segment = read_segment(elf, i);
		if (segment.type == PT_LOAD && (segment.segment_flags & flags) == flags &&
		    offset >= segment.offset / page * page &&
		    offset < segment.offset + segment.size)
			return true;
	}
	return false;
}

static uint64_t extend(const struct candidate *elf, uint64_t end, uint64_t offset, uint64_t size)
{
	return size && offset < elf->room && size <= elf->room - offset ? MAX(end, offset + size)
									: end;
}

/* Most linkers put the section table last, but Go's and patchelf do not. */
static struct elf_member measure(const struct candidate *elf)
{
	uint64_t end = extend(elf, 0, elf->sections.offset,
			      (uint64_t)elf->sections.count * elf->sections.entry_size);

	for (uint64_t i = 0; i < elf->segments.count; i++) {
		struct part segment = read_segment(elf, i);
		end = extend(elf, end, segment.offset, segment.size);
	}
	for (uint64_t i = 0; i < MIN(elf->sections.count, MAX_SECTIONS); i++) {
		struct part section = read_section(elf, i);
		if (section.type != SHT_NOBITS)
			end = extend(elf, end, section.offset, section.size);
	}
	return end ? (struct elf_member){ elf->start, end } : (struct elf_member){ 0 };
}

/* Steps back from `*page` to the nearest page that starts an ELF file. Page 0 does not count. */
static bool find_previous(struct candidate *elf, int fd, const struct stat *status,
			  struct file_offset *page, struct file_offset limit,
			  struct searched_pages *searched)
{
	const struct file_offset end = { page->value + PAGE_BYTES };
	bool is_found = false;

	while (page->value > limit.value && !is_found) {
		if (page->value >= searched->first.value && page->value < searched->end.value)
			*page = searched->first;
		else
			is_found = open_candidate(elf, fd, *page, status);
		page->value -= is_found ? 0 : PAGE_BYTES;
	}

	const struct file_offset first = { page->value + PAGE_BYTES };
	if (end.value - first.value > searched->end.value - searched->first.value)
		*searched = (struct searched_pages){ first, end };
	return is_found;
}

struct elf_member elf_member_find(int fd, struct file_offset mapped,
				  struct searched_pages *searched)
{
	struct stat status;
	struct candidate elf;

	/* JITs map their unlinked scratch files thousands of times, at large offsets. */
	if (!mapped.value || mapped.value % PAGE_BYTES || fstat(fd, &status) < 0 ||
	    !status.st_nlink || mapped.value >= (uint64_t)status.st_size)
		return (struct elf_member){ 0 };

	/* A program may be a container too, with a library in its data or appended to it. */
	if (open_candidate(&elf, fd, (struct file_offset){ 0 }, &status) &&
	    loads_page(&elf, mapped, PF_X))
		return (struct elf_member){ 0 };

	/* The nearest ELF file may be mere data of the member, such as code for a GPU. */
	const struct file_offset limit = { mapped.value -
					   MIN(mapped.value, MEMBER_MAX_SEARCH_BYTES) };
	for (struct file_offset page = mapped;
	     find_previous(&elf, fd, &status, &page, limit, searched); page.value -= PAGE_BYTES) {
		if (loads_page(&elf, mapped, 0))
			return measure(&elf);
	}
	return (struct elf_member){ 0 };
}

/* A member follows its local header, its name, and an extra field that holds the padding. */
static struct cursor find_zip_name(struct cursor prefix)
{
	for (size_t distance = ZIP_HEADER_BYTES; distance <= prefix.left; distance++) {
		struct cursor header = cursor_over(prefix.at + prefix.left - distance, distance);
		if (memcmp(header.at, ZIP_HEADER_MAGIC, strlen(ZIP_HEADER_MAGIC)) != 0)
			continue;

		cursor_bytes(&header, ZIP_NAME_SIZE_AT);
		size_t name_size = cursor_u16(&header);
		size_t extra_size = cursor_u16(&header);
		if (name_size + extra_size == header.left && !memchr(header.at, 0, name_size))
			return cursor_slice(&header, name_size);
	}
	return (struct cursor){ 0 };
}

void elf_member_put_name(struct buffer *name, int fd, struct elf_member member)
{
	AUTO_BUFFER struct buffer prefix = { 0 };
	size_t size = (size_t)MIN(member.start.value, ZIP_MAX_PREFIX_BYTES);
	uint8_t *bytes = buffer_extend(&prefix, size);
	struct cursor found = { 0 };

	name->failed |= prefix.failed;
	if (bytes && file_read_at(fd, bytes, size, member.start.value - size) == (ssize_t)size)
		found = find_zip_name(cursor_over(bytes, size));
	if (found.left)
		buffer_put(name, found.at, found.left);
	else
		buffer_printf(name, "0x%" PRIx64, member.start.value);
}

static struct error *find_by_name(int fd, const struct stat *status, const char *name,
				  struct elf_member *member)
{
	struct searched_pages searched = { 0 };
	struct candidate elf;

	for (struct file_offset page = { (uint64_t)status->st_size / PAGE_BYTES * PAGE_BYTES };
	     find_previous(&elf, fd, status, &page, (struct file_offset){ 0 }, &searched);
	     page.value -= PAGE_BYTES) {
		AUTO_BUFFER struct buffer found = { 0 };
		*member = measure(&elf);
		elf_member_put_name(&found, fd, *member);
		const char *text = buffer_text(&found);
		TRY(buffer_check(&found));
		if (member->size && strcmp(text, name) == 0)
			return NULL;
	}
	return error_new("it is no longer in that file");
}

static bool copy_member(int to, int from, struct elf_member member)
{
	const off_t end = (off_t)(member.start.value + member.size);
	ssize_t sent = 1;
	for (off_t at = (off_t)member.start.value; sent > 0 && at < end;)
		sent = sendfile(to, from, &at, (size_t)MIN(end - at, INT_MAX));
	return sent >= 0;
}

struct error *elf_member_extract(int fd, const char *name, int *copy)
{
	struct stat status;
	struct elf_member member = { 0 };
	if (fstat(fd, &status) < 0)
		return error_errno(errno, "it cannot be read");
	TRY(find_by_name(fd, &status, name, &member));

	AUTO_CLOSE int memory = memfd_create("member", MFD_CLOEXEC);
	const struct timespec times[] = { status.st_atim, status.st_mtim };
	if (memory < 0 || !copy_member(memory, fd, member) || futimens(memory, times) < 0)
		return error_errno(errno, "it cannot be copied out of that file");
	*copy = file_take(&memory);
	return NULL;
}
