/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/discovery.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "sink/label.h"
#include "source/ctf/metadata-file.h"
#include "source/folded/folded.h"
#include "source/registry.h"

#define MAX_DEPTH 64
#define INODE "inode "
/* What `causalperf record` leaves, which is all there is if it did not trace. */
#define RUNS_FILE "runs.csv"

typedef struct {
	GPtrArray *feeds;
	GPtrArray *tables;
	/* Files that are an input each, and count only where there is nothing else. */
	GPtrArray *loners;
	/* The folders seen, by device and inode, since links can make a loop. */
	GHashTable *visited;
} folder_search;

static void free_feed(void *data)
{
	g_ptr_array_unref(((cp_feed *)data)->paths);
	g_free(data);
}

GPtrArray *cp_feeds_new(void)
{
	return g_ptr_array_new_with_free_func(free_feed);
}

static void add_feed(GPtrArray *feeds, cp_feed_kind kind, const char *path)
{
	cp_feed *feed = g_new0(cp_feed, 1);

	feed->kind = kind;
	feed->paths = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(feed->paths, g_strdup(path));
	g_ptr_array_add(feeds, feed);
}

static cp_input *add_input(GPtrArray *inputs, const char *path)
{
	cp_input *input = g_new0(cp_input, 1);

	input->path = g_strdup(path);
	/* The shell's completion adds a slash, which must not make another name. */
	for (size_t length = strlen(path); length > 1 && input->path[length - 1] == '/'; length--) {
		input->path[length - 1] = '\0';
	}
	input->feeds = cp_feeds_new();
	g_ptr_array_add(inputs, input);
	return input;
}

void cp_input_free(cp_input *input)
{
	if (input) {
		g_ptr_array_unref(input->feeds);
		g_free(input->path);
		g_free(input);
	}
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

GPtrArray *cp_list_folder(const char *folder, GError **error)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	GPtrArray *paths;
	const char *name;

	if (!entries) {
		cp_fail_input(error, "Cannot open %s: %s. Check its permissions.", folder,
			      g_strerror(errno));
		return NULL;
	}
	paths = g_ptr_array_new_with_free_func(g_free);
	while ((name = g_dir_read_name(entries))) {
		if (*name != '.') {
			g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
		}
	}
	g_ptr_array_sort(paths, compare_paths);
	return paths;
}

static char *name_inode(const struct stat *status)
{
	return g_strdup_printf(INODE "%ju %ju", (uintmax_t)status->st_dev,
			       (uintmax_t)status->st_ino);
}

static gboolean is_new_folder(folder_search *state, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
	       g_hash_table_add(state->visited, name_inode(&status));
}

/* Its times may count from its program's start, so it cannot be placed beside another. */
static gboolean stands_alone(const char *format)
{
	return g_strcmp0(format, CP_CHROME_FORMAT) == 0;
}

static void add_file(GPtrArray *inputs, const char *path)
{
	const char *format = cp_format_of_file(path);
	cp_input *input = add_input(inputs, path);

	input->stands_alone = stands_alone(format);
	if (format) {
		add_feed(input->feeds, CP_FEED_FILE, path);
	}
}

static gboolean search_folder(folder_search *state, const char *folder, size_t depth,
			      GError **error)
{
	g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);
	g_autoptr(GPtrArray) paths = NULL;

	if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR)) {
		add_feed(state->feeds, CP_FEED_CTF, folder);
		return TRUE;
	}
	if (depth == MAX_DEPTH) {
		return cp_fail_input(error,
				     "%s is more than %d folders deep. Name the trace itself.",
				     folder, MAX_DEPTH);
	}
	paths = cp_list_folder(folder, error);
	for (size_t index = 0; paths && index < paths->len; index++) {
		const char *path = paths->pdata[index];
		const char *format = cp_format_of_file(path);

		if (is_new_folder(state, path) && !search_folder(state, path, depth + 1, error)) {
			return FALSE;
		}
		/* perf keeps the recording before the last as perf.data.old. */
		if (format && !stands_alone(format) && !g_str_has_suffix(path, ".old")) {
			add_feed(state->feeds, CP_FEED_FILE, path);
		} else if (g_str_has_suffix(path, "/" RUNS_FILE)) {
			g_ptr_array_add(state->tables, g_strdup(path));
		} else if (stands_alone(format) || cp_has_folded_name(path)) {
			g_ptr_array_add(state->loners, g_strdup(path));
		}
	}
	return paths != NULL;
}

