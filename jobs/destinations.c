/* SPDX-License-Identifier: MIT */
#include "jobs/destinations.h"

#include <sys/stat.h>

#include "base/advice.h"
#include "base/error.h"
#include "base/write.h"
#include "jobs/inputs/discovery.h"
#include "jobs/inputs/studies.h"

/* The parameters that write their FILE; any other reads it. `save` adds, so it may be an input. */
static const char *const writers[] = {
	"output",         "save",          "save-baseline", "profile",
	"compiler-flags", "function-list", "commands",      NULL,
};

static gboolean names_file(const cp_parameter *parameter)
{
	return g_strcmp0(parameter->placeholder, "FILE") == 0 ||
	       g_strcmp0(parameter->placeholder, "INPUT") == 0;
}

/* A terminal or a pipe can be both read and written, and written twice. */
static gboolean is_same_file(const char *left, const char *right)
{
	struct stat first;
	struct stat second;

	return stat(left, &first) == 0 && stat(right, &second) == 0 &&
	       (S_ISREG(first.st_mode) || S_ISDIR(first.st_mode)) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static gboolean is_same_destination(const char *left, const char *right)
{
	g_autofree char *first = g_canonicalize_filename(left, NULL);
	g_autofree char *second = g_canonicalize_filename(right, NULL);

	return !g_str_has_prefix(first, "/dev/") &&
	       (g_str_equal(first, second) || is_same_file(left, right));
}

/* Babeltrace takes each file in a trace's folder for a stream, unless it is hidden. */
static gboolean is_in_feed(const char *path, const cp_feed *feed)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);

	return feed->kind == CP_FEED_CTF
		       ? *name != '.' && is_same_file(folder, feed->paths->pdata[0])
		       : is_same_file(path, feed->paths->pdata[0]);
}

static gboolean is_in_folder(const char *path, const char *folder)
{
	g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)cp_input_free);
	g_autoptr(GPtrArray) studies = cp_studies_find((const char *const[]){folder, NULL});
	gboolean is_found = FALSE;

	/* What is wrong with an input is said when it is read. */
	cp_discover(inputs, folder, NULL);
	for (size_t index = 0; index < inputs->len; index++) {
		const cp_input *input = inputs->pdata[index];

		is_found |= is_same_file(path, input->path);
		for (size_t feed = 0; feed < input->feeds->len; feed++) {
			is_found |= is_in_feed(path, input->feeds->pdata[feed]);
		}
	}
	for (size_t index = 0; index < studies->len; index++) {
		g_autofree char *runs = g_build_filename(studies->pdata[index], CP_RUNS_FILE, NULL);
		g_autofree char *plan =
			g_build_filename(studies->pdata[index], CP_STUDY_FILE, NULL);

		is_found |= is_same_file(path, runs) || is_same_file(path, plan);
	}
	return is_found;
}

static gboolean check_spares(const char *flag, const char *path, const GPtrArray *inputs,
			     GError **error)
{
	for (size_t index = 0; index < inputs->len; index++) {
		const char *input = inputs->pdata[index];

		if (g_file_test(input, G_FILE_TEST_IS_DIR) ? is_in_folder(path, input)
							   : is_same_file(path, input)) {
			g_autofree char *asker = g_strconcat("--", flag, NULL);

			return cp_fail_usage(
				error,
				"Writing %s would destroy the input %s. Choose another "
				"place for %s.",
				path, input, cp_advice(asker));
		}
	}
	return TRUE;
}

static gboolean check_written(const cp_settings *settings, const GPtrArray *flags, size_t index,
			      const GPtrArray *inputs, GError **error)
{
	const char *flag = flags->pdata[index];
	const char *path = cp_settings_text(settings, flag);

	for (size_t earlier = 0; earlier < index; earlier++) {
		if (is_same_destination(path, cp_settings_text(settings, flags->pdata[earlier]))) {
			return cp_fail_usage(error,
					     "\"%s\" and \"%s\" both write %s. Give each a file.",
					     (const char *)flags->pdata[earlier], flag, path);
		}
	}
	return (g_str_equal(flag, "save") || check_spares(flag, path, inputs, error)) &&
	       cp_check_destination(path, error);
}

static void add_paths(GPtrArray *paths, const char *const *more)
{
	for (; *more; more++) {
		g_ptr_array_add(paths, (char *)*more);
	}
}

gboolean cp_check_destinations(const cp_settings *settings, const cp_parameter *const *groups,
			       const char *const *inputs, GError **error)
{
	g_autoptr(GPtrArray) read_paths = g_ptr_array_new();
	g_autoptr(GPtrArray) flags = g_ptr_array_new();

	add_paths(read_paths, inputs);
	for (; *groups; groups++) {
		for (const cp_parameter *parameter = *groups; parameter->name; parameter++) {
			const char *const *paths = cp_settings_list(settings, parameter->name);

			if (!names_file(parameter) || !*paths) {
				continue;
			}
			if (!g_strv_contains(writers, parameter->name)) {
				add_paths(read_paths, paths);
			} else if (!g_str_equal(parameter->name, "output") ||
				   !g_str_equal(*paths, "-")) {
				g_ptr_array_add(flags, (char *)parameter->name);
			}
		}
	}
	for (size_t index = 0; index < flags->len; index++) {
		if (!check_written(settings, flags, index, read_paths, error)) {
			return FALSE;
		}
	}
	return TRUE;
}
