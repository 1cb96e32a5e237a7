/* SPDX-License-Identifier: MIT */
#include "cli/study-folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/write.h"
#include "cli/origin.h"
#include "cli/study-file.h"
#include "jobs/inputs/studies.h"
#include "lttng-sessions/files.h"
#include "table/read.h"

struct cp_study_folder {
	char *path;
	char *study_path;
	char *table_path;
	char *trace_path;
	char *samples_path;
	int lock;
	GHashTable *done_windows;
	gboolean has_success;
};

void cp_study_folder_free(cp_study_folder *folder)
{
	if (folder) {
		if (folder->lock >= 0) {
			close(folder->lock);
		}
		g_hash_table_unref(folder->done_windows);
		g_free(folder->samples_path);
		g_free(folder->trace_path);
		g_free(folder->table_path);
		g_free(folder->study_path);
		g_free(folder->path);
		g_free(folder);
	}
}

static gboolean claim(cp_study_folder *folder, GError **error)
{
	g_auto(GStrv) contents = cp_files_matching(folder->path, "*");

	if (g_mkdir_with_parents(folder->path, 0777) == 0) {
		folder->lock = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	if (folder->lock < 0) {
		return cp_fail_input(error,
				     "Cannot make the folder %s: %s. Choose another --output.",
				     folder->path, g_strerror(errno));
	}
	/* Some network file systems have no locks, which is no reason to stop. */
	if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
		return cp_fail_input(
			error, "Another `causalperf record` is writing to %s. Wait for its end.",
			folder->path);
	}
	if (contents[0] && !g_file_test(folder->study_path, G_FILE_TEST_EXISTS)) {
		return cp_fail_input(error,
				     "%s holds other files. Choose a new folder for --output.",
				     folder->path);
	}
	return TRUE;
}

static gboolean read_runs(cp_study_folder *folder, GError **error)
{
	g_autoptr(cp_table) table = NULL;
	const cp_column *window;
	const cp_column *status;

	if (!g_file_test(folder->table_path, G_FILE_TEST_EXISTS)) {
		return TRUE;
	}
	table = cp_table_read(folder->table_path, NULL, error);
	if (!table) {
		return FALSE;
	}
	window = cp_table_lookup(table, "window");
	status = cp_table_lookup(table, "status");
	if (!window || !status) {
		return cp_fail_input(error,
				     "%s lacks its window or status column, so the study cannot "
				     "go on. Choose a new folder for --output.",
				     folder->table_path);
	}
	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		const double id = cp_column_numbers(window)[row];

		g_hash_table_add(folder->done_windows,
				 GSIZE_TO_POINTER(id > 0 && id < G_MAXINT ? id : 0));
		folder->has_success |= cp_column_numbers(status)[row] == 0;
	}
	return TRUE;
}

/* The first line of `text` that `other` lacks, or NULL. */
static char *line_not_in(const char *text, const char *other)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_auto(GStrv) other_lines = g_strsplit(other, "\n", -1);

	for (char **line = lines; *line; line++) {
		if (!g_strv_contains((const char *const *)other_lines, *line)) {
			return g_strdup(*line);
		}
	}
	return NULL;
}

/* The last line of a file that is as it was saved here. Any other is somebody's work. */
static char *seal_of(const char *text, size_t length)
{
	g_autofree char *sum =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, (gssize)length);

	return g_strdup_printf("# Saved by causalperf (%.8s), which leaves it alone once edited.",
			       sum);
}

static gboolean is_hand_written(const char *path)
{
	g_autofree char *text = cp_file_read_text(path);
	const char *last_break = text ? strrchr(text, '\n') : NULL;
	g_autofree char *seal = last_break ? seal_of(text, last_break + 1 - text) : NULL;

	return g_file_test(path, G_FILE_TEST_EXISTS) &&
	       !(seal && g_str_equal(last_break + 1, seal));
}

static gboolean save_study(const cp_study_folder *folder, const char *study, GError **error)
{
	g_autofree char *seal = seal_of(study, strlen(study));
	g_autofree char *text = g_strconcat(study, seal, "\n", NULL);

	return cp_write_file(folder->study_path, text, strlen(text), error);
}

static gboolean check_same_study(const cp_study_folder *folder, const char *wanted,
				 const cp_parameter *const *groups, const char *const *changeable,
				 GError **error)
{
	g_autoptr(cp_settings) settings = cp_settings_new(groups);
	g_auto(GStrv) program = NULL;
	g_autofree char *stored = NULL;
	g_autofree char *difference = NULL;

	if (!cp_study_file_read(folder->study_path, settings, changeable, &program, error)) {
		return FALSE;
	}
	stored = cp_study_file_format(settings, groups, changeable,
				      program ? (const char *const *)program
					      : (const char *const[]){NULL});
	difference = line_not_in(stored, wanted);
	difference = difference ? difference : line_not_in(wanted, stored);
	return g_str_equal(stored, wanted) ||
	       cp_fail_input(error,
			     "%s holds another study (they differ in: %s). Choose a new folder for "
			     "--output, or go on with that one by --study %s.",
			     folder->path, difference ? difference : "the order of the flags",
			     folder->study_path);
}

/* A first try whose command was wrong should not cost the folder's name. */
static void discard_failures(cp_study_folder *folder)
{
	g_auto(GStrv) traces = cp_files_matching(folder->path, "trace-[0-9]*");

	for (char **trace = traces; *trace; trace++) {
		cp_folder_remove(*trace);
	}
	cp_folder_remove(folder->samples_path);
	unlink(folder->table_path);
	g_hash_table_remove_all(folder->done_windows);
}

cp_study_folder *cp_study_folder_open(const char *path, const cp_settings *settings,
				      const cp_parameter *const *groups,
				      const char *const *changeable, const char *const *program,
				      GError **error)
{
	static const char *const unsaved[] = {"output", "study", "show-output", NULL};
	g_autoptr(cp_study_folder) folder = g_new0(cp_study_folder, 1);
	g_autofree char *identity = cp_study_file_format(settings, groups, changeable, program);
	g_autofree char *study = cp_study_file_format(settings, groups, unsaved, program);
	gboolean keeps_file;

	*folder = (cp_study_folder){
		.path = g_strdup(path),
		.study_path = g_build_filename(path, CP_STUDY_FILE, NULL),
		.table_path = g_build_filename(path, CP_RUNS_FILE, NULL),
		.samples_path = g_build_filename(path, "samples", NULL),
		.lock = -1,
		.done_windows = g_hash_table_new(NULL, NULL),
	};
	if (!claim(folder, error) || !read_runs(folder, error)) {
		return NULL;
	}
	keeps_file = is_hand_written(folder->study_path);
	if ((folder->has_success || keeps_file) &&
	    !check_same_study(folder, identity, groups, changeable, error)) {
		return NULL;
	}
	if (!folder->has_success && g_hash_table_size(folder->done_windows) > 0) {
		discard_failures(folder);
	}
	folder->trace_path = cp_unused_path(path, "/trace-", "");
	if (!keeps_file && !save_study(folder, study, error)) {
		return NULL;
	}
	return folder->has_success || cp_origin_stamp(path, error) ? g_steal_pointer(&folder)
								   : NULL;
}

cp_series cp_study_folder_series(const cp_study_folder *folder)
{
	return (cp_series){.trace_folder = folder->trace_path,
			   .samples_folder = folder->samples_path,
			   .table_path = folder->table_path};
}

gboolean cp_study_folder_has_run(const cp_study_folder *folder, size_t window)
{
	return g_hash_table_contains(folder->done_windows, GSIZE_TO_POINTER(window));
}
