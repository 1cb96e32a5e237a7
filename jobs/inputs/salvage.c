/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/salvage.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "jobs/inputs/stock.h"

/* A packet starts with a magic number, and states its sizes within this many bytes. */
#define MAGIC_BYTES 4
#define HEADER_BYTES 128
#define MAX_PACKET_BITS (UINT64_C(1) << 35)

void cp_salvage_free(cp_salvage *salvage)
{
	if (salvage) {
		for (size_t index = salvage->made->len; index-- > 0;) {
			g_remove(salvage->made->pdata[index]);
		}
		g_ptr_array_unref(salvage->made);
		g_ptr_array_unref(salvage->folders);
		g_ptr_array_unref(salvage->originals);
		g_ptr_array_unref(salvage->shortened);
		g_free(salvage);
	}
}

/* The path of something to make in `folder`, which goes when the salvage does. */
static char *reserve(cp_salvage *salvage, const char *folder, const char *namesake)
{
	g_autofree char *name = g_path_get_basename(namesake);
	char *path = g_build_filename(folder, name, NULL);

	g_ptr_array_add(salvage->made, path);
	return path;
}

static gboolean link_to(const char *target, const char *link)
{
	g_autofree char *whole = realpath(target, NULL);

	return whole && symlink(whole, link) == 0;
}

/* Whether Babeltrace opens a folder's metadata with this one stream file, or with none. */
static gboolean opens_with(const cp_salvage *salvage, const char *folder, const char *stream)
{
	g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);
	g_autofree char *trial = g_build_filename(salvage->scratch, "trial", NULL);
	g_autofree char *trial_metadata = g_build_filename(trial, "metadata", NULL);
	g_autofree char *trial_stream = g_build_filename(trial, "stream", NULL);
	gboolean opens;

	opens = g_mkdir(trial, 0700) == 0 && link_to(metadata, trial_metadata) &&
		(!stream || link_to(stream, trial_stream)) && cp_stock_opens(trial);
	g_remove(trial_metadata);
	g_remove(trial_stream);
	g_remove(trial);
	return opens;
}

static gboolean opens_alone(const cp_salvage *salvage, const char *stream)
{
	g_autofree char *folder = g_path_get_dirname(stream);

	return opens_with(salvage, folder, stream);
}

static void examine_folder(cp_salvage *salvage, const char *folder)
{
	g_autoptr(GPtrArray) paths = cp_list_folder(folder, NULL);
	g_autofree char *number = g_strdup_printf("%u", salvage->folders->len);
	char *stand_in = reserve(salvage, salvage->scratch, number);

	g_mkdir(stand_in, 0700);
	g_ptr_array_add(salvage->folders, stand_in);
	for (size_t index = 0; paths && index < paths->len; index++) {
		const char *path = paths->pdata[index];
		GStatBuf status;

		if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
			continue;
		}
		if (g_str_has_suffix(path, "/metadata") || opens_alone(salvage, path)) {
			link_to(path, reserve(salvage, stand_in, path));
		} else {
			g_ptr_array_add(salvage->originals, g_strdup(path));
			g_ptr_array_add(salvage->shortened, reserve(salvage, stand_in, path));
		}
	}
}

cp_salvage *cp_salvage_examine(const cp_feed *feed)
{
	char *scratch = g_dir_make_tmp("causalperf-XXXXXX", NULL);
	cp_salvage *salvage;

	if (!scratch) {
		return NULL;
	}
	salvage = g_new0(cp_salvage, 1);
	salvage->scratch = scratch;
	salvage->made = g_ptr_array_new_with_free_func(g_free);
	salvage->folders = g_ptr_array_new();
	salvage->originals = g_ptr_array_new_with_free_func(g_free);
	salvage->shortened = g_ptr_array_new();
	g_ptr_array_add(salvage->made, scratch);
	for (size_t index = 0; index < feed->paths->len; index++) {
		if (opens_with(salvage, feed->paths->pdata[index], NULL)) {
			examine_folder(salvage, feed->paths->pdata[index]);
		}
	}
	if (salvage->originals->len == 0 || salvage->folders->len < feed->paths->len) {
		g_clear_pointer(&salvage, cp_salvage_free);
	}
	return salvage;
}

