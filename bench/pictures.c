// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: pictures FIRST COUNT. Draws that many numbered pictures, and takes each through PNG and
 * JPEG and back. Prints a checksum of the results.
 */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum {
	SIDE = 256,
	CHANNELS = 3,
	PICTURE_BYTES = SIDE * SIDE * CHANNELS,
	JPEG_QUALITY = 85,
};

struct file {
	unsigned char bytes[2 * PICTURE_BYTES];
	size_t size;
};

static void require(int holds)
{
	if (!holds)
		abort();
}

static void append(void *context, void *bytes, int size)
{
	struct file *file = context;
	require((size_t)size <= sizeof(file->bytes) - file->size);
	memcpy(file->bytes + file->size, bytes, (size_t)size);
	file->size += (size_t)size;
}

/* Gradients, with a chequer of noisy patches. */
static void draw(unsigned char *picture, unsigned seed)
{
	unsigned noise = seed;
	for (unsigned i = 0; i < PICTURE_BYTES; i++) {
		unsigned x = i / CHANNELS % SIDE;
		unsigned y = i / CHANNELS / SIDE;
		noise = noise * 1664525 + 1013904223;
		unsigned shade = x * (seed % 5 + i % CHANNELS) / 4 + x * y / (64 + seed % 64);
		picture[i] = (unsigned char)(shade + ((x ^ y) & 32 ? noise >> 28 : 0));
	}
}

/* Leaves the file empty. */
static unsigned decode(struct file *file, unsigned checksum)
{
	int width;
	int height;
	unsigned char *picture = stbi_load_from_memory(file->bytes, (int)file->size, &width,
						       &height, NULL, CHANNELS);
	require(picture && width == SIDE && height == SIDE);
	for (size_t i = 0; i < PICTURE_BYTES; i += 61)
		checksum = checksum * 31 + picture[i];
	stbi_image_free(picture);
	file->size = 0;
	return checksum;
}

int main(int argc, char **argv)
{
	static unsigned char picture[PICTURE_BYTES];
	static struct file file;

	require(argc == 3);
	unsigned seed = (unsigned)strtoul(argv[1], NULL, 10);
	unsigned checksum = 0;
	for (unsigned long left = strtoul(argv[2], NULL, 10); left; left--) {
		draw(picture, seed++);
		require(stbi_write_png_to_func(append, &file, SIDE, SIDE, CHANNELS, picture, 0));
		checksum = decode(&file, checksum);
		require(stbi_write_jpg_to_func(append, &file, SIDE, SIDE, CHANNELS, picture,
					       JPEG_QUALITY));
		checksum = decode(&file, checksum);
	}
	printf("%08x\n", checksum);
	return 0;
}
