/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/template-files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/write.h"
#include "lttng-sessions/template.h"

/* Each is searched for every option at every run. */
#define MAX_MIB 16

struct cp_template_files {
	GPtrArray *outputs;
	GPtrArray *texts;
	/* The permissions (mode_t) of each template, which a new file gets. */
	GArray *modes;
	/* The paths that have been filled, each with whether it was made for that. */
	GHashTable *filled;
};

void cp_template_files_free(cp_template_files *files)
{
	if (files) {
		g_ptr_array_unref(files->outputs);
		g_ptr_array_unref(files->texts);
		g_array_unref(files->modes);
		g_hash_table_unref(files->filled);
		g_free(files);
	}
}

static gboolean add(cp_template_files *files, const char *pair, GError **error)
{
	const char *colon = strchr(pair, ':');
	g_autofree char *input = g_strndup(pair, strcspn(pair, ":"));
	g_autofree char *text = NULL;
	struct stat source;
	struct stat target;
	gsize length;

	if (!colon || colon == pair || !colon[1]) {
		return cp_fail_usage(
			error, "--template takes IN:OUT, such as app.conf.in:app.conf, not \"%s\".",
			pair);
	}
	if (stat(input, &source) != 0 || !S_ISREG(source.st_mode) ||
	    source.st_size > MAX_MIB << 20 || !g_file_get_contents(input, &text, &length, NULL) ||
	    strlen(text) != length) {
		return cp_fail_input(error,
				     "The template %s must be a readable text file of at most %d "
				     "MiB. Check --template.",
				     input, MAX_MIB);
	}
	if (stat(colon + 1, &target) == 0 && target.st_dev == source.st_dev &&
	    target.st_ino == source.st_ino) {
		return cp_fail_usage(
			error,
			"--template would write over its own template, %s. Name another OUT.",
			input);
	}
	g_ptr_array_add(files->outputs, g_strdup(colon + 1));
	g_array_append_val(files->modes, source.st_mode);
	g_ptr_array_add(files->texts, g_steal_pointer(&text));
	return TRUE;
}

cp_template_files *cp_template_files_new(const char *const *pairs, GError **error)
{
	g_autoptr(cp_template_files) files = g_new0(cp_template_files, 1);

	files->outputs = g_ptr_array_new_with_free_func(g_free);
	files->texts = g_ptr_array_new_with_free_func(g_free);
	files->modes = g_array_new(FALSE, FALSE, sizeof(mode_t));
	files->filled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	while (*pairs && add(files, *pairs, error)) {
		pairs++;
	}
	return *pairs ? NULL : g_steal_pointer(&files);
}

size_t cp_template_files_count(const cp_template_files *files)
{
	return files ? files->texts->len : 0;
}

const char *cp_template_files_output(const cp_template_files *files, size_t index)
{
	return files->outputs->pdata[index];
}

gboolean cp_template_files_use(const cp_template_files *files, size_t index, const char *option)
{
	g_autofree char *placeholder = g_strconcat("{", option, "}", NULL);

	return strstr(files->texts->pdata[index], placeholder) ||
	       cp_template_uses(files->outputs->pdata[index], option);
}

/* Hidden, since a server may read every file of a folder. */
static char *backup_of(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);

	return g_strdup_printf("%s/.%s.causalperf-original", folder, name);
}

static gboolean keep_original(const char *path, const char *text, gsize length, GError **error)
{
	g_autofree char *backup = backup_of(path);
	g_autoptr(GError) cause = NULL;

	return g_file_test(backup, G_FILE_TEST_EXISTS) ||
	       g_file_set_contents_full(backup, text, (gssize)length,
					G_FILE_SET_CONTENTS_CONSISTENT, 0600, &cause) ||
	       cp_fail_input(error,
			     "Cannot keep a copy of %s: %s. Name another OUT for --template.", path,
			     cause->message);
}

/* FALSE if it is there already. Any other failure is for the write to explain. */
static gboolean create(const char *path, mode_t mode)
{
	const int descriptor =
		open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode & ACCESSPERMS) | S_IWUSR);

	return descriptor >= 0 && close(descriptor) == 0;
}

static gboolean fill(cp_template_files *files, const char *path, const char *text, mode_t mode,
		     GError **error)
{
	const gboolean is_first = !g_hash_table_contains(files->filled, path);
	const gboolean is_new = create(path, mode);
	g_autofree char *present = NULL;
	gsize length = 0;

	if (is_first) {
		g_hash_table_insert(files->filled, g_strdup(path), GINT_TO_POINTER(is_new));
	}
	if (!is_new && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
		if (!g_file_get_contents(path, &present, &length, NULL)) {
			return cp_fail_input(
				error,
				"Cannot read %s to keep a copy. Name another OUT for --template.",
				path);
		}
		if (is_first && !keep_original(path, present, length, error)) {
			return FALSE;
		}
	}
	/* A file that keeps its time makes no work for a build. */
	return (present && length == strlen(text) && g_str_equal(present, text)) ||
	       cp_write_file(path, text, strlen(text), error);
}

gboolean cp_template_files_fill(cp_template_files *files, const cp_config *config, GError **error)
{
	for (size_t index = 0; index < cp_template_files_count(files); index++) {
		g_autofree char *path = cp_template_expand(files->outputs->pdata[index], config);
		g_autofree char *text = cp_template_expand_file(files->texts->pdata[index], config);

		if (!fill(files, path, text, g_array_index(files->modes, mode_t, index), error)) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean restore(void *path, void *is_new, void *warnings)
{
	g_autofree char *backup = backup_of(path);
	g_autofree char *text = NULL;
	g_autoptr(GError) cause = NULL;
	gsize length;

	if (!g_file_get_contents(backup, &text, &length, NULL)) {
		/* Left in place, the last run's settings would pass for the user's own. */
		if (is_new) {
			unlink(path);
		}
		return TRUE;
	}
	if (cp_write_file(path, text, length, &cause)) {
		unlink(backup);
	} else {
		cp_warn(warnings, "template-not-restored", "%s Its former text is in %s.",
			cause->message, backup);
	}
	return TRUE;
}

void cp_template_files_restore(cp_template_files *files, cp_warnings *warnings)
{
	if (files) {
		g_hash_table_foreach_remove(files->filled, restore, warnings);
	}
}
