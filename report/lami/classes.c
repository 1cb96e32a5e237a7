/* SPDX-License-Identifier: MIT */
#include "config.h"

#include "report/lami/classes.h"

#define MAX_COLUMNS 12

static const struct {
	const char *name;
	const char *title;
	/* The title of each column, and the class of its cells. */
	const char *columns[MAX_COLUMNS + 1][2];
} classes[] = {
	/* Trace Compass shows no cell's `low` and `high`, so an interval's ends are columns too. */
	{"causes",
	 "Causes of slow windows",
	 {{"Rank", "number"},
	  {"Cause", "string"},
	  {"Clearest example", "time-range"},
	  {"Windows", "number"},
	  {"Mean without it", "ratio"},
	  {"Mean, low", "ratio"},
	  {"Mean, high", "ratio"},
	  {"p99 without it", "ratio"},
	  {"p99, low", "ratio"},
	  {"p99, high", "ratio"},
	  {"Kind", "string"},
	  {"Subject", "string"}}},
	{"examples",
	 "Causes: where to look",
	 {{"Rank", "number"},
	  {"Cause", "string"},
	  {"Time", "time-range"},
	  {"Delay", "duration"},
	  {"Window", "string"},
	  {"Thread ID", "number"}}},
	{"findings", "Causes: what else was found", {{"About", "string"}, {"Finding", "string"}}},
	{"rank",
	 "Ranking",
	 {{"Rank", "number"},
	  {"Setting", "string"},
	  {"Change", "ratio"},
	  {"Change in the mean", "number"},
	  {"Verdict", "string"},
	  {"Windows", "number"},
	  {"Because", "string"},
	  {"Change, low", "ratio"},
	  {"Change, high", "ratio"},
	  {"Change in the mean, low", "number"},
	  {"Change in the mean, high", "number"}}},
	{"windows",
	 "Windows",
	 {{"Window", "string"},
	  {"Time", "time-range"},
	  {"Status", "number"},
	  {"Lost events", "number"}}},
	{"graph",
	 "Edges of the causal graph",
	 {{"Cause", "string"}, {"Edge", "string"}, {"Effect", "string"}, {"Weight", "number"}}},
	{"blockers",
	 "Waits: who made it wait",
	 {{"Share", "ratio"},
	  {"Time", "duration"},
	  {"Windows", "number"},
	  {"State", "string"},
	  {"Because", "string"}}},
	{"waits",
	 "Waits: each window's critical path",
	 {{"Window", "string"},
	  {"Time", "time-range"},
	  {"Thread", "process"},
	  {"Running", "duration"},
	  {"Preempted", "duration"},
	  {"Timer", "duration"},
	  {"Disk", "duration"},
	  {"Network", "duration"},
	  {"Unknown", "duration"}}},
	{"warnings", "Warnings", {{"Code", "string"}, {"Message", "string"}}},
};

void cp_lami_add_column(json_t *table_class, const char *title, const char *cell_class)
{
	json_array_append_new(
		json_object_get(table_class, "column-descriptions"),
		json_pack("{so ss}", "title", cp_json_text(title), "class", cell_class));
}

json_t *cp_lami_class(const char *name)
{
	size_t index = 0;
	json_t *table_class;

	while (!g_str_equal(classes[index].name, name)) {
		index++;
		g_assert(index < G_N_ELEMENTS(classes));
	}
	table_class = json_pack("{ss s[]}", "title", classes[index].title, "column-descriptions");
	for (size_t column = 0; classes[index].columns[column][0]; column++) {
		cp_lami_add_column(table_class, classes[index].columns[column][0],
				   classes[index].columns[column][1]);
	}
	return table_class;
}

static json_t *own_version(void)
{
	static const char *const keys[] = {"major", "minor", "patch"};
	g_auto(GStrv) parts = g_strsplit(PACKAGE_VERSION, ".", G_N_ELEMENTS(keys));
	json_t *version = json_object();

	for (size_t index = 0; index < G_N_ELEMENTS(keys) && parts[index]; index++) {
		json_object_set_new(version, keys[index],
				    json_integer(g_ascii_strtoll(parts[index], NULL, 10)));
	}
	return version;
}

json_t *cp_lami_metadata(void)
{
	json_t *by_name = json_object();

	for (size_t index = 0; index < G_N_ELEMENTS(classes); index++) {
		json_object_set_new(by_name, classes[index].name,
				    cp_lami_class(classes[index].name));
	}
	return json_pack(
		"{s{si si} so ss ss so}", "mi-version", "major", 1, "minor", 0, "version",
		own_version(), "title", "causalperf", "description",
		"Why the slow windows are slow, which setting to change, and who made a thread wait.",
		"table-classes", by_name);
}
