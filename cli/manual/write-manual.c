/* SPDX-License-Identifier: MIT */

/*
 * write-manual FOLDER DOCS_FOLDER MARK_HEADER COMPLETION_FUNCTIONS: writes the man pages and the
 * completion from the declarations that the program itself uses, so that they cannot fall behind.
 */
#include <stdio.h>
#include <stdlib.h>

#include "cli/manual/pages.h"
#include "report/output.h"

enum {
	FOLDER = 1,
	DOCS_FOLDER,
	MARK_HEADER,
	COMPLETION_FUNCTIONS,
	ARGUMENT_COUNT
};

static void free_text(void *text)
{
	g_string_free(text, TRUE);
}

static gboolean save(cp_manual *manual, const char *folder, GError **error)
{
	GHashTableIter files;
	void *name;
	void *content;

	g_hash_table_iter_init(&files, manual);
	while (g_hash_table_iter_next(&files, &name, &content)) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		g_autofree char *parent = g_path_get_dirname(path);
		const GString *text = content;

		g_mkdir_with_parents(parent, 0777);
		if (!cp_write_file(path, text->str, text->len, error)) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean write_manual(char *const *arguments, GError **error)
{
	g_autoptr(GHashTable) manual =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_text);
	g_autofree char *header = NULL;
	g_autofree char *functions = NULL;

	if (!g_file_get_contents(arguments[MARK_HEADER], &header, NULL, error) ||
	    !g_file_get_contents(arguments[COMPLETION_FUNCTIONS], &functions, NULL, error)) {
		return FALSE;
	}
	cp_manual_add_programs(manual, arguments[DOCS_FOLDER]);
	cp_manual_add_library(manual, header);
	cp_manual_add_completion(manual, functions);
	return save(manual, arguments[FOLDER], error);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	if (argc != ARGUMENT_COUNT) {
		fputs("Usage: write-manual FOLDER DOCS_FOLDER MARK_HEADER COMPLETION_FUNCTIONS\n",
		      stderr);
		return EXIT_FAILURE;
	}
	if (!write_manual(argv, &error)) {
		cp_print_error(error);
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
