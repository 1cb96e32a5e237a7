/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <string.h>

#include "base/numerics.h"
#include "table/csv.h"
#include "table/decode.h"
#include "table/read.h"
#include "table/records.h"
#include "table/study.h"

#define CLEAN "threads,cache,ms\n1,small,1234.5\n2,big,-0.25\n4,big,31752618\n"

/* A file, the clean file that it must equal, and the warning that it must give, if any. */
typedef struct {
	const char *name;
	const char *text;
	const char *clean;
	const char *warning;
} reading_case;

static const reading_case readings[] = {
	{"bom-crlf",
	 "\xef\xbb\xbfthreads,cache,ms\r\n1,small,1234.5\r\n2,big,-0.25\r\n4,big,31752618", CLEAN,
	 NULL},
	{"decimal-commas",
	 "threads;cache;ms\n1;small;1.234,5\n2;big;\u22120,25\n4;big;31\u00a0752\u00a0618\n", CLEAN,
	 NULL},
	{"tabs-and-spaces",
	 "threads \t cache\tms\n1\t\"small \"\t1234.5 \n\n\t\t\n2\tbig\t-2.5e-1\n4\tbig\t31752618.0\n",
	 CLEAN, NULL},
	{"pandas",
	 ",Unnamed: 0,index,threads,cache,ms\n0,0,0,1,small,\"1,234.5\"\n1,0,1,2,big,-0.25\n2,0,2,4,big,\"31,752,618\"\n",
	 CLEAN, NULL},
	{"capitals", "TABLE_VERSION,Status,OPTION.Threads\n1,0,4\n", "status,option.Threads\n0,4\n",
	 NULL},
	{"numpy", "# " CLEAN, CLEAN, NULL},
	{"joined-by-cat",
	 "threads,cache,ms\n1,small,1234.5\nthreads,cache,ms\n2,big,-0.25\n4,big,31752618\n", CLEAN,
	 NULL},
	{"title", "Results, March\nRuns,3\n\n" CLEAN, CLEAN, "rows-skipped"},
	{"total", CLEAN "Total,,31753852.25\n", CLEAN, "rows-skipped"},
	{"units", "threads,ms\n,ms\n1,2\n", "threads,ms\n1,2\n", "rows-skipped"},
	{"cut-short", CLEAN "8,bi", CLEAN, "rows-skipped"},
	{"short-row", "a,b,c\n1,2\n3,4,5\n", "a,b,c\n1,2,\n3,4,5\n", "short-rows"},
	{"placeholders", "a,b\n1,NaN\n#DIV/0!,2\n", "a,b\n1,\n,2\n", "missing-cells"},
	{"windows-1252", "a,b\ncaf\xe9,2\n", "a,b\ncafe\u0301,2\n", "encoding-assumed"},
	{"quoted-decimal-commas", "a,b\n\"1,5\",\"2,125\"\n", "a,b\n1.5,2.125\n", "decimal-comma"},
	{"cpu-list", "option.cpus,ms\n\"0,1\",2\n", "table_version,option.cpus,ms\n1,\"0,1\",2\n",
	 NULL},
	{"text-among-numbers", "a,b\n1,2\nauto,3\n", "table_version,a,b\n1,1,2\n1,auto,3\n",
	 "mixed-column"},
	{"perf-stat",
	 "# threads=4 @rows=9\n# started on Monday\n\n2.5,msec,task-clock,25,100.00,0.5,CPUs utilized\n"
	 "<not supported>,,cycles,0,100.00,,\n7,,cpu/event=1,umask=2/,25,100.00,,\n,,,,,1.0,ratio\n"
	 "900,ns,duration_time,900,100.00,,\n# threads=8 @rows=9\n3,msec,task-clock,30,100.00,,\n",
	 "option.threads,fixed.rows,count.task-clock,count.cycles,\"count.cpu/event=1,umask=2/\","
	 "metric.duration_ns\n4,9,2.5,,7,900\n8,9,3,,,\n",
	 NULL},
	{"perf-stat-repeated",
	 "1,85;msec;task-clock;3,43%;18;100,00;;\n49;;faults;0,68%;9;50,00;;\n",
	 "count.task-clock,count.faults\n1.85,49\n", "multiplexed"},
	{"perf-stat-intervals",
	 "  0.100000000,CPU0,1,,faults,5,100.00,,\n  0.100000000,CPU1,2,,faults,5,100.00,,\n"
	 "  0.250000000,CPU0,<not counted>,,faults,0,100.00,,\n  summary,CPU0,3,,faults,5,100.00,,\n",
	 "run,metric.duration_ns,count.faults\nfile#1,100000000,3\nfile#1,150000000,0\n", NULL},
	{"perf-stat-cores", "S0-D0-C0,2,5,,faults,5,100.00,,\nS0-D0-C1,2,6,,faults,5,100.00,,\n",
	 "count.faults\n11\n", NULL},
	{"perf-stat-shared-leader",
	 "1,,a,5,100.00,,\n2,,b,5,100.00,,\n1,,a,5,100.00,,\n3,,c,5,100.00,,\n"
	 "4,,a,5,100.00,,\n5,,b,5,100.00,,\n4,,a,5,100.00,,\n6,,c,5,100.00,,\n",
	 "count.a,count.b,count.c\n1,2,3\n4,5,6\n", NULL},
	{"perf-stat-one-event", "1,,a,5,100.00,,\n2,,a,5,100.00,,\n3,,a,5,100.00,,\n",
	 "count.a\n1\n2\n3\n", NULL},
	{"perf-stat-hybrid", "<not counted>,,atom/c/,0,0.00,,\n5,,core/c/,9,100.00,,\n",
	 "count.atom/c/,count.core/c/\n,5\n", NULL},
	{"perf-stat-json-in-german",
	 "{\"counter-value\" : \"1,500000\", \"event\" : \"a\", \"variance\" : 0,50, "
	 "\"pcnt-running\" : 100,00, \n",
	 "count.a\n1.5\n", NULL},
	{"table-like-perf-stat", "n,unit,name,ns,share\n5,ms,a,100,12.50\n",
	 "table_version,n,unit,name,ns,share\n1,5,ms,a,100,12.50\n", NULL},
	{"json-lines", "{\"a\": 1, \"b\": {\"c\": \"NaN x\"}}\n\n{\"d\": true, \"a\": NaN}\n",
	 "a,b.c,d\n1,NaN x,\n,,true\n", NULL},
	{"json-in-comments", "# 5\" disk\n{\"a\": NaN}\n// more\n{\"a\": 2}\n",
	 "table_version,a\n1,\n1,2\n", NULL},
	{"jmh-stray-secondary",
	 "Benchmark,Mode,Threads,Score,Unit\na,ss,1,2,ns/op\nb:gc,ss,1,3,B/op\n",
	 "Benchmark,Mode,Threads,Score,Unit\na,ss,1,2,ns/op\n", "rows-skipped"},
	{"json-array", "[{\"a\": 1e3}, {\"a\": Infinity}]", "a\n1000\ninf\n", NULL},
	{"json-wrapped", "{\"v\": 2, \"runs\": [{\"a\": 1}, {\"a\": 2}]}", "a\n1\n2\n", NULL},
	{"json-cut-short", "{\"a\": 1}\n{\"a\": 12", "a\n1\n", "rows-skipped"},
	{"json-repeated-key", "{\"a\": 1, \"a\": 2}\n", "a\n2\n", "repeated-key"},
	{"cells-with-units", "a;b\n1;1.623,3 ns\n2;1,5 us\n", "a,b\n1,1623.3 ns\n2,1.5 us\n", NULL},
	{"stored-stray-byte", "table_version,count.caf\xc3\xa9,count.\xff\n1,2,3\n",
	 "count.caf\u00e9,count.\\xFF\n2,3\n", NULL},
};