static gboolean discover_folder(GPtrArray *inputs, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) loners = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) visited =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const cp_input *input = add_input(inputs, folder);
	folder_search state = {input->feeds, tables, loners, visited};

	is_new_folder(&state, folder);
	if (!search_folder(&state, input->path, 0, error)) {
		return FALSE;
	}
	if (input->feeds->len > 0) {
		return TRUE;
	}
	g_ptr_array_remove_index(inputs, inputs->len - 1);
	/* A study's stacks belong to the rows of its table. */
	if (tables->len == 0) {
		g_ptr_array_extend_and_steal(tables, g_steal_pointer(&loners));
	}
	for (size_t index = 0; index < tables->len; index++) {
		add_file(inputs, tables->pdata[index]);
	}
	return tables->len > 0 ||
	       cp_fail_input(
		       error,
		       "%s holds no trace: no CTF folder with a file called metadata, no "
		       "perf.data, trace.dat, trace JSON or .folded file. An LTTng session writes none until "
		       "a program runs in it.",
		       folder);
}

gboolean cp_discover(GPtrArray *inputs, const char *path, GError **error)
{
	g_autofree char *name = g_path_get_basename(path);

	if (g_str_has_prefix(path, "net://") || g_str_has_prefix(path, "net4://") ||
	    g_str_has_prefix(path, "net6://")) {
		add_feed(add_input(inputs, path)->feeds, CP_FEED_LIVE, path);
	} else if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
		return discover_folder(inputs, path, error);
	} else if (g_str_equal(name, "metadata") && !cp_format_of_file(path)) {
		return cp_fail_usage(error, "%s is a part of a trace. Name its folder.", path);
	} else {
		add_file(inputs, path);
	}
	return TRUE;
}

char *cp_feed_identity(const cp_feed *feed)
{
	const char *path = feed->paths->pdata[0];
	char *uuid = feed->kind == CP_FEED_CTF ? cp_ctf_identity(path) : NULL;
	struct stat status;

	if (uuid || stat(path, &status) != 0) {
		return uuid ? uuid : g_strdup(path);
	}
	return name_inode(&status);
}

void cp_input_join_chunks(cp_input *input)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t index = 0; input->feeds->len > 1 && index < input->feeds->len;) {
		cp_feed *feed = input->feeds->pdata[index];
		g_autofree char *identity = cp_feed_identity(feed);
		cp_feed *first = g_hash_table_lookup(firsts, identity);

		if (!first) {
			g_hash_table_insert(firsts, g_steal_pointer(&identity), feed);
			index++;
			continue;
		}
		for (size_t part = 0; !g_str_has_prefix(identity, INODE) && part < feed->paths->len;
		     part++) {
			g_ptr_array_add(first->paths, g_strdup(feed->paths->pdata[part]));
		}
		g_ptr_array_remove_index(input->feeds, index);
	}
}

/* Moves the labelled feeds of `whole` to new inputs in `parts`. */
static void split_labelled(GPtrArray *parts, cp_input *whole)
{
	g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t index = 0; index < whole->feeds->len;) {
		const cp_feed *feed = whole->feeds->pdata[index];
		g_autofree char *top = cp_label_find(feed->paths->pdata[0]);
		cp_input *part = top ? g_hash_table_lookup(by_path, top) : NULL;

		if (!top || strlen(top) <= strlen(whole->path)) {
			index++;
			continue;
		}
		if (!part) {
			part = add_input(parts, top);
			g_hash_table_insert(by_path, part->path, part);
		}
		g_ptr_array_add(part->feeds, g_ptr_array_steal_index(whole->feeds, index));
	}
}

void cp_inputs_split_labelled(GPtrArray *inputs)
{
	gsize count;
	g_autofree cp_input **wholes = (cp_input **)g_ptr_array_steal(inputs, &count);

	for (size_t index = 0; index < count; index++) {
		const gboolean is_table = wholes[index]->feeds->len == 0;

		split_labelled(inputs, wholes[index]);
		if (is_table || wholes[index]->feeds->len > 0) {
			g_ptr_array_add(inputs, wholes[index]);
		} else {
			cp_input_free(wholes[index]);
		}
	}
}

void cp_inputs_split_feeds(GPtrArray *inputs)
{
	gsize count;
	g_autofree cp_input **wholes = (cp_input **)g_ptr_array_steal(inputs, &count);

	for (size_t index = 0; index < count; index++) {
		const GPtrArray *feeds = wholes[index]->feeds;

		if (feeds->len < 2) {
			g_ptr_array_add(inputs, wholes[index]);
			continue;
		}
		for (size_t place = 0; place < feeds->len; place++) {
			const cp_feed *feed = feeds->pdata[place];
			const char *path = feed->paths->pdata[0];

			add_feed(add_input(inputs, path)->feeds, feed->kind, path);
		}
		cp_input_free(wholes[index]);
	}
}
