// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/xz.h"

#include <lzma.h>

struct error *xz_decompress(const struct buffer *compressed, size_t max_bytes, struct buffer *out)
{
	CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&stream, max_bytes, 0);
	stream.next_in = compressed->bytes.items;
	stream.avail_in = compressed->bytes.count;
	while (status == LZMA_OK && out->bytes.count < max_bytes) {
		stream.avail_out = 64 * KIB;
		stream.next_out = buffer_extend(out, stream.avail_out);
		TRY_ALLOC(stream.next_out);
		status = lzma_code(&stream, LZMA_FINISH);
		out->bytes.count -= stream.avail_out;
	}
	return status == LZMA_STREAM_END ? NULL : error_new("it is damaged or too large");
}
