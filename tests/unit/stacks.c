/* SPDX-License-Identifier: MIT */
/* The names of frames, folded files, and what perf of today cannot be made to record in a test. */
#include <linux/perf_event.h>

#include "sink/samples/names.h"
#include "sink/samples/resolver.h"

#define PID 7
#define CODE UINT64_C(0x10000)
#define KERNEL UINT64_C(0xffffffff9a000000)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define RECORD_CALLCHAIN_DEFERRED 22
#define RECORD_ATTRIBUTE 64
#define MISC_HAS_BUILD_ID (1U << 14)

#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})

static void test_names(void)
{
	static const char *const cases[][2] = {
		{"parse.isra.0", "parse"},
		{"parse.constprop.0.part.3.cold", "parse"},
		{"parse.llvm.123456", "parse"},
		{"memcpy@@GLIBC_2.14", "memcpy"},
		{"parse+0x1f", "parse"},
		{"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"},
		{"_ZN3app12_GLOBAL__N_14workEi.isra.0", "app::work"},
		{"void std::sort<int*>(int*, int*) [clone .cold]", "std::sort"},
		{"Box<long>::operator<(Box<long> const&) const", "Box::operator<"},
		{"app::run(int)::{lambda(int)#1}::operator()(int) const",
		 "app::run::{lambda#1}::operator()"},
		{"std::operator-<Box<long>*, std::vector<Box<long> > >", "std::operator-"},
		{"operator new(unsigned long)", "operator new"},
		{"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
		{"net/http.(*Server).Serve", "net/http.(*Server).Serve"},
		{"JS:*fib /home/my app/f.js:1:13", "fib (f.js)"},
		{"LazyCompile:~get size node:internal/util:40:2", "get size (util)"},
		{"JS:^ file:///app/f.mjs:2:13", "(anonymous) (f.mjs:2)"},
		{"long app.Rows.sum(int[], java.lang.String)", "app.Rows.sum"},
		{"app/Rows.sum_[j]", "app/Rows.sum"},
		{"py::Rows.sum:/app/rows.py", "Rows.sum (rows.py)"},
		{"sum (app/rows.py:12)", "sum (rows.py)"},
		{"broken::name<(", "broken::name<("},
	};

	for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
		g_autofree char *name = cp_short_function_name(cases[index][0]);
		/* A study's folded files are shortened again when they are read. */
		g_autofree char *again = cp_short_function_name(name);

		g_assert_cmpstr(name, ==, cases[index][1]);
		g_assert_cmpstr(again, ==, name);
	}
}

static void add_record(GString *file, uint32_t type, uint16_t misc, const void *body, size_t size,
		       const char *text)
{
	const size_t room = text ? strlen(text) / 8 * 8 + 8 : 0;
	const struct perf_event_header header = {type, misc, sizeof(header) + size + room};

	g_string_append_len(file, (const char *)&header, sizeof(header));
	g_string_append_len(file, body, (gssize)size);
	for (size_t index = 0; index < room; index++) {
		g_string_append_c(file, index < strlen(text) ? text[index] : 0);
	}
}

/* In pipe mode, with a process that has compiled code, and a kernel whose build ID is abcd. */
static GString *start_recording(void)
{
	const struct perf_event_attr event = {
		.size = sizeof(event),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN,
	};
	const struct {
		uint32_t pid, tid;
		uint64_t start, length, offset;
		uint8_t id[24];
		uint32_t protection, flags;
	} kernel = {-1, 0, KERNEL, 0x1000, KERNEL, {2, 0, 0, 0, 0xab, 0xcd}, 0, 0};
	const uint64_t start[] = {UINT64_C(0x32454c4946524550), 16};
	GString *file = g_string_new_len((const char *)start, sizeof(start));

	add_record(file, RECORD_ATTRIBUTE, 0, &event, sizeof(event), NULL);
	add_record(file, PERF_RECORD_MMAP2, MISC_HAS_BUILD_ID, &kernel, sizeof(kernel),
		   "[kernel.kallsyms]_text");
	add_record(file, PERF_RECORD_MMAP, 0, WORDS(PID * UINT64_C(0x100000001), CODE, 0x1000, 0),
		   "//anon");
	return file;
}

