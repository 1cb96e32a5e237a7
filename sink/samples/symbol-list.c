/* SPDX-License-Identifier: MIT */
#include "sink/samples/symbol-list.h"

#include <elf.h>
#include <sys/utsname.h>

#include "sink/calls/binaries.h"

/* kallsyms gives no sizes. No function of the kernel's is nearly this long. */
#define MAX_KERNEL_FUNCTION_BYTES (1 << 20)
/* Of a 64-bit kernel. The lines of any other count as out of order. */
#define ADDRESS_DIGITS 16

typedef struct {
	uint64_t start;
	uint64_t size;
	/* It ends at a NUL, or in kallsyms at a tab or the end of its line. */
	const char *name;
} listed_symbol;

struct cp_symbol_list {
	/* A file that was read, or else mapped. */
	char *text;
	GMappedFile *file;
	/*
	 * The first lines of kallsyms, as far as they are in order. They are the 100,000 of the
	 * kernel's image, and are searched where they are: to parse all would take longer.
	 */
	const char *ordered;
	const char *ordered_end;
	/* Of listed_symbol: all the others, sorted. */
	GArray *symbols;
	/* What the recorded addresses are higher by. Each boot puts the kernel somewhere else. */
	uint64_t shift;
	char *found_name;
};

static cp_symbol_list *new_list(void)
{
	cp_symbol_list *list = g_new0(cp_symbol_list, 1);

	list->symbols = g_array_new(FALSE, FALSE, sizeof(listed_symbol));
	return list;
}

static char *read_text(const char *path)
{
	char *text;

	return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
			       g_file_get_contents(path, &text, NULL, NULL)
		       ? text
		       : g_strdup("");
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
	cp_symbol_list *list = new_list();

	list->text = read_text(g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : usual);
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

/* "ADDRESS TYPE name", and after a tab the module. It has no name unless it is a function. */
static listed_symbol parse_kernel_line(const char *line)
{
	listed_symbol symbol = {.size = MAX_KERNEL_FUNCTION_BYTES};

	/* strtoull() is slow, and would go on into the next line. */
	for (; g_ascii_isxdigit(*line); line++) {
		symbol.start = 16 * symbol.start + (*line & 15) + (*line > '9' ? 9 : 0);
	}
	if (symbol.start != 0 && line[0] == ' ' && line[1] && strchr("TtWw", line[1]) &&
	    line[2] == ' ' && line[3] != '\n') {
		symbol.name = line + 3;
	}
	return symbol;
}

/* The name is in a line that ends, though no NUL need follow. */
static char *copy_kernel_name(const char *name)
{
	size_t length = 0;

	while (name[length] != '\t' && name[length] != '\n') {
		length++;
	}
	return g_strndup(name, length);
}

static const char *next_line(const char *line)
{
	return (const char *)rawmemchr(line, '\n') + 1;
}

/* The start of the line that holds `letter`. */
static const char *line_at(const char *first, const char *letter)
{
	const char *before = memrchr(first, '\n', letter - first);

	return before ? before + 1 : first;
}

/* Sets `ordered` to the start of the file, and returns the end of its last whole line. */
static const char *load_kallsyms(cp_symbol_list *list, const char *path)
{
	list->file =
		path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? cp_map_file(path, NULL) : NULL;
	if (list->file && g_mapped_file_get_length(list->file) > 0) {
		list->ordered = g_mapped_file_get_contents(list->file);
		return line_at(list->ordered, list->ordered + g_mapped_file_get_length(list->file));
	}
	/* The files of /proc have no size, and cannot be mapped. */
	list->ordered = list->text = read_text(path);
	return line_at(list->text, strchr(list->text, '\0'));
}

/* The kernel pads addresses to one width, so their order is that of their texts. */
static const char *find_disorder(const char *first, const char *end)
{
	const char *line = first;

	for (const char *last = first; end - line > ADDRESS_DIGITS && line[ADDRESS_DIGITS] == ' ' &&
				       memcmp(last, line, ADDRESS_DIGITS) <= 0;
	     line = next_line(line)) {
		last = line;
	}
	return line;
}

static uint64_t find_shift(const cp_perf_mapping *image, const char *first, const char *end)
{
	for (const char *line = first; line < end; line = next_line(line)) {
		const listed_symbol symbol = parse_kernel_line(line);
		g_autofree char *name = symbol.name ? copy_kernel_name(symbol.name) : NULL;

		if (g_strcmp0(name, strchr(image->path, ']') + 1) == 0) {
			return image->offset - symbol.start;
		}
	}
	return 0;
}

cp_symbol_list *cp_symbol_list_of_kernel(const cp_perf_mapping *image, const char *release)
{
	g_autofree char *path = find_kallsyms(image ? image->build_id : "", release);
	cp_symbol_list *list = new_list();
	const char *end = load_kallsyms(list, path);

	list->shift = image && image->offset != 0 ? find_shift(image, list->ordered, end) : 0;
	list->ordered_end = find_disorder(list->ordered, end);
	for (const char *line = list->ordered_end; line < end; line = next_line(line)) {
		const listed_symbol symbol = parse_kernel_line(line);

		if (symbol.name) {
			g_array_append_val(list->symbols, symbol);
		}
	}
	g_array_sort(list->symbols, compare_listed);
	return list;
}

void cp_symbol_list_free(cp_symbol_list *list)
{
	if (list) {
		g_array_unref(list->symbols);
		g_clear_pointer(&list->file, g_mapped_file_unref);
		g_free(list->found_name);
		g_free(list->text);
		g_free(list);
	}
}

/* These two give the last function that starts at or before the address, or one without a name. */

static listed_symbol search_symbols(const GArray *symbols, uint64_t address)
{
	const listed_symbol *all = (const listed_symbol *)symbols->data;
	size_t low = 0;
	size_t high = symbols->len;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (all[middle].start <= address) {
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return low > 0 ? all[low - 1] : (listed_symbol){0};
}

static listed_symbol search_lines(const char *first, const char *end, uint64_t address)
{
	const char *low = first;

	while (low < end) {
		const char *middle = line_at(low, low + (end - low) / 2);

		if (parse_kernel_line(middle).start <= address) {
			low = next_line(middle);
		} else {
			end = middle;
		}
	}
	while (low > first) {
		listed_symbol symbol;

		low = line_at(first, low - 1);
		symbol = parse_kernel_line(low);
		if (symbol.name || address - symbol.start >= symbol.size) {
			return symbol;
		}
	}
	return (listed_symbol){0};
}

const char *cp_symbol_list_find(cp_symbol_list *list, uint64_t address)
{
	const uint64_t own = address - list->shift;
	listed_symbol found = search_symbols(list->symbols, own);

	if (list->ordered) {
		const listed_symbol in_order = search_lines(list->ordered, list->ordered_end, own);

		found = in_order.name && in_order.start > found.start ? in_order : found;
	}
	if (!found.name || own - found.start >= found.size) {
		return NULL;
	}
	g_free(list->found_name);
	list->found_name = list->ordered ? copy_kernel_name(found.name) : g_strdup(found.name);
	return list->found_name;
}
