/* SPDX-License-Identifier: MIT */
#include "config.h"

#include "cli/cluster/sealed.h"

#include <string.h>

#include "base/write.h"

#define NAME_DIGITS 32

static char *seal_for(const void *bytes, size_t length)
{
	g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, length);

	return g_strdup_printf(PACKAGE_STRING " %d %s\n", G_BYTE_ORDER, digest);
}

gboolean cp_sealed_write(const char *path, GBytes *content, GError **error)
{
	size_t length;
	const void *bytes = g_bytes_get_data(content, &length);
	g_autofree char *seal = seal_for(bytes, length);
	g_autoptr(GString) file = g_string_new(seal);

	g_string_append_len(file, bytes, (gssize)length);
	return cp_write_file(path, file->str, file->len, error);
}

GBytes *cp_sealed_read(const char *path)
{
	g_autofree char *file = NULL;
	g_autofree char *seal = NULL;
	const char *content;
	size_t length;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    !g_file_get_contents(path, &file, &length, NULL) || !strchr(file, '\n')) {
		return NULL;
	}
	content = strchr(file, '\n') + 1;
	length -= content - file;
	seal = seal_for(content, length);
	return g_str_has_prefix(file, seal) ? g_bytes_new(content, length) : NULL;
}

char *cp_sealed_name(const char *folder, const void *bytes, size_t length, const char *suffix)
{
	g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, length);

	return g_strdup_printf("%s/%.*s.%s", folder, NAME_DIGITS, digest, suffix);
}
