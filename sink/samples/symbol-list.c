/* SPDX-License-Identifier: MIT */
#include "sink/samples/symbol-list.h"

#include <elf.h>
#include <sys/utsname.h>

#include "sink/calls/binaries.h"

/* kallsyms gives no sizes. No function of the kernel's is nearly this long. */
#define MAX_KERNEL_FUNCTION_BYTES (1 << 20)

typedef struct {
	uint64_t start;
	uint64_t size;
	const char *name;
} listed_symbol;

struct cp_symbol_list {
	/* The file, cut into lines. */
	char *text;
	GArray *symbols;
	/* What the recorded addresses are higher by. Each boot puts the kernel somewhere else. */
	uint64_t shift;
};

static cp_symbol_list *read_text(const char *path)
{
	cp_symbol_list *list = g_new0(cp_symbol_list, 1);

	list->symbols = g_array_new(FALSE, FALSE, sizeof(listed_symbol));
	if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    !g_file_get_contents(path, &list->text, NULL, NULL)) {
		list->text = g_strdup("");
	}
	return list;
}

static int compare_listed(const void *left_pointer, const void *right_pointer)
{
	const listed_symbol *left = left_pointer;
	const listed_symbol *right = right_pointer;

	return (left->start > right->start) - (left->start < right->start);
}

cp_symbol_list *cp_symbol_list_of_jit(const char *recording_path, int32_t pid)
{
	g_autofree char *folder = g_path_get_dirname(recording_path);
	g_autofree char *beside = g_strdup_printf("%s/perf-%d.map", folder, pid);
	g_autofree char *usual = g_strdup_printf("/tmp/perf-%d.map", pid);
	cp_symbol_list *list = read_text(g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : usual);

	/* "START SIZE name". The sort is stable, so code that replaced other code comes after it.
	 */
	for (char *rest = list->text, *line; (line = strsep(&rest, "\n"));) {
		listed_symbol symbol = {.start = g_ascii_strtoull(line, &line, 16)};

		symbol.size = g_ascii_strtoull(line, &line, 16);
		symbol.name = g_strstrip(line);
		if (symbol.size > 0 && *symbol.name) {
			g_array_append_val(list->symbols, symbol);
		}
	}
	g_array_sort(list->symbols, compare_listed);
	return list;
}

/* From the notes of the running kernel, or NULL. */
static char *running_build_id(void)
{
	g_autofree char *notes = NULL;
	cp_bytes rest = {.is_big_endian = G_BYTE_ORDER == G_BIG_ENDIAN};

	g_file_get_contents("/sys/kernel/notes", &notes, &rest.size, NULL);
	rest.data = (const uint8_t *)notes;
	while (notes && rest.size > 0) {
		const uint64_t name_size = cp_bytes_read(&rest, 4);
		const uint64_t size = cp_bytes_read(&rest, 4);
		const uint64_t type = cp_bytes_read(&rest, 4);
		const cp_bytes name = cp_bytes_take(&rest, (name_size + 3) / 4 * 4);
		const cp_bytes content = cp_bytes_take(&rest, (size + 3) / 4 * 4);

		if (type == NT_GNU_BUILD_ID && name.size == 4 && memcmp(name.data, "GNU", 4) == 0) {
			return cp_perf_build_id(cp_bytes_slice(&content, 0, size));
		}
	}
	return NULL;
}

static char *find_kallsyms(const char *build_id, const char *release)
{
	g_autofree char *cached = cp_perf_cache_path(build_id, "kallsyms");
	g_autofree char *running = running_build_id();
	struct utsname own = {0};

	if (*build_id && g_file_test(cached, G_FILE_TEST_EXISTS)) {
		return g_steal_pointer(&cached);
	}
	uname(&own);
	return (*build_id && running ? g_str_equal(build_id, running)
				     : g_strcmp0(release, own.release) == 0)
		       ? g_strdup("/proc/kallsyms")
		       : NULL;
}

/* "ADDRESS TYPE name", and after a tab the module. FALSE unless it is a function. */
static gboolean parse_kernel_line(char *line, listed_symbol *symbol)
{
	*symbol = (listed_symbol){.size = MAX_KERNEL_FUNCTION_BYTES};
	/* strtoull() would take a fifth of the time of a short recording. */
	for (; g_ascii_isxdigit(*line); line++) {
		symbol->start = 16 * symbol->start + (*line & 15) + (*line > '9' ? 9 : 0);
	}
	if (symbol->start == 0 || strnlen(line, 4) < 4 || !strchr("TtWw", line[1])) {
		return FALSE;
	}
	symbol->name = line + 3;
	*strchrnul(symbol->name, '\t') = '\0';
	return TRUE;
}

cp_symbol_list *cp_symbol_list_of_kernel(const cp_perf_mapping *image, const char *release)
{
	g_autofree char *path = find_kallsyms(image ? image->build_id : "", release);
	const char *anchor = image && image->offset != 0 ? strchr(image->path, ']') + 1 : NULL;
	cp_symbol_list *list = read_text(path);
	gboolean is_sorted = TRUE;
	listed_symbol symbol;
	uint64_t last = 0;

	for (char *line = list->text, *end; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		if (!parse_kernel_line(line, &symbol)) {
			continue;
		}
		g_array_append_val(list->symbols, symbol);
		is_sorted &= symbol.start >= last;
		last = symbol.start;
		if (anchor && g_str_equal(symbol.name, anchor)) {
			list->shift = image->offset - symbol.start;
			anchor = NULL;
		}
	}
	if (!is_sorted) {
		g_array_sort(list->symbols, compare_listed);
	}
	return list;
}

void cp_symbol_list_free(cp_symbol_list *list)
{
	if (list) {
		g_array_unref(list->symbols);
		g_free(list->text);
		g_free(list);
	}
}

const char *cp_symbol_list_find(const cp_symbol_list *list, uint64_t address)
{
	const listed_symbol *all = (const listed_symbol *)list->symbols->data;
	size_t low = 0;
	size_t high = list->symbols->len;

	address -= list->shift;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (all[middle].start <= address) {
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return low > 0 && address - all[low - 1].start < all[low - 1].size ? all[low - 1].name
									   : NULL;
}
