/* SPDX-License-Identifier: MIT */
/* Any bytes give an error, or records in time order whose fields can all be read. */
#include "source/perf/perf.h"
#include "tests/fuzz/target.h"

static guint read_fields(const cp_file_record *record)
{
	const GArray *fields = record->type->fields;
	cp_batch *batch = cp_batch_new();
	guint sum = g_str_hash(record->procname);

	for (size_t index = 0; index < fields->len; index++) {
		const cp_field_layout *field = &g_array_index(fields, cp_field_layout, index);
		cp_field value;

		cp_layout_read(field, record->areas, batch, &value);
		sum += cp_field_key(&value) + cp_field_length(&value);
	}
	cp_batch_free(batch);
	return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(cp_file_reader) reader = cp_perf_open_bytes(
		"/nonexistent/perf.data", (cp_bytes){.data = data, .size = size}, &error);
	cp_file_record record;
	uint64_t last_ns = 0;
	/* So that the compiler keeps the reads. */
	volatile guint sum = 0;

	g_assert_true(!reader != !error);
	while (reader && reader->next(reader, &record, &error)) {
		g_assert_cmpuint(record.time_ns, >=, last_ns);
		g_assert_true(record.cpu >= CP_NO_CPU && record.cpu < CP_MAX_CPUS);
		last_ns = record.time_ns;
		if (record.type) {
			sum = sum + read_fields(&record);
		} else {
			g_assert_cmpuint(record.loss_end_ns, >=, record.time_ns);
		}
	}
	return 0;
}