static void add_sample(GString *file, const uint64_t *chain, size_t size)
{
	const uint64_t start[] = {PID * UINT64_C(0x100000001), size / 8};
	g_autoptr(GString) body = g_string_new_len((const char *)start, sizeof(start));

	g_string_append_len(body, (const char *)chain, (gssize)size);
	add_record(file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, body->str, body->len, NULL);
}

static char *write_at_home(const char *name, const char *bytes, gssize size)
{
	char *path = g_build_filename(g_get_home_dir(), name, NULL);
	g_autofree char *folder = g_path_get_dirname(path);

	g_mkdir_with_parents(folder, 0700);
	g_assert_true(g_file_set_contents(path, bytes, size, NULL));
	return path;
}

static cp_folded *fold(const GString *file)
{
	g_autofree char *path = write_at_home("perf.data", file->str, (gssize)file->len);
	g_autofree char *folded_path = g_strconcat(path, ".folded", NULL);
	g_autoptr(cp_resolver) resolver = cp_resolver_new(NULL);
	g_autoptr(GError) error = NULL;

	g_free(write_at_home("perf-7.map",
			     "10000 100 main\n10100 100 stale\n10100 100 load\n10200 100 save\n",
			     -1));
	/* That boot had the kernel somewhere else. */
	g_free(write_at_home(".debug/.build-id/ab/cd/kallsyms",
			     "ffffffff81000000 T _text\nffffffff81000100 T ksys_read\n"
			     "ffffffff81000180 D a_table\nffffffff81000200 t copy_page.isra.0\n"
			     "ffffffff81400100 t late\t[disk]\nffffffff81400000 t early\t[disk]\n"
			     "ffffffff81000300 t patch\t[fix]\nffffffff81400200 t cut_sho",
			     -1));
	cp_resolver_fold(resolver, path, folded_path, &error);
	g_assert_no_error(error);
	return cp_folded_read(folded_path, NULL);
}

static void assert_stacks(const cp_folded *folded, const char *expected)
{
	g_autofree const char **stacks = cp_folded_list(folded);
	g_autoptr(GString) text = g_string_new(NULL);

	for (const char **stack = stacks; *stack; stack++) {
		g_string_append_printf(text, "%s %g\n", *stack, cp_folded_samples(folded, *stack));
	}
	g_assert_cmpstr(text->str, ==, expected);
}

/* A return address at the start of a function belongs to the one before. */
static void test_kernel_and_compiled_code(void)
{
	g_autoptr(GString) file = start_recording();
	g_autoptr(cp_folded) folded = NULL;

	add_sample(file, WORDS(PERF_CONTEXT_KERNEL, KERNEL + 0x200, KERNEL + 0x200,
			       PERF_CONTEXT_USER, CODE + 0x100, CODE + 0x100));
	folded = fold(file);
	assert_stacks(folded, "main;load;ksys_read_[k];copy_page_[k] 1\n");
	g_assert_cmpfloat(folded->period_ns, ==, 1e6);
	g_assert_cmpuint(folded->flaws[CP_SAMPLES_TRUNCATED], ==, 0);
}

/* Modules follow the kernel's image in any order. Data and a line that was cut name nothing. */
static void test_kernel_symbols(void)
{
	g_autoptr(GString) file = start_recording();
	g_autoptr(cp_folded) folded = NULL;

	add_sample(file, WORDS(PERF_CONTEXT_KERNEL, KERNEL, KERNEL + 0x190, KERNEL + 0x300,
			       KERNEL + 0x301, KERNEL + 0x300000, KERNEL + 0x400010,
			       KERNEL + 0x400210, KERNEL - 0x10));
	folded = fold(file);
	assert_stacks(folded,
		      "[kernel]_[k];late_[k];early_[k];[kernel]_[k];patch_[k];copy_page_[k];"
		      "ksys_read_[k];_text_[k] 1\n");
}

