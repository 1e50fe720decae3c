// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/export/compress.h"

#include <libdeflate.h>

struct codec {
	int level; /* below the default, since the user is waiting */
	__typeof__(libdeflate_gzip_compress_bound) *bound;
	__typeof__(libdeflate_gzip_compress) *compress;
};

static struct error *put_compressed(struct buffer *out, const struct buffer *plain,
				    struct codec codec)
{
	TRY(buffer_check(plain));
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(codec.level);
	TRY_ALLOC(compressor);

	size_t room = codec.bound(compressor, plain->bytes.count);
	uint8_t *packed = buffer_extend(out, room);
	if (packed)
		out->bytes.count -= room - codec.compress(compressor, plain->bytes.items,
							  plain->bytes.count, packed, room);
	libdeflate_free_compressor(compressor);
	return buffer_check(out);
}

struct error *gzip_put(struct buffer *out, const struct buffer *plain)
{
	return put_compressed(
		out, plain,
		(struct codec){ 3, libdeflate_gzip_compress_bound, libdeflate_gzip_compress });
}

struct error *zlib_put(struct buffer *out, const struct buffer *plain)
{
	return put_compressed(
		out, plain,
		(struct codec){ 4, libdeflate_zlib_compress_bound, libdeflate_zlib_compress });
}
