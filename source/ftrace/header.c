/* SPDX-License-Identifier: MIT */
/* The formats are those of trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5). */
#include "source/ftrace/header.h"

#include "base/error.h"
#include "source/formats.h"

#define LABEL_SIZE 10
#define SECTION_COMPRESSED 1
#define MAX_OPTION_SECTIONS 4096

typedef enum {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_BUFFER = 3,
	OPTION_TRACE_CLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_CPU_COUNT = 8,
	OPTION_TSC_TO_NS = 14,
	OPTION_FIRST_SECTION = 16,
	OPTION_LAST_SECTION = 21,
	OPTION_BUFFER_TEXT = 22,
} option;

typedef struct {
	cp_bytes file;
	unsigned version;
	cp_file_facts *facts;
	uint64_t cpu_count;
	/* Version 6 describes an instance's buffer at one of these offsets (uint64_t). */
	GArray *instances;
	gboolean states_clock;
	gboolean converts_cycles;
	gboolean is_latency_text;
	gboolean is_damaged;
	/* Of the buffers that hold events; "mixed" if they differ. */
	char *clock;
} survey;

static void clear_survey(survey *found)
{
	g_array_unref(found->instances);
	g_free(found->clock);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(survey, clear_survey)

/* `text` is a clock's name, or tracefs's list with the chosen one in brackets. */
static void note_clock(survey *found, const char *text)
{
	const char *bracket = strchr(text, '[');
	const char *start = bracket ? bracket + 1 : text;
	g_autofree char *clock = g_utf8_make_valid(start, strcspn(start, "] \n"));

	if (*clock && !found->clock) {
		found->clock = g_steal_pointer(&clock);
	} else if (*clock && !g_str_equal(clock, found->clock)) {
		g_free(found->clock);
		found->clock = g_strdup("mixed");
	}
}

/* Reads where a CPU's events are, and tells whether it has any. */
static gboolean read_extent(survey *found, cp_bytes *bytes)
{
	const uint64_t offset = cp_bytes_read(bytes, 8);
	const uint64_t size = cp_bytes_read(bytes, 8);

	found->is_damaged |= bytes->is_overrun ||
			     (size > 0 && cp_bytes_slice(&found->file, offset, size).is_overrun);
	return size > 0;
}

/* The content of the version 7 section at `offset`. */
static cp_bytes section_at(survey *found, uint64_t offset, gboolean *is_compressed)
{
	cp_bytes section = cp_bytes_from(&found->file, offset);
	cp_bytes content;

	*is_compressed = (cp_bytes_peek(&section, 2, 2) & SECTION_COMPRESSED) != 0;
	cp_bytes_take(&section, 8);
	content = cp_bytes_take_counted(&section, 8);
	found->is_damaged |= section.is_overrun;
	return content;
}

static void read_buffer_option(survey *found, cp_bytes content)
{
	const uint64_t offset = cp_bytes_read(&content, 8);
	gboolean has_events = FALSE;
	const char *clock;

	if (found->version == 6) {
		g_array_append_val(found->instances, offset);
		return;
	}
	cp_bytes_read_string(&content);
	clock = cp_bytes_read_string(&content);
	found->is_damaged |= cp_bytes_read(&content, 4) == 0;
	for (uint64_t left = cp_bytes_read(&content, 4); left > 0 && !found->is_damaged; left--) {
		found->is_damaged |= cp_bytes_read(&content, 4) >= CP_MAX_CPUS;
		has_events |= read_extent(found, &content);
	}
	if (has_events) {
		note_clock(found, clock);
	}
}

/* "Linux HOST RELEASE MACHINE" */
static void read_uname(cp_file_facts *facts, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", 5);

	if (g_strv_length(words) == 4 && !facts->hostname) {
		facts->hostname = g_strdup(words[1]);
		facts->kernel_release = g_strdup(words[2]);
		facts->machine = g_strdup(words[3]);
	}
}

static void read_option(survey *found, unsigned kind, cp_bytes content)
{
	g_autofree char *text = cp_bytes_to_text(&content);
	gboolean is_compressed;

	if (kind == OPTION_DATE) {
		const uint64_t offset_us = g_ascii_strtoll(text, NULL, 0);

		found->facts->epoch_offset_ns =
			(int64_t)(found->facts->epoch_offset_ns + offset_us * 1000);
	} else if (kind == OPTION_BUFFER) {
		read_buffer_option(found, content);
	} else if (kind == OPTION_UNAME) {
		read_uname(found->facts, text);
	} else if (kind == OPTION_CPU_COUNT) {
		found->cpu_count = cp_bytes_peek(&content, 0, 4);
	} else if (kind >= OPTION_FIRST_SECTION && kind <= OPTION_LAST_SECTION) {
		section_at(found, cp_bytes_peek(&content, 0, 8), &is_compressed);
	}
	found->states_clock |= kind == OPTION_TRACE_CLOCK;
	found->converts_cycles |= kind == OPTION_TSC_TO_NS;
	found->is_latency_text |= kind == OPTION_BUFFER_TEXT;
}

/* Reads up to and with the id of the option that ends the list. */
static void read_options(survey *found, cp_bytes *bytes)
{
	unsigned kind;

	while ((kind = cp_bytes_read(bytes, 2)) != OPTION_DONE) {
		read_option(found, kind, cp_bytes_take_counted(bytes, 4));
	}
	found->is_damaged |= bytes->is_overrun;
}

static gboolean take_label(cp_bytes *bytes, const char *label)
{
	if (bytes->size < LABEL_SIZE || memcmp(bytes->data, label, strlen(label)) != 0) {
		return FALSE;
	}
	cp_bytes_take(bytes, LABEL_SIZE);
	return TRUE;
}

static void read_version_6_buffer(survey *found, cp_bytes bytes)
{
	gboolean has_events = FALSE;

	if (take_label(&bytes, "options")) {
		read_options(found, &bytes);
	}
	if (take_label(&bytes, "latency")) {
		found->is_latency_text = TRUE;
		return;
	}
	found->is_damaged |= !take_label(&bytes, "flyrecord");
	for (uint64_t cpu = 0; cpu < found->cpu_count && !found->is_damaged; cpu++) {
		has_events |= read_extent(found, &bytes);
	}
	if (has_events && found->states_clock) {
		const cp_bytes list = cp_bytes_take_counted(&bytes, 8);
		g_autofree char *text = cp_bytes_to_text(&list);

		note_clock(found, strchr(text, '[') ? text : "");
	}
}

static void read_version_6(survey *found, cp_bytes bytes)
{
	uint64_t cpu_count;
	size_t instance_count;

	cp_tracing_read_formats(&bytes, NULL, NULL);
	/* The kernel's symbols, the formats of trace_printk() and the names of threads. */
	cp_bytes_take_counted(&bytes, 4);
	cp_bytes_take_counted(&bytes, 4);
	cp_bytes_take_counted(&bytes, 8);
	found->cpu_count = cp_bytes_read(&bytes, 4);
	read_version_6_buffer(found, bytes);

	/* An instance may have options of its own, which last only as long as it does. */
	cpu_count = found->cpu_count;
	instance_count = found->instances->len;
	for (size_t index = 0; index < instance_count && !found->is_damaged; index++) {
		const uint64_t offset = g_array_index(found->instances, uint64_t, index);

		read_version_6_buffer(found, cp_bytes_from(&found->file, offset));
		found->cpu_count = cpu_count;
	}
}

static void read_version_7(survey *found, uint64_t offset)
{
	for (size_t count = 0; offset != 0 && !found->is_damaged; count++) {
		gboolean is_compressed;
		cp_bytes options = section_at(found, offset, &is_compressed);
		cp_bytes next;

		/* trace-cmd never compresses these; if another tool has, the clock stays unknown.
		 */
		if (is_compressed) {
			return;
		}
		read_options(found, &options);
		next = cp_bytes_take_counted(&options, 4);
		offset = cp_bytes_peek(&next, 0, 8);
		found->is_damaged |= count == MAX_OPTION_SECTIONS;
	}
}

static void state_clock(const survey *found, cp_file_facts *facts)
{
	static const char *const not_nanoseconds[] = {"counter",  "uptime", "x86-tsc", "ppc-tb",
						      "s390-tod", "mixed",  NULL};
	const char *clock = found->clock;

	facts->counts_nanoseconds =
		!clock || found->converts_cycles || !g_strv_contains(not_nanoseconds, clock);
	if (clock && g_str_has_prefix(clock, "mono")) {
		facts->clock = g_strconcat("monotonic", clock + strlen("mono"), NULL);
	} else {
		facts->clock = g_strdup(clock);
	}
}

static gboolean judge(const survey *found, const char *path, GError **error)
{
	if (found->is_latency_text) {
		return cp_fail_input(error,
				     "%s holds a latency tracer's text, not events. Record with "
				     "`trace-cmd record -e EVENT`.",
				     path);
	}
	if (found->is_damaged || found->cpu_count > CP_MAX_CPUS) {
		return cp_fail_input(error, "%s is damaged or cut short. Copy or record it again.",
				     path);
	}
	return TRUE;
}

gboolean cp_ftrace_read_header(const char *path, cp_bytes bytes, cp_file_facts *facts,
			       GError **error)
{
	g_auto(survey) found = {
		.file = bytes,
		.facts = facts,
		.instances = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
	};
	cp_tracing_preamble preamble;

	if (!cp_tracing_read_preamble(&bytes, &preamble) ||
	    (preamble.version != 6 && preamble.version != 7)) {
		return cp_fail_input(error,
				     "%s is not a trace.dat of version 6 or 7. Give one from "
				     "`trace-cmd record` or `trace-cmd convert`.",
				     path);
	}
	found.file.is_big_endian = bytes.is_big_endian;
	found.version = preamble.version;
	if (found.version == 6) {
		read_version_6(&found, bytes);
	} else {
		/* The name and the version of the compression. */
		cp_bytes_read_string(&bytes);
		cp_bytes_read_string(&bytes);
		read_version_7(&found, cp_bytes_read(&bytes, 8));
		found.is_damaged |= bytes.is_overrun;
	}
	state_clock(&found, facts);
	return judge(&found, path, error);
}
