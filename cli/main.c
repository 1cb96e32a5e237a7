/* SPDX-License-Identifier: MIT */
#include "config.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/numerics.h"
#include "cli/command.h"
#include "cli/questions.h"
#include "lttng-sessions/interrupt.h"

#define SUMMARY_COLUMN 12

static void list_questions(cp_page *page)
{
	g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(cp_page_cell));

	for (size_t index = 0; index < G_N_ELEMENTS(cp_starting_points); index++) {
		const cp_page_cell row[] = {
			{(char *)cp_starting_points[index].question, CP_TONE_PLAIN},
			{(char *)cp_starting_points[index].commands, CP_TONE_STRONG},
		};

		g_array_append_vals(cells, row, G_N_ELEMENTS(row));
	}
	cp_page_table(page, (const char *[]){"Your question", "Start with", NULL}, cells);
}

static void print_overview(FILE *stream)
{
	g_autoptr(GPtrArray) synopses = cp_subcommands();
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(cp_page) page = cp_page_new(text, fileno(stream));

	cp_page_paragraph(page, CP_TONE_PLAIN, "Usage: causalperf COMMAND [FLAGS] INPUT...");
	cp_page_blank_line(page);
	cp_page_paragraph(
		page, CP_TONE_PLAIN,
		"Says what to change, by how much it will help, how sure that is, and why.");
	cp_page_blank_line(page);
	list_questions(page);
	cp_page_blank_line(page);
	cp_page_paragraph(page, CP_TONE_PLAIN, "Commands:");
	for (size_t index = 0; index < synopses->len; index++) {
		const cp_synopsis *synopsis = synopses->pdata[index];

		cp_page_entry(page, synopsis->name, SUMMARY_COLUMN, synopsis->summary);
	}
	cp_page_blank_line(page);
	cp_page_paragraph(page, CP_TONE_PLAIN, "`causalperf COMMAND --help` describes one.");
	fputs(text->str, stream);
}

static int run(const char *const *words, GError **error)
{
	if (!words[0]) {
		print_overview(stderr);
		return CP_ERROR_USAGE;
	}
	if (g_str_equal(words[0], "help") && words[1]) {
		return cp_command_dispatch((const char *const[]){words[1], "--help", NULL}, error);
	}
	if (g_strv_contains((const char *const[]){"help", "--help", "-h", NULL}, words[0])) {
		print_overview(stdout);
		return EXIT_SUCCESS;
	}
	if (g_str_equal(words[0], "--version")) {
		puts(PACKAGE_STRING);
		return EXIT_SUCCESS;
	}
	/* Trace Compass puts this question to the first word of `causalperf lami` alone. */
	if (g_str_equal(words[0], "--mi-version")) {
		return cp_command_dispatch((const char *const[]){"lami", words[0], NULL}, error);
	}
	return cp_command_dispatch(words, error);
}

/* GLib would abort where it finds no memory. */
static void handle_fatal(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
	if (strstr(message, "failed to allocate")) {
		fputs("\ncausalperf: Out of memory. Give it a part of the input, or more memory.\n",
		      stderr);
		_exit(CP_ERROR_INPUT);
	}
	g_log_default_handler(domain, level, message, data);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	int status;

	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, handle_fatal, NULL);
	cp_numerics_init();
	status = run((const char *const *)argv + 1, &error);
	if (!error) {
		return status;
	}
	cp_print_error(error);
	if (cp_interrupt_signal()) {
		return 128 + cp_interrupt_signal();
	}
	return error->domain == CP_ERROR ? error->code : CP_ERROR_INPUT;
}
