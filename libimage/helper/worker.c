// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/helper/worker.h"

#include <sys/socket.h>

#include "libbase/file.h"
#include "libbase/packet.h"
#include "libimage/helper/parse.h"
#include "libimage/helper/sandbox.h"

static bool send_block(int channel, const struct buffer *block)
{
	uint64_t size = block->bytes.count;
	return file_write_all(channel, &size, sizeof(size)) &&
	       file_write_all(channel, block->bytes.items, block->bytes.count);
}

/* libelf reads a descriptor from its start, so it gets a member as a copy in memory. */
static struct error *copy_member(struct elf_source *source, struct elf_member member)
{
	uint8_t *bytes = member.size <= SSIZE_MAX
				 ? buffer_extend(&source->memory, (size_t)member.size)
				 : NULL;
	TRY_ALLOC(bytes);
	ssize_t got = file_read_at(source->fd, bytes, (size_t)member.size, member.start.value);
	source->memory.bytes.count = (size_t)MAX(got, 0);
	return NULL;
}

/* Fails only for lack of memory. If the collector hangs up, there is no more to do. */
static struct error *answer(int channel, struct parse_request request, int fd)
{
	CLEANUP(elf_source_deinit) struct elf_source source = { .fd = fd };
	AUTO_DESCRIPTORS struct descriptors debug_files = { 0 };
	if (request.vdso_size) {
		uint8_t *bytes = buffer_extend(&source.memory, request.vdso_size);
		TRY_ALLOC(bytes);
		if (recv(channel, bytes, request.vdso_size, MSG_WAITALL) !=
		    (ssize_t)request.vdso_size)
			return NULL;
	}
	if (request.member.size)
		TRY(copy_member(&source, request.member));

	CLEANUP(parse_deinit) struct parse parse = { .source = &source, .flags = request.flags };
	AUTO_BUFFER struct buffer block = { 0 };
	TRY(parse_headers(&parse, &block));
	if (!send_block(channel, &block) || !descriptors_receive(channel, &debug_files))
		return NULL;

	TRY(parse_contents(&parse, &debug_files, &block));
	/* The collector is about to allocate its copy, perhaps under the same memory limit. */
	parse_deinit(&parse);
	send_block(channel, &block);
	return NULL;
}

int worker_run(int channel, struct helper_greeting confinement)
{
	struct parse_request request;
	int fd;
	if (packet_receive(channel, &request, sizeof(request), &fd) != sizeof(request) ||
	    !sandbox_enter_worker(confinement, request.max_memory))
		return WORKER_EXIT_NOT_STARTED;

	struct error *err = answer(channel, request, fd);
	int status = err ? WORKER_EXIT_NO_MEMORY : 0;
	error_destroy(err);
	return status;
}
