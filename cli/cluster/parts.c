/* SPDX-License-Identifier: MIT */
#include "cli/cluster/parts.h"

#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "cli/cluster/sealed.h"
#include "jobs/inputs/interrupt.h"
#include "jobs/inputs/pipeline.h"
#include "jobs/inputs/samples.h"
#include "jobs/parameters/reading.h"
#include "sink/label.h"

/* All that decides a part's content, as words that each end with a null byte. */
typedef struct {
	GString *words;
	uint64_t file_bytes;
} fingerprint;

static void add_word(fingerprint *print, const char *word)
{
	g_string_append_len(print->words, word, (gssize)strlen(word) + 1);
}

/* Reading the files to tell whether they have changed would cost what the cluster saves. */
static void add_file(fingerprint *print, const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
		g_string_append_printf(print->words, "%jd %jd.%ld %jd.%ld ",
				       (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
				       status.st_mtim.tv_nsec, (intmax_t)status.st_ctim.tv_sec,
				       status.st_ctim.tv_nsec);
		print->file_bytes += status.st_size;
	}
	add_word(print, path);
}

static void add_file_or_folder(fingerprint *print, const char *path)
{
	g_autoptr(GPtrArray) entries = cp_list_folder(path, NULL);

	add_file(print, path);
	for (size_t index = 0; entries && index < entries->len; index++) {
		add_file(print, entries->pdata[index]);
	}
}

static void add_label(fingerprint *print, const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(cp_config) label = cp_label_read(path, &error);

	add_word(print, error ? error->message : "");
	for (size_t index = 0; label && index < cp_config_count(label); index++) {
		add_word(print, cp_config_name(label, index));
		add_word(print, cp_config_value(label, index));
	}
}

static void add_flags(fingerprint *print, const cp_settings *settings)
{
	static const char *const flags_of_files[] = {"windows", "symbols", NULL};

	for (const cp_parameter *flag = cp_reading_parameters; flag->name; flag++) {
		for (const char *const *item = cp_settings_list(settings, flag->name); *item;
		     item++) {
			add_word(print, flag->name);
			if (g_strv_contains(flags_of_files, flag->name)) {
				add_file_or_folder(print, *item);
			} else {
				add_word(print, *item);
			}
		}
	}
}

static void add_input(fingerprint *print, const cp_input *input)
{
	add_word(print, input->path);
	add_label(print, input->path);
	for (size_t index = 0; index < input->feeds->len; index++) {
		const cp_feed *feed = input->feeds->pdata[index];

		for (size_t chunk = 0; chunk < feed->paths->len; chunk++) {
			add_file_or_folder(print, feed->paths->pdata[chunk]);
		}
	}
}

static void clear_part(void *part)
{
	g_free(((cp_stored_part *)part)->path);
}

GArray *cp_parts_plan(const cp_input_plan *plan, const char *folder, GError **error)
{
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(cp_stored_part));
	g_autoptr(GString) common_words = g_string_new(NULL);
	fingerprint common = {.words = common_words};

	g_array_set_clear_func(parts, clear_part);
	add_file(&common, "/proc/self/exe");
	add_flags(&common, plan->settings);
	add_word(&common, cp_collection_reading(plan->collection)->names_traces ? "named" : "");
	for (size_t index = 0; index < plan->inputs->len; index++) {
		const cp_input *input = plan->inputs->pdata[index];
		g_autoptr(GString) words =
			g_string_new_len(common_words->str, (gssize)common_words->len);
		fingerprint print = {.words = words};
		cp_stored_part part = {.input = input, .index = index};

		if (input->feeds->len == 0) {
			continue;
		}
		if (((const cp_feed *)input->feeds->pdata[0])->kind == CP_FEED_LIVE) {
			cp_fail_usage(error,
				      "%s is a live session, which cannot be read in parts. Name "
				      "the folder that its relay daemon writes.",
				      input->path);
			return NULL;
		}
		add_input(&print, input);
		part.path = cp_sealed_name(folder, words->str, words->len, "part");
		part.input_bytes = print.file_bytes;
		g_array_append_val(parts, part);
	}
	return g_steal_pointer(&parts);
}

GPtrArray *cp_parts_left(const GArray *parts)
{
	GPtrArray *left = g_ptr_array_new();

	for (size_t index = 0; index < parts->len; index++) {
		cp_stored_part *part = &g_array_index(parts, cp_stored_part, index);
		g_autoptr(GBytes) content = cp_sealed_read(part->path);

		if (!content) {
			g_ptr_array_add(left, part);
		}
	}
	return left;
}

cp_readout *cp_part_load(const char *path)
{
	g_autoptr(GBytes) content = cp_sealed_read(path);

	return content ? cp_readout_unpack(content) : NULL;
}

static cp_flow step(G_GNUC_UNUSED void *data, cp_merge *merge)
{
	return cp_merge_step(merge);
}

cp_readout *cp_part_make(const char *path, const cp_input *input, const cp_settings *settings,
			 gboolean names_traces)
{
	GError *error = NULL;
	g_autoptr(cp_collection) collection = cp_collection_new(settings, NULL, &error);
	g_autoptr(GBytes) packed = NULL;
	cp_readout *readout;

	if (!collection) {
		readout = cp_readout_new();
		readout->error = error;
		return readout;
	}
	cp_samples_plan_part(collection, input);
	cp_collection_reading(collection)->names_traces = names_traces;
	readout = cp_pipeline_run(input, cp_collection_new_timeline(collection), step, NULL);
	if (!readout->error &&
	    cp_collection_finish_observers(collection, readout, &readout->error) &&
	    !cp_interrupt_happened()) {
		packed = cp_readout_pack(readout);
		cp_sealed_write(path, packed, &readout->error);
	}
	return readout;
}
