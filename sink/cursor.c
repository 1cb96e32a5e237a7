/* SPDX-License-Identifier: MIT */
#include "sink/cursor.h"

#include <string.h>

#include "base/error.h"
#include "base/units.h"

/* Tracers that race with themselves, and clocks of different CPUs, are off by microseconds. */
#define MAX_STEP_BACK_NS 100000

cp_cursor *cp_cursor_new(cp_reader *reader)
{
	const cp_cursor cursor = {
		.reader = reader, .batch = cp_batch_new(), .latest_ns = INT64_MIN};

	return g_memdup2(&cursor, sizeof(cursor));
}

void cp_cursor_free(cp_cursor *cursor)
{
	cp_reader_free(cursor->reader);
	cp_batch_free(cursor->batch);
	g_clear_error(&cursor->failure);
	g_free(cursor);
}

/* Behind a muxer, the last record need not be from the stream that failed. */
static const char *name_of(const cp_cursor *cursor)
{
	const cp_stream *stream = cursor->reader->stream;

	return !cursor->reader->has_several_streams && stream->name &&
			       g_file_test(stream->name, G_FILE_TEST_EXISTS)
		       ? stream->name
		       : stream->trace->location;
}

gboolean cp_cursor_step_back(cp_cursor *cursor, cp_warnings *warnings)
{
	const cp_record *record = &cursor->batch->records[cursor->head];
	const uint64_t step_ns = (uint64_t)cursor->latest_ns - (uint64_t)record->time_ns;

	if (step_ns > MAX_STEP_BACK_NS) {
		g_clear_error(&cursor->failure);
		cp_fail_input(&cursor->failure,
			      "its time goes backwards by %s, as when a clock wraps or is set.",
			      cp_figure_duration((double)step_ns).text);
		cursor->flow = CP_FLOW_FAILED;
		cursor->head = cursor->batch->count;
		return FALSE;
	}
	if (!cursor->has_stepped_back && !cp_warnings_have(warnings, "time-backwards")) {
		cp_warn(warnings, "time-backwards",
			"Time goes backwards in %s, first by %s. Such events were taken to happen with "
			"the one before them, so a window among them may be too short.",
			record->stream->trace->location, cp_figure_duration((double)step_ns).text);
	}
	cursor->has_stepped_back = TRUE;
	return TRUE;
}

cp_flow cp_cursor_report(const cp_cursor *cursor, const char *input_path, const cp_reading *reading,
			 cp_readout *readout)
{
	const char *message = cursor->failure->message;
	g_autofree char *reason =
		g_strndup(message, strlen(message) - g_str_has_suffix(message, "."));

	if (!cursor->reader->stream) {
		cp_fail_input(cp_readout_failure(readout), "Cannot read %s: %s.", input_path,
			      reason);
		return CP_FLOW_FAILED;
	}
	if (reading->partial) {
		cp_warn(readout->warnings, "partial-trace",
			"%s is damaged (%s). Only the windows before the damage were read.",
			name_of(cursor), reason);
		return CP_FLOW_ENDED;
	}
	cp_fail_input(cp_readout_failure(readout),
		      "Cannot read all of %s: %s. --partial uses the windows before the damage.",
		      name_of(cursor), reason);
	return CP_FLOW_FAILED;
}