/* A file, and part of the message that refuses it. */
static const char *const refusals[][2] = {
	{"", "is empty"},
	{"PK\3\4", "Save the sheet as CSV"},
	{"1,2\n3,4\n", "has no header"},
	{"a,b\n1,2\n3,4,5\n", "line 3: 3 cells"},
	{"a,b\n1,2\n\"3,4\n5,6\n", "line 3: a quote is never closed"},
	{"a,a\n1,2\n", "two columns are named \"a\""},
	{"a;b\n1;1,234\n", "line 2: \"1,234\" in column \"b\" could hold"},
	{"a,metric.y\n\"x\r\ny\",1\r\nz,2 ms\n", "line 4: \"2 ms\" in column \"metric.y\""},
	{"a,metric.y\n1,1\n2,\uff12\n", "in column \"metric.y\" is not a number"},
	{"table_version,a\n2,1\n", "table_version is \"2\""},
	{"{\"a\": 1}\n{\"a\" 2}\n{\"a\": 3}\n", "line 2 is not JSON"},
	{"{\"a\": {\"0\": 1, \"1\": 2}}", "orient=\"records\""},
	{"name,iterations,real_time,cpu_time\na,1,2,2\na,1,about 2,2\n", "line 3: \"about 2\""},
	{"[[1, 2]]", "is not an object"},
	{"{\"context\": {}, \"benchmarks\": []}", "Google Benchmark, but holds no result"},
	{"number,value,params_a,state\n0,1,2,PRUNED\n", "no trial is COMPLETE"},
	{"threads ms\n1 2\n", "is not a table"},
	{"# started on Monday\n\n Performance counter stats\n", "perf stat -x,"},
};

