/* SPDX-License-Identifier: MIT */
#include "cli/cluster/tasks.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "cli/cluster/sealed.h"
#include "jobs/inputs/interrupt.h"
#include "jobs/parameters/reading.h"
#include "lttng-sessions/template.h"

/* Text is kept as bytes, since paths need not be UTF-8. A flag's name and its items: */
#define FLAGS_TYPE "a(saay)"
/* A feed's kind and its paths: */
#define FEEDS_TYPE "a(uaay)"
/* A part's path, its input's path, and its feeds: */
#define PARTS_TYPE "a(ayay" FEEDS_TYPE ")"
/* The flags, whether rows name their traces, and the parts: */
#define TASK_TYPE "(" FLAGS_TYPE "b" PARTS_TYPE ")"

/* Opening an input takes about as long as reading this much of it. */
#define OPENING_BYTES (256 << 10)

char *cp_task_command(const char *const *words)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_get_current_dir();
	g_autofree char *entering = cp_template_join((const char *const[]){"cd", folder, NULL});
	g_autofree char *running =
		cp_template_join((const char *const[]){program ? program : "causalperf", NULL});
	g_autofree char *arguments = cp_template_join(words);

	return g_strdup_printf("%s && exec %s %s", entering, running, arguments);
}

gboolean cp_task_make_folder(const char *folder, GError **error)
{
	return g_mkdir_with_parents(folder, 0777) == 0 ||
	       cp_fail_input(error,
			     "Cannot make the folder %s: %s. Choose one that every node can write.",
			     folder, g_strerror(errno));
}

static GVariant *pack_flags(const cp_settings *settings)
{
	GVariantBuilder flags;

	g_variant_builder_init(&flags, G_VARIANT_TYPE(FLAGS_TYPE));
	for (const cp_parameter *flag = cp_reading_parameters; flag->name; flag++) {
		g_variant_builder_add(&flags, "(s^aay)", flag->name,
				      cp_settings_list(settings, flag->name));
	}
	return g_variant_builder_end(&flags);
}

static void pack_part(GVariantBuilder *parts, const cp_stored_part *part)
{
	g_autoptr(GVariantBuilder) feeds = g_variant_builder_new(G_VARIANT_TYPE(FEEDS_TYPE));

	for (size_t index = 0; index < part->input->feeds->len; index++) {
		const cp_feed *feed = part->input->feeds->pdata[index];

		g_variant_builder_add(
			feeds, "(u@aay)", feed->kind,
			g_variant_new_bytestring_array((const char *const *)feed->paths->pdata,
						       feed->paths->len));
	}
	g_variant_builder_add(parts, "(^ay^ay" FEEDS_TYPE ")", part->path, part->input->path,
			      feeds);
}

static char *write_task(const cp_input_plan *plan, const GPtrArray *share, const char *folder,
			GError **error)
{
	g_autoptr(GVariantBuilder) parts = g_variant_builder_new(G_VARIANT_TYPE(PARTS_TYPE));
	g_autoptr(GVariant) task = NULL;
	g_autoptr(GBytes) content = NULL;
	g_autofree char *path = NULL;

	for (size_t index = 0; index < share->len; index++) {
		pack_part(parts, share->pdata[index]);
	}
	task = g_variant_ref_sink(
		g_variant_new("(@" FLAGS_TYPE "b" PARTS_TYPE ")", pack_flags(plan->settings),
			      cp_collection_reading(plan->collection)->names_traces, parts));
	content = g_variant_get_data_as_bytes(task);
	path = cp_sealed_name(folder, g_variant_get_data(task), g_variant_get_size(task), "task");
	return cp_sealed_write(path, content, error)
		       ? cp_task_command((const char *const[]){"table", "--task", path, NULL})
		       : NULL;
}

static int compare_largest_first(const void *left, const void *right)
{
	const uint64_t left_bytes = (*(const cp_stored_part *const *)left)->input_bytes;
	const uint64_t right_bytes = (*(const cp_stored_part *const *)right)->input_bytes;

	return (left_bytes < right_bytes) - (left_bytes > right_bytes);
}

/* Largest first, each to the lightest share: the heaviest is within 4/3 of the best possible. */
static GPtrArray *share_out(const GPtrArray *parts, size_t count)
{
	GPtrArray *shares = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) sorted = g_ptr_array_copy((GPtrArray *)parts, NULL, NULL);
	g_autofree uint64_t *loads = g_new0(uint64_t, count);

	while (shares->len < count) {
		g_ptr_array_add(shares, g_ptr_array_new());
	}
	g_ptr_array_sort(sorted, compare_largest_first);
	for (size_t index = 0; count > 0 && index < sorted->len; index++) {
		cp_stored_part *part = sorted->pdata[index];
		size_t lightest = 0;

		for (size_t share = 1; share < count; share++) {
			lightest = loads[share] < loads[lightest] ? share : lightest;
		}
		loads[lightest] += OPENING_BYTES + part->input_bytes;
		g_ptr_array_add(shares->pdata[lightest], part);
	}
	return shares;
}

