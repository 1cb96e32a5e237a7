/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/studies.h"

#include <stdlib.h>

#include "jobs/inputs/discovery.h"
#include "table/read.h"

/* Enough for the shards of a folder of studies. */
#define MAX_DEPTH 3

static gboolean holds(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

static char *real_path(const char *path)
{
	char *real = realpath(path, NULL);

	return real ? real : g_strdup(path);
}

static gboolean is_in_study(const GPtrArray *studies, const char *path)
{
	g_autofree char *real = real_path(path);
	g_autofree char *inner = g_strconcat(real, "/", NULL);

	for (size_t index = 0; index < studies->len; index++) {
		g_autofree char *study = real_path(studies->pdata[index]);
		g_autofree char *outer = g_strconcat(study, "/", NULL);

		if (g_str_has_prefix(inner, outer)) {
			return TRUE;
		}
	}
	return FALSE;
}

static void find(GPtrArray *studies, const char *folder, unsigned depth)
{
	g_autoptr(GPtrArray) paths = NULL;

	if (holds(folder, CP_STUDY_FILE) && holds(folder, CP_RUNS_FILE)) {
		if (!is_in_study(studies, folder)) {
			g_ptr_array_add(studies, g_strdup(folder));
		}
		return;
	}
	paths = depth < MAX_DEPTH ? cp_list_folder(folder, NULL) : NULL;
	for (size_t index = 0; paths && index < paths->len; index++) {
		if (g_file_test(paths->pdata[index], G_FILE_TEST_IS_DIR)) {
			find(studies, paths->pdata[index], depth + 1);
		}
	}
}

GPtrArray *cp_studies_find(const char *const *paths)
{
	GPtrArray *studies = g_ptr_array_new_with_free_func(g_free);

	for (; *paths; paths++) {
		find(studies, *paths, 0);
	}
	return studies;
}

gboolean cp_is_table_of_study(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);

	return g_str_equal(name, CP_RUNS_FILE) && holds(folder, CP_STUDY_FILE);
}

gboolean cp_study_was_traced(const char *study)
{
	g_autoptr(GPtrArray) paths = cp_list_folder(study, NULL);

	for (size_t index = 0; paths && index < paths->len; index++) {
		g_autofree char *name = g_path_get_basename(paths->pdata[index]);

		if (g_str_has_prefix(name, "trace-") &&
		    g_file_test(paths->pdata[index], G_FILE_TEST_IS_DIR)) {
			return TRUE;
		}
	}
	return FALSE;
}

size_t cp_study_run_count(const char *study)
{
	g_autofree char *path = g_build_filename(study, CP_RUNS_FILE, NULL);
	g_autoptr(cp_table) table = cp_table_read(path, NULL, NULL);

	return table ? cp_table_row_count(table) : 0;
}

/* Returns whether anything is left of it. */
static gboolean leave_out_studies(const GPtrArray *studies, cp_input *input)
{
	if (input->feeds->len == 0) {
		return !g_str_has_suffix(input->path, "/" CP_RUNS_FILE) ||
		       !is_in_study(studies, input->path);
	}
	for (size_t index = input->feeds->len; index-- > 0;) {
		const cp_feed *feed = input->feeds->pdata[index];

		if (is_in_study(studies, feed->paths->pdata[0])) {
			g_ptr_array_remove_index(input->feeds, index);
		}
	}
	return input->feeds->len > 0;
}

void cp_studies_use_tables(const GPtrArray *studies, GPtrArray *inputs)
{
	for (size_t index = inputs->len; index-- > 0;) {
		if (!leave_out_studies(studies, inputs->pdata[index])) {
			g_ptr_array_remove_index(inputs, index);
		}
	}
	for (size_t index = 0; index < studies->len; index++) {
		g_autofree char *path = g_build_filename(studies->pdata[index], CP_RUNS_FILE, NULL);

		cp_discover(inputs, path, NULL);
	}
}