static cp_table *read_bytes(const char *bytes, cp_warnings *warnings, GError **error)
{
	g_autofree char *text = cp_decode_text("file", bytes, strlen(bytes), warnings, error);

	return text ? cp_table_parse("file", text, warnings, error) : NULL;
}

static cp_table *table_of(const char *bytes, cp_warnings *warnings)
{
	g_autoptr(GError) error = NULL;
	cp_table *table = read_bytes(bytes, warnings, &error);

	g_assert_no_error(error);
	return table;
}

static char *saved(const cp_table *table)
{
	GString *csv = g_string_new(NULL);

	cp_csv_append_table(csv, table);
	return g_string_free(csv, FALSE);
}

static void assert_table_is(const cp_table *table, const char *clean)
{
	g_autoptr(cp_table) expected = table_of(clean, NULL);
	g_autofree char *actual_text = saved(table);
	g_autofree char *expected_text = saved(expected);

	g_assert_cmpstr(actual_text, ==, expected_text);
}

static void test_reading(const void *data)
{
	const reading_case *reading = data;
	g_autoptr(cp_warnings) warnings = cp_warnings_new();
	g_autoptr(cp_table) table = table_of(reading->text, warnings);

	assert_table_is(table, reading->clean);
	g_assert_cmpstr(cp_warnings_count(warnings) ? cp_warnings_code(warnings, 0) : NULL, ==,
			reading->warning);
}

static void test_clean_values(void)
{
	g_autoptr(cp_table) table = table_of(CLEAN, NULL);

	g_assert_cmpuint(cp_table_row_count(table), ==, 3);
	g_assert_cmpfloat(cp_column_numbers(cp_table_lookup(table, "ms"))[0], ==, 1234.5);
	g_assert_cmpstr(cp_column_text(cp_table_lookup(table, "cache"), 2), ==, "big");
}

static void assert_refused(const char *text, const char *part)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(cp_table) table = read_bytes(text, NULL, &error);

	g_assert_null(table);
	if (!strstr(error->message, part)) {
		g_error("\"%s\" is not in \"%s\"", part, error->message);
	}
}

static void test_refusals(void)
{
	g_autofree char *wide = g_strnfill(200000, ',');

	for (size_t index = 0; index < G_N_ELEMENTS(refusals); index++) {
		assert_refused(refusals[index][0], refusals[index][1]);
	}
	assert_refused(wide, "may have 100000 columns");
}

