/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/files.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define MAX_OPEN_FOLDERS 16

GStrv cp_files_matching(const char *root, const char *pattern)
{
	g_autoptr(GString) escaped_root = g_string_new(NULL);
	g_autofree char *whole = NULL;
	glob_t found = {0};
	GStrv paths;

	for (; *root; root++) {
		g_string_append_printf(escaped_root, "%s%c", strchr("*?[{\\", *root) ? "\\" : "",
				       *root);
	}
	whole = g_build_filename(escaped_root->str, pattern, NULL);
	paths = glob(whole, 0, NULL, &found) == 0 ? g_strdupv(found.gl_pathv) : g_new0(char *, 1);
	globfree(&found);
	return paths;
}

char *cp_file_read_text(const char *path)
{
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

double cp_file_read_number(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *text = cp_file_read_text(path);
	double number;

	return text && cp_parse_number(text, &number) ? number : NAN;
}

gboolean cp_file_write_text(const char *path, const char *text)
{
	const int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_TRUNC);
	gboolean is_written;

	if (descriptor < 0) {
		return FALSE;
	}
	is_written = write(descriptor, text, strlen(text)) == (ssize_t)strlen(text);
	return close(descriptor) == 0 && is_written;
}

char *cp_unused_path(const char *stem, const char *infix, const char *suffix)
{
	for (unsigned number = 1;; number++) {
		g_autofree char *path = g_strdup_printf("%s%s%u%s", stem, infix, number, suffix);

		if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
			return g_steal_pointer(&path);
		}
	}
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
			G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position)
{
	remove(path);
	return 0;
}

void cp_folder_remove(const char *path)
{
	nftw(path, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

char *cp_find_own_file(const char *in_build_tree, const char *installed)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(program ? program : "/");
	g_autofree char *built = g_build_filename(folder, in_build_tree, NULL);

	return g_strdup(g_file_test(built, G_FILE_TEST_EXISTS) ? built : installed);
}

char *cp_folder_beside(const char *table_path, const char *infix)
{
	g_autofree char *stem = g_strdup(table_path);

	if (!stem || g_str_has_prefix(stem, "/dev/")) {
		return NULL;
	}
	if (g_str_has_suffix(stem, ".csv")) {
		*strrchr(stem, '.') = '\0';
	}
	return cp_unused_path(stem, infix, "");
}
