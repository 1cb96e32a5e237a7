/* SPDX-License-Identifier: MIT */
#include "base/write.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"

gboolean cp_write_stream(FILE *stream, const char *name, const char *bytes, size_t length,
			 GError **error)
{
	if (!stream || fwrite(bytes, 1, length, stream) != length || fflush(stream) != 0) {
		return cp_fail_input(error,
				     "Cannot write to %s: %s. Choose another place with --output.",
				     name, g_strerror(errno));
	}
	return TRUE;
}

gboolean cp_check_destination(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path ? path : ".");

	return g_file_test(folder, G_FILE_TEST_IS_DIR) ||
	       cp_fail_input(error, "Cannot write %s: there is no folder %s. Make it first.", path,
			     folder);
}

gboolean cp_write_file(const char *path, const char *bytes, size_t length, GError **error)
{
	g_autoptr(GError) cause = NULL;
	/* Renaming over a link would replace the link, not the file that it names. */
	g_autofree char *target = realpath(path, NULL);
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		FILE *stream = fopen(path, "we");
		const gboolean written = cp_write_stream(stream, path, bytes, length, error);

		if (stream) {
			fclose(stream);
		}
		return written;
	}
	if (!g_file_set_contents(target ? target : path, bytes, length, &cause)) {
		return cp_fail_input(
			error, "Cannot write %s: %s. Check that its folder exists and has room.",
			path, g_strerror(errno));
	}
	return TRUE;
}
