/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/run-log.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/write.h"
#include "table/csv.h"

struct cp_run_log {
	char *path;
	cp_table *table;
	cp_config *notes;
	/* How many columns the file had when it was last written whole. */
	size_t written_columns;
};

cp_run_log *cp_run_log_new(const char *path, cp_table *earlier, const cp_config *notes)
{
	cp_run_log *log = g_new0(cp_run_log, 1);

	log->path = g_strdup(path);
	log->table = earlier;
	log->notes = cp_config_copy(notes);
	return log;
}

void cp_run_log_free(cp_run_log *log)
{
	if (!log) {
		return;
	}
	cp_table_free(log->table);
	cp_config_free(log->notes);
	g_free(log->path);
	g_free(log);
}

/* One write, so a kill leaves the whole row or none of it. */
static gboolean append_last_row(const cp_run_log *log)
{
	const size_t last = cp_table_row_count(log->table) - 1;
	g_autoptr(cp_table) row = cp_table_select_rows(log->table, &last, 1);
	g_autoptr(GString) csv = g_string_new(NULL);
	const int descriptor = open(log->path, O_WRONLY | O_APPEND | O_CLOEXEC);
	const char *line;
	gboolean is_written;

	if (descriptor < 0) {
		return FALSE;
	}
	cp_csv_append_table(csv, row);
	line = strchr(csv->str, '\n') + 1;
	is_written = write(descriptor, line, strlen(line)) == (ssize_t)strlen(line);
	return close(descriptor) == 0 && is_written;
}

gboolean cp_run_log_add(cp_run_log *log, const cp_table *reading, GError **error)
{
	g_autoptr(GString) csv = g_string_new(NULL);

	cp_table_append(log->table, reading);
	for (size_t index = 0; index < cp_config_count(log->notes); index++) {
		cp_column *column = cp_table_ensure_column(
			log->table, cp_config_name(log->notes, index), CP_COLUMN_TEXT);

		cp_column_set_text(column, cp_table_row_count(log->table) - 1,
				   cp_config_value(log->notes, index));
	}
	if (!log->path ||
	    (log->written_columns == cp_table_column_count(log->table) && append_last_row(log))) {
		return TRUE;
	}
	log->written_columns = cp_table_column_count(log->table);
	cp_csv_append_table(csv, log->table);
	return cp_write_file(log->path, csv->str, csv->len, error);
}

const cp_table *cp_run_log_table(const cp_run_log *log)
{
	return log->table;
}