static size_t find_last_packet(const guchar *bytes, size_t length)
{
	for (size_t start = length - MIN(length, MAGIC_BYTES); start > 0; start--) {
		if (memcmp(bytes + start, bytes, MAGIC_BYTES) == 0) {
			return start;
		}
	}
	return 0;
}

static uint64_t swap_if(gboolean is_swapped, uint64_t value)
{
	return is_swapped ? GUINT64_SWAP_LE_BE(value) : value;
}

/*
 * A packet's header gives the sizes of its content and of itself, in bits and side by side. Only
 * the metadata says where, so each likely place is changed to what is left until the file opens.
 */
static gboolean shrink_packet(const cp_salvage *salvage, const char *path, int descriptor,
			      const guchar *packet, size_t start, size_t length)
{
	const uint64_t bits_left = 8 * (uint64_t)length;
	uint64_t sizes[2];

	for (size_t place = 0; place + sizeof(sizes) <= MIN(length, HEADER_BYTES); place += 4) {
		for (gboolean is_swapped = FALSE; is_swapped <= TRUE; is_swapped++) {
			const off_t offset = (off_t)(start + place);
			uint64_t content_bits;
			uint64_t packet_bits;

			memcpy(sizes, packet + place, sizeof(sizes));
			content_bits = swap_if(is_swapped, sizes[0]);
			packet_bits = swap_if(is_swapped, sizes[1]);
			if (packet_bits <= bits_left || packet_bits > MAX_PACKET_BITS ||
			    packet_bits % 8 != 0 || content_bits > packet_bits) {
				continue;
			}
			sizes[0] = swap_if(is_swapped, MIN(content_bits, bits_left));
			sizes[1] = swap_if(is_swapped, bits_left);
			if (pwrite(descriptor, sizes, sizeof(sizes), offset) > 0 &&
			    opens_alone(salvage, path)) {
				return TRUE;
			}
			if (pwrite(descriptor, packet + place, sizeof(sizes), offset) < 0) {
				return FALSE;
			}
		}
	}
	return FALSE;
}

static gboolean mend_file(const cp_salvage *salvage, const char *original, const char *copy,
			  GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GMappedFile) file = g_mapped_file_new(original, FALSE, &cause);
	const guchar *bytes = file ? (const guchar *)g_mapped_file_get_contents(file) : NULL;
	const size_t length = file ? g_mapped_file_get_length(file) : 0;
	const size_t start = find_last_packet(bytes, length);
	gboolean is_mended;
	int descriptor;

	if (!file || !g_file_set_contents_full(copy, (const char *)bytes, (gssize)length,
					       G_FILE_SET_CONTENTS_NONE, 0600, &cause)) {
		return cp_fail_input(error,
				     "Cannot copy what is left of %s: %s. Check its "
				     "permissions, and that TMPDIR has room.",
				     original, cause->message);
	}
	descriptor = open(copy, O_WRONLY | O_CLOEXEC);
	is_mended =
		shrink_packet(salvage, copy, descriptor, bytes + start, start, length - start) ||
		(ftruncate(descriptor, (off_t)start) == 0 && opens_alone(salvage, copy));
	close(descriptor);
	return is_mended ||
	       cp_fail_input(error,
			     "Nothing of %s can be read, so no window is known to be whole. "
			     "Move it out of the trace to read the other streams.",
			     original);
}

gboolean cp_salvage_mend(cp_salvage *salvage, GError **error)
{
	for (size_t index = 0; index < salvage->originals->len; index++) {
		if (!mend_file(salvage, salvage->originals->pdata[index],
			       salvage->shortened->pdata[index], error)) {
			return FALSE;
		}
	}
	return TRUE;
}
