/* SPDX-License-Identifier: MIT */
#include "cli/origin.h"

#include <string.h>

#include "base/write.h"
#include "cli/study-file.h"
#include "jobs/inputs/studies.h"
#include "lttng-sessions/template.h"

/* Apart from the study file, which a user may have written, and may run again elsewhere. */
#define STAMP_FILE "origin.conf"

gboolean cp_origin_stamp(const char *folder, GError **error)
{
	g_autofree char *path = g_build_filename(folder, STAMP_FILE, NULL);
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *date = g_date_time_format(now, "%F");
	g_autofree char *text =
		g_strdup_printf("version = 1\nhost = %s\ndate = %s\n", g_get_host_name(), date);

	return cp_write_file(path, text, strlen(text), error);
}

/* NULL if some input has no study. */
static GPtrArray *find_studies(const char *const *inputs)
{
	g_autoptr(GPtrArray) studies = g_ptr_array_new_with_free_func(g_free);

	for (; *inputs; inputs++) {
		g_autofree char *path = g_canonicalize_filename(*inputs, NULL);
		g_autofree char *name = g_path_get_basename(path);
		g_autofree char *parent = g_path_get_dirname(path);
		g_autofree char *beside = g_build_filename(parent, CP_STUDY_FILE, NULL);
		const gboolean is_part =
			(g_str_equal(name, CP_RUNS_FILE) || g_str_has_prefix(name, "trace-")) &&
			g_file_test(beside, G_FILE_TEST_EXISTS);
		GPtrArray *own =
			cp_studies_find((const char *const[]){is_part ? parent : path, NULL});
		const gboolean has_none = own->len == 0;

		g_ptr_array_extend_and_steal(studies, own);
		if (has_none) {
			return NULL;
		}
	}
	return studies->len > 0 ? g_steal_pointer(&studies) : NULL;
}

/* The values of a name in one of the studies' files; none unless all studies have the same. */
static GStrv read_values(const GPtrArray *studies, const char *file, const char *name)
{
	g_auto(GStrv) first = NULL;

	for (size_t index = 0; index < studies->len; index++) {
		g_autofree char *path = g_build_filename(studies->pdata[index], file, NULL);
		g_auto(GStrv) own = cp_study_file_values(path, name);

		if (!first) {
			first = g_steal_pointer(&own);
		} else if (!g_strv_equal((const char *const *)first, (const char *const *)own)) {
			return g_new0(char *, 1);
		}
	}
	return g_steal_pointer(&first);
}

static void read_text(const GPtrArray *studies, const char *file, const char *name, char **text)
{
	g_auto(GStrv) values = read_values(studies, file, name);

	if (*values) {
		g_free(*text);
		*text = g_strdup(*values);
	}
}

/* NULL if it cannot be split. A variable without a value passes the option of that name. */
static char *with_environment(const char *line, char *const *variables)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) own = cp_template_split(line, NULL);
	g_auto(GStrv) words = NULL;

	if (!own) {
		return NULL;
	}
	if (*variables) {
		g_strv_builder_add(builder, "env");
	}
	for (; *variables; variables++) {
		g_autofree char *pair =
			strchr(*variables, '=')
				? g_strdup(*variables)
				: g_strdup_printf("%s={%s}", *variables, *variables);

		g_strv_builder_add(builder, pair);
	}
	g_strv_builder_addv(builder, (const char **)own);
	words = g_strv_builder_end(builder);
	return cp_template_join((const char *const *)words);
}

static void read_commands(const GPtrArray *studies, GArray *commands)
{
	static const char *const steps[][2] = {
		{"build", "Build"},
		{"server", "Server"},
		{"prepare", "Prepare"},
		{"command", "Command"},
	};
	g_auto(GStrv) variables = read_values(studies, CP_STUDY_FILE, "env");

	for (size_t step = 0; step < G_N_ELEMENTS(steps); step++) {
		g_auto(GStrv) lines = read_values(studies, CP_STUDY_FILE, steps[step][0]);

		for (char **line = lines; *line; line++) {
			const cp_command_line command = {steps[step][1],
							 with_environment(*line, variables)};

			if (command.text) {
				g_array_append_val(commands, command);
			}
		}
	}
}

static char *expand_command(const char *text, const cp_config *config)
{
	g_auto(GStrv) words = cp_template_expand_line(text, config);

	return cp_template_join((const char *const *)words);
}

void cp_origin_read(cp_origin *origin, const char *const *inputs)
{
	g_autoptr(GPtrArray) studies = find_studies(inputs);

	if (studies) {
		read_text(studies, STAMP_FILE, "host", &origin->host);
		read_text(studies, STAMP_FILE, "date", &origin->date);
		read_text(studies, CP_STUDY_FILE, "current", &origin->current);
		origin->ranges = read_values(studies, CP_STUDY_FILE, "range");
		origin->expand = expand_command;
		read_commands(studies, origin->commands);
	}
}