static void test_utf16(void)
{
	static const char bytes[] = "\xff\xfe"
				    "a\0\t\0\xe9\0\n";
	g_autofree char *text = cp_decode_text("file", bytes, sizeof(bytes), NULL, NULL);

	g_assert_cmpstr(text, ==, "a\t\u00e9\n");
}

static void test_records_keep_digits(void)
{
	g_autoptr(cp_records) records =
		cp_records_parse("file", "Windows\nbegin;end\n\n1.790.000.000.123.456.789;0,5\n",
				 CP_ROWS_MEASUREMENTS, NULL, NULL);

	g_assert_cmpstr(cp_records_cell(records, 0, cp_records_find(records, "begin")), ==,
			"1790000000123456789");
	g_assert_cmpuint(cp_records_line(records, 0), ==, 4);
	g_assert_cmpint(cp_records_find(records, "other"), ==, -1);
}

static char *awkward_text(gsl_rng *random)
{
	static const char *const pieces[] = {"'",  "\"", ",",     ";",       "\n", "\r",
					     "\t", " ",  "=",     "-",       "1",  "000",
					     ".",  "NA", "Total", "e\u0301", "# ", "@"};
	GString *text = g_string_new(NULL);

	for (size_t count = gsl_rng_uniform_int(random, 4); count > 0; count--) {
		g_string_append(text, pieces[gsl_rng_uniform_int(random, G_N_ELEMENTS(pieces))]);
	}
	return g_string_free(text, FALSE);
}

static void test_saved_table_reads_back(void)
{
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);

	for (int trial = 0; trial < 3000; trial++) {
		g_autoptr(cp_table) table = cp_table_new();
		g_autofree char *name = awkward_text(random);
		g_autofree char *header = g_strconcat("option.", name, NULL);
		cp_column *option = cp_table_ensure_column(table, header, CP_COLUMN_TEXT);
		cp_column *metric = cp_table_ensure_column(table, "metric.y", CP_COLUMN_NUMBERS);
		g_autoptr(cp_table) again = NULL;
		g_autofree char *text = NULL;

		for (size_t row = 0; row < 3; row++) {
			g_autofree char *value = awkward_text(random);

			cp_table_add_row(table);
			cp_column_set_text(option, row, trial % 7 ? value : NULL);
			cp_column_set_number(metric, row,
					     ldexp(gsl_rng_uniform(random), trial % 200 - 100));
		}
		text = saved(table);
		again = table_of(text, NULL);
		g_assert_cmpuint(cp_table_row_count(again), ==, 3);
		for (size_t row = 0; row < 3; row++) {
			g_assert_cmpstr(cp_column_text(cp_table_lookup(again, header), row), ==,
					cp_column_text(option, row));
			g_assert_cmpfloat(
				cp_column_numbers(cp_table_lookup(again, "metric.y"))[row], ==,
				cp_column_numbers(metric)[row]);
		}
	}
}

static void test_merge(void)
{
	g_autoptr(cp_table) table = table_of("threads,metric.y,count.read\n1,10,5\n", NULL);
	g_autoptr(cp_table) other =
		table_of("count.write,y,option.threads,counter.c\n7,20,2,3\n", NULL);

	cp_table_append(table, other);
	assert_table_is(table, "metric.y,count.read,option.threads,count.write,counter.c\n"
			       "10,5,1,0,\n20,0,2,7,3\n");
}

/* Each option with its levels, as "a=0,1 b=x,y", of a table whose rows are repeated. */
static char *options_of(const char *header, const char *rows, cp_warnings *warnings)
{
	g_autoptr(GString) text = g_string_new(header);
	GString *found = g_string_new(NULL);
	g_autoptr(cp_table) table = NULL;
	g_autoptr(cp_study) study = NULL;

	for (int repeat = 0; repeat < 8; repeat++) {
		g_string_append(text, rows);
	}
	table = table_of(text->str, NULL);
	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		cp_column_set_role(cp_table_column(table, index), CP_ROLE_OPTION);
	}
	study = cp_study_new(table, &(cp_roles){.objective_is_optional = TRUE}, warnings, NULL);
	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_OPTION); index++) {
		const cp_column *option = cp_study_column(study, CP_ROLE_OPTION, index);

		g_string_append_printf(found, "%s%s", index ? " " : "",
				       cp_study_label(study, option));
		for (size_t level = 0; level < cp_column_level_count(option); level++) {
			g_string_append_printf(found, "%c%s", level ? ',' : '=',
					       cp_column_level(option, level));
		}
	}
	return g_string_free(found, FALSE);
}

