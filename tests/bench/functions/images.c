/* SPDX-License-Identifier: MIT */
/* Decodes a JPEG and a PNG image with stb_image. Their size, detail and quality all vary. */
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/functions/workload.h"

#define MAX_SIDE 400
#define CHANNELS 3

typedef struct {
	unsigned char bytes[2 * MAX_SIDE * MAX_SIDE * CHANNELS];
	int length;
	int pixel_count;
} image_file;

static image_file jpeg;
static image_file png;
static int wanted_channels;

static void append(void *context, void *data, int length)
{
	image_file *file = context;

	memcpy(file->bytes + file->length, data, length);
	file->length += length;
}

static int draw_side(double scale)
{
	const int side = (int)(scale * (24 + 72 * drand48()));

	return side < MAX_SIDE ? side + 1 : MAX_SIDE;
}

/* Stripes with speckles. */
static void draw_image(image_file *file, double scale)
{
	static unsigned char pixels[MAX_SIDE * MAX_SIDE * CHANNELS];
	const int width = draw_side(scale);
	const int height = draw_side(scale);
	const int period = 3 + (int)(40 * drand48());
	const double speckled_share = 0.01 + 0.09 * drand48();

	for (int index = 0; index < width * height * CHANNELS; index++) {
		const int stripe = (index / CHANNELS % width + index / CHANNELS / width) % period;
		const double speckle = drand48() < speckled_share ? 60 * drand48() : 0;

		pixels[index] = (unsigned char)(190.0 * stripe / period + speckle);
	}
	file->length = 0;
	file->pixel_count = width * height;
	if (file == &jpeg) {
		stbi_write_jpg_to_func(append, file, width, height, CHANNELS, pixels,
				       40 + (int)(58 * drand48()));
	} else {
		stbi_write_png_to_func(append, file, width, height, CHANNELS, pixels, 0);
	}
}

void workload_start(void)
{
	/* Paeth's predictor, which most encoders pick for photographs. */
	stbi_write_force_png_filter = 4;
}

const char *workload_prepare(double scale, int mode)
{
	static char sizes[100];

	draw_image(&jpeg, scale);
	draw_image(&png, scale);
	wanted_channels = mode ? 2 : CHANNELS;
	snprintf(sizes, sizeof(sizes),
		 "@jpeg_pixels=%d @jpeg_bytes=%d @png_pixels=%d @png_bytes=%d", jpeg.pixel_count,
		 jpeg.length, png.pixel_count, png.length);
	return sizes;
}

static int decode(const image_file *file)
{
	int width;
	int height;
	int channels;
	unsigned char *pixels = stbi_load_from_memory(file->bytes, file->length, &width, &height,
						      &channels, wanted_channels);
	const int status = pixels && width * height == file->pixel_count ? 0 : 1;

	stbi_image_free(pixels);
	return status;
}

int workload_run(void)
{
	return decode(&jpeg) || decode(&png);
}