/* There are more of them than are remembered, and each comes twice. */
static void test_many_stacks(void)
{
	enum {
		DEPTH = 13,
		COUNT = 1 << DEPTH
	};
	g_autoptr(GString) file = start_recording();
	g_autoptr(cp_folded) folded = NULL;
	g_autofree const char **stacks = NULL;

	for (size_t sample = 0; sample < 2 * (size_t)COUNT; sample++) {
		uint64_t chain[1 + DEPTH] = {PERF_CONTEXT_USER};

		for (size_t bit = 0; bit < DEPTH; bit++) {
			chain[1 + bit] = CODE + ((sample >> bit) & 1 ? 0x110 : 0x210);
		}
		add_sample(file, chain, sizeof(chain));
	}
	folded = fold(file);
	stacks = cp_folded_list(folded);
	g_assert_cmpuint(g_hash_table_size(folded->stacks), ==, COUNT);
	for (const char **stack = stacks; *stack; stack++) {
		g_assert_cmpfloat(cp_folded_samples(folded, *stack), ==, 2);
	}
}

static void test_deferred_chains(void)
{
	static const uint64_t cookies[] = {5, 5, 6, 9};
	g_autoptr(GString) file = start_recording();
	g_autoptr(cp_folded) folded = NULL;

	for (size_t index = 0; index < G_N_ELEMENTS(cookies); index++) {
		add_sample(file, WORDS(PERF_CONTEXT_KERNEL, KERNEL + 0x110, CONTEXT_USER_DEFERRED,
				       cookies[index]));
	}
	add_record(file, RECORD_CALLCHAIN_DEFERRED, 0, WORDS(6, 2, CODE + 0x210, CODE + 0x10),
		   NULL);
	add_record(file, RECORD_CALLCHAIN_DEFERRED, 0, WORDS(5, 2, CODE + 0x110, CODE + 0x10),
		   NULL);
	folded = fold(file);
	assert_stacks(folded,
		      "ksys_read_[k] 1\nmain;load;ksys_read_[k] 2\nmain;save;ksys_read_[k] 1\n");
}

static void test_flaws(void)
{
	g_autoptr(GString) file = start_recording();
	g_autoptr(cp_folded) folded = NULL;

	add_sample(file, WORDS(PERF_CONTEXT_USER, CODE + 0x110, 0xdead0000, CODE + 0x10));
	add_record(file, PERF_RECORD_THROTTLE, 0, WORDS(1, 0, 0), NULL);
	add_record(file, PERF_RECORD_UNTHROTTLE, 0, WORDS(2, 0, 0), NULL);
	add_record(file, PERF_RECORD_LOST, 0, WORDS(0, 3), NULL);
	folded = fold(file);
	assert_stacks(folded, "load 1\n");
	g_assert_cmpuint(folded->flaws[CP_SAMPLES_TRUNCATED], ==, 1);
	g_assert_cmpuint(folded->flaws[CP_SAMPLES_THROTTLED], ==, 1);
	g_assert_cmpuint(folded->flaws[CP_SAMPLES_LOST], ==, 3);
}

int main(int argc, char **argv)
{
	/* G_TEST_OPTION_ISOLATE_DIRS would do, but GLib 2.74 leaks the folders' names. */
	g_autofree char *home = g_dir_make_tmp(NULL, NULL);
	int status;

	g_assert_true(home && g_setenv("HOME", home, TRUE));
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/stacks/names are what a person calls the function", test_names);
	g_test_add_func("/stacks/a moved kernel and compiled code are named",
			test_kernel_and_compiled_code);
	g_test_add_func("/stacks/the kernel's modules are named, in any order",
			test_kernel_symbols);
	g_test_add_func("/stacks/each of many stacks keeps its own count", test_many_stacks);
	g_test_add_func("/stacks/deferred chains join their samples", test_deferred_chains);
	g_test_add_func("/stacks/broken chains, throttling and losses are counted", test_flaws);
	status = g_test_run();
	g_spawn_sync(NULL, (char *[]){"rm", "-rf", home, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL,
		     NULL, NULL, NULL, NULL, NULL);
	return status;
}