static void test_options(void)
{
	static const char *const cases[][3] = {
		{"ref_9,ref,ref_1,ref_5\n", "1,1,0,0\n0,1,1,0\n0,1,0,1\n", "ref=1,5,9"},
		{"mode_write_back,mode_none\n", "True,False\nFalse,True\n", "mode=none,write_back"},
		{"gain_-1,gain_-2\n", "1,0\n0,1\n", "gain=-2,-1"},
		{"ref_5,ref_9\n", "1,0\n0,1\n0,0\n", "ref=5,9,other"},
		{"PS1K,PS4K,PS8K\n", "1,0,0\n0,1,0\n0,0,1\n", "PS=1K,4K,8K"},
		{"zip,lz4,raw\n", "1,0,0\n0,1,0\n0,0,1\n", "lz4|raw|zip=lz4,raw,zip"},
		{"no_a,no_b\n", "1,0\n0,1\n1,1\n", "no_a=0,1 no_b=0,1"},
		{"no_a,no_b\n", "1,0\n0,1\n0,0\n", "no_a=0,1 no_b=0,1"},
		{"fast,safe\n", "1,0\n0,1\n", "fast|safe=fast,safe"},
		{"option.a,option.b\n", "4,1\n4.0,2\n", "a=4 b=1,2"},
	};

	for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
		g_autofree char *options = options_of(cases[index][0], cases[index][1], NULL);

		g_assert_cmpstr(options, ==, cases[index][2]);
	}
}

static void test_similar_values(void)
{
	g_autoptr(cp_warnings) warnings = cp_warnings_new();
	g_autofree char *options = options_of("cache,n\n", "big,1\nBig.,1\n", warnings);

	g_assert_cmpstr(options, ==, "cache=Big.,big n=1");
	g_assert_true(cp_warnings_have(warnings, "similar-values"));
}

static void test_described_objectives(void)
{
	g_autoptr(cp_table) table = table_of("status,maximize,metric.duration_ns,metric.ops\n"
					     "OK,ops,1,2\n0,ops,3,4\ntimeout,ops,5,6\n",
					     NULL);
	g_autoptr(cp_study) study = cp_study_new(table, &(cp_roles){0}, NULL, NULL);

	g_assert_cmpuint(cp_study_objective_count(study), ==, 1);
	g_assert_cmpstr(cp_column_name(cp_study_objective(study, 0)), ==, "ops");
	g_assert_cmpint(cp_study_goal(study, 0), ==, CP_GOAL_MAXIMIZE);
	g_assert_cmpuint(cp_table_row_count(cp_study_failures(study)), ==, 1);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (size_t index = 0; index < G_N_ELEMENTS(readings); index++) {
		g_autofree char *path = g_strconcat("/tables/read/", readings[index].name, NULL);

		g_test_add_data_func(path, &readings[index], test_reading);
	}
	g_test_add_func("/tables/clean-values", test_clean_values);
	g_test_add_func("/tables/refusals", test_refusals);
	g_test_add_func("/tables/utf-16", test_utf16);
	g_test_add_func("/tables/records-keep-digits", test_records_keep_digits);
	g_test_add_func("/tables/saved-table-reads-back", test_saved_table_reads_back);
	g_test_add_func("/tables/merge", test_merge);
	g_test_add_func("/tables/options", test_options);
	g_test_add_func("/tables/similar-values", test_similar_values);
	g_test_add_func("/tables/described-objectives", test_described_objectives);
	return g_test_run();
}
