/* SPDX-License-Identifier: MIT */
#include "source/bytes.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/error.h"

const char *cp_bytes_read_string(cp_bytes *bytes)
{
	const size_t length = bytes->size ? strnlen((const char *)bytes->data, bytes->size) : 0;
	const cp_bytes text = cp_bytes_take(bytes, length + 1);

	return text.is_overrun ? "" : (const char *)text.data;
}

char *cp_bytes_to_text(const cp_bytes *bytes)
{
	const char *text = bytes->size ? (const char *)bytes->data : "";

	return g_utf8_make_valid(text, strnlen(text, bytes->size));
}

GMappedFile *cp_map_file(const char *path, GError **error)
{
	g_autoptr(GError) cause = NULL;
	GMappedFile *file;
	struct stat status;

	if (stat(path, &status) != 0) {
		cp_fail_input(error, "Cannot open %s: %s.", path, g_strerror(errno));
		return NULL;
	}
	if (!S_ISREG(status.st_mode)) {
		cp_fail_input(error, "%s is not a regular file. Save the recording to one.", path);
		return NULL;
	}
	file = g_mapped_file_new(path, FALSE, &cause);
	if (!file) {
		cp_fail_input(error, "%s.", cause->message);
	}
	return file;
}

cp_bytes cp_bytes_of_file(GMappedFile *file, gboolean is_big_endian)
{
	return (cp_bytes){
		.data = (const uint8_t *)g_mapped_file_get_contents(file),
		.size = g_mapped_file_get_length(file),
		.is_big_endian = is_big_endian,
	};
}