GStrv cp_tasks_write(const cp_input_plan *plan, const GPtrArray *parts, size_t max_count,
		     const char *folder, GError **error)
{
	g_autoptr(GPtrArray) shares = share_out(parts, MIN(max_count, parts->len));
	g_autoptr(GStrvBuilder) commands = g_strv_builder_new();

	for (size_t index = 0; index < shares->len; index++) {
		g_autofree char *command = write_task(plan, shares->pdata[index], folder, error);

		if (!command) {
			return NULL;
		}
		g_strv_builder_add(commands, command);
	}
	return g_strv_builder_end(commands);
}

static cp_settings *unpack_flags(GVariantIter *flags)
{
	static const cp_parameter *const groups[] = {cp_reading_parameters, NULL};
	cp_settings *settings = cp_settings_new(groups);
	char *name;
	GStrv items;

	while (g_variant_iter_loop(flags, "(s^aay)", &name, &items)) {
		for (char **item = items; *item; item++) {
			cp_settings_add_item(settings, name, *item);
		}
	}
	return settings;
}

static cp_input *unpack_input(const char *path, GVariantIter *feeds)
{
	cp_input *input = g_new0(cp_input, 1);
	GVariantIter *paths;
	guint32 kind;

	input->path = g_strdup(path);
	input->feeds = cp_feeds_new();
	while (g_variant_iter_loop(feeds, "(uaay)", &kind, &paths)) {
		cp_feed *feed = g_new0(cp_feed, 1);
		char *chunk;

		*feed = (cp_feed){.kind = kind, .paths = g_ptr_array_new_with_free_func(g_free)};
		while (g_variant_iter_next(paths, "^ay", &chunk)) {
			g_ptr_array_add(feed->paths, chunk);
		}
		g_ptr_array_add(input->feeds, feed);
	}
	return input;
}

/* Says what it starts on, so that the log of a task that was killed shows where it was. */
static gboolean make_part(const char *path, const cp_input *input, const cp_settings *settings,
			  gboolean names_traces, GError **error)
{
	g_autoptr(GBytes) finished = cp_sealed_read(path);
	g_autoptr(cp_readout) readout = NULL;

	if (finished) {
		return TRUE;
	}
	fprintf(stderr, "Reading %s\n", input->path);
	readout = cp_part_make(path, input, settings, names_traces);
	if (readout->error) {
		g_propagate_error(error, g_steal_pointer(&readout->error));
		return FALSE;
	}
	return TRUE;
}

static gboolean make_parts(GVariant *task, GError **error)
{
	g_autoptr(GVariantIter) flags = NULL;
	g_autoptr(GVariantIter) parts = NULL;
	g_autoptr(cp_settings) settings = NULL;
	gboolean has_failed = FALSE;
	gboolean names_traces;
	const char *part_path;
	const char *input_path;
	GVariantIter *feeds;

	g_variant_get(task, TASK_TYPE, &flags, &names_traces, &parts);
	settings = unpack_flags(flags);
	/* With these borrowed strings, g_variant_iter_loop() of GLib 2.74 frees what it should not.
	 */
	while (g_variant_iter_next(parts, "(^&ay^&ay" FEEDS_TYPE ")", &part_path, &input_path,
				   &feeds)) {
		cp_input *input = unpack_input(input_path, feeds);

		has_failed |= !cp_interrupt_happened() &&
			      !make_part(part_path, input, settings, names_traces,
					 has_failed ? NULL : error);
		cp_input_free(input);
		g_variant_iter_free(feeds);
	}
	return !has_failed && (!cp_interrupt_happened() ||
			       cp_fail_input(error, "The task was interrupted. Run it again."));
}

gboolean cp_task_run(const char *path, GError **error)
{
	g_autoptr(GBytes) content = cp_sealed_read(path);
	g_autoptr(GVariant) task = NULL;
	gboolean is_done;

	if (!content || !g_str_has_suffix(path, ".task")) {
		return cp_fail_input(error,
				     "%s is missing on %s, or is not a task of this release. Every "
				     "machine needs the same causalperf, and the folder of --parts "
				     "at the same path.",
				     path, g_get_host_name());
	}
	task = g_variant_ref_sink(
		g_variant_new_from_bytes(G_VARIANT_TYPE(TASK_TYPE), content, FALSE));
	cp_interrupt_catch();
	is_done = make_parts(task, error);
	cp_interrupt_release();
	return is_done;
}
