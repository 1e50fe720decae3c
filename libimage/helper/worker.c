// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/helper/worker.h"

#include "libimage/helper/parse.h"
#include "libimage/helper/sandbox.h"

static bool send_all(int channel, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t sent =
			protocol_send(channel, (const char *)bytes + done, size - done, NULL);
		if (sent < 0)
			return false;
		done += (size_t)sent;
	}
	return true;
}

static bool send_block(int channel, const struct buffer *block)
{
	uint64_t size = block->bytes.count;
	return send_all(channel, &size, sizeof(size)) &&
	       send_all(channel, block->bytes.items, block->bytes.count);
}

/* Fails only for lack of memory. If the collector hangs up, there is no more to do. */
static struct error *answer(int channel, struct parse_request request, int fd)
{
	CLEANUP(elf_source_deinit) struct elf_source source = { .fd = fd };
	AUTO_DESCRIPTORS struct descriptors debug_files = { 0 };
	if (request.vdso_size) {
		uint8_t *bytes = buffer_extend(&source.memory, request.vdso_size);
		TRY_ALLOC(bytes);
		if (!protocol_receive(channel, bytes, request.vdso_size, &debug_files))
			return NULL;
	}

	CLEANUP(parse_deinit) struct parse parse = { .source = &source, .flags = request.flags };
	AUTO_BUFFER struct buffer block = { 0 };
	char byte;
	TRY(parse_headers(&parse, &block));
	if (!send_block(channel, &block) || !protocol_receive(channel, &byte, 1, &debug_files))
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
	struct descriptors file = { .items = { -1 } };
	if (!protocol_receive(channel, &request, sizeof(request), &file) ||
	    !sandbox_enter_worker(confinement, request.max_memory))
		return WORKER_EXIT_NOT_STARTED;

	struct error *err = answer(channel, request, file.items[0]);
	int status = err ? WORKER_EXIT_NO_MEMORY : 0;
	error_destroy(err);
	return status;
}
