/* SPDX-License-Identifier: MIT */
/* Any bytes as each file that people type: causalperf.config, queries, a study, and windows. */
#include <string.h>

#include "analysis/rank/queries.h"
#include "cli/study-file.h"
#include "jobs/parameters/ranges.h"
#include "sink/label.h"
#include "tests/fuzz/scratch.h"

static const cp_parameter parameters[] = {
	{.name = "windows", .type = CP_PARAMETER_TEXT, .placeholder = "FILE"},
	{.name = "current", .type = CP_PARAMETER_TEXT, .placeholder = "TEXT"},
	{.name = "prepare", .type = CP_PARAMETER_TEXT, .placeholder = "CMD"},
	{.name = "vary", .type = CP_PARAMETER_REPEATED, .placeholder = "NAME=A,B"},
	{.name = "metric", .type = CP_PARAMETER_LIST, .placeholder = "NAME,..."},
	{.name = "runs", .type = CP_PARAMETER_INTEGER, .placeholder = "N", .maximum = 1000},
	{.name = "timeout", .type = CP_PARAMETER_DURATION, .placeholder = "TIME"},
	{.name = "profile", .type = CP_PARAMETER_CHOICE, .placeholder = "none|user"},
	{.name = "no-trace", .type = CP_PARAMETER_FLAG},
	{0},
};
static const cp_parameter *const groups[] = {parameters, NULL};

/* The pairs survive being written and read. */
static void check_label(const scratch_file *file)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(cp_config) label = cp_label_read(file->folder, &error);
	g_autofree char *text = label ? cp_config_to_text(label) : NULL;
	g_autoptr(cp_config) again = text ? cp_config_parse(text, &error) : NULL;
	g_autofree char *second = again ? cp_config_to_text(again) : NULL;

	g_assert_true(!label != !error);
	g_assert_cmpstr(text, ==, second);
}

static void check_queries(const scratch_file *file)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) queries = cp_queries_read(file->path, NULL, &error);

	g_assert_true(!queries != !error);
}

/* A study that is saved reads back as it was. */
static void check_study(const scratch_file *file)
{
	static const char *const nothing[] = {NULL};
	g_autofree char *first = NULL;

	for (int round = 0; round < 2; round++) {
		g_auto(scratch_file) saved = scratch_file_new("study.conf", (const uint8_t *)first,
							      first ? strlen(first) : 0);
		g_autoptr(cp_settings) settings = cp_settings_new(groups);
		g_autoptr(GError) error = NULL;
		g_auto(GStrv) program = NULL;
		g_autofree char *text = NULL;

		if (!cp_study_file_read(first ? saved.path : file->path, settings, nothing,
					&program, &error)) {
			g_assert_nonnull(error);
			g_assert_null(first);
			return;
		}
		if (!program) {
			return;
		}
		text = cp_study_file_format(settings, groups, nothing,
					    (const char *const *)program);
		first = first ? first : g_strdup(text);
		g_assert_cmpstr(text, ==, first);
	}
}

/* Each window ends after it begins. */
static void check_windows(const scratch_file *file)
{
	g_autoptr(cp_settings) settings = cp_settings_new(groups);
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) ranges = NULL;

	cp_settings_set(settings, "windows", file->path, NULL);
	ranges = cp_ranges_read(settings, NULL, &error);
	g_assert_true(!ranges != !error);
	for (size_t index = 0; ranges && index < ranges->len; index++) {
		const cp_time_range *range = &g_array_index(ranges, cp_time_range, index);

		g_assert_cmpint(range->begin.ns, <, range->end.ns);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_auto(scratch_file) file = scratch_file_new(CP_LABEL_FILE, data, size);

	check_label(&file);
	check_queries(&file);
	check_study(&file);
	check_windows(&file);
	return 0;
}
