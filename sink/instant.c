/* SPDX-License-Identifier: MIT */
#include "sink/instant.h"

static void hand_loss(const cp_instant *instant, const cp_record *record)
{
	const cp_trace *trace = record->stream->trace;
	cp_loss loss = {trace, record->cpu, CP_NO_TIME, CP_NO_TIME, MAX(record->lost_count, 1)};

	if (record->time_ns != CP_NO_TIME) {
		loss.begin_ns = instant->now_ns;
		loss.end_ns =
			MAX(loss.begin_ns, cp_time_after(record->loss_end_ns, trace->shift_ns));
	}
	cp_timeline_loss(instant->timeline, &loss);
}

static inline void hand_over(const cp_instant *instant, const cp_record *record)
{
	if (G_LIKELY(record->type == CP_RECORD_EVENT)) {
		cp_timeline_event(instant->timeline, record, instant->now_ns);
	} else if (record->type == CP_RECORD_LOSS) {
		hand_loss(instant, record);
	} else if (record->type == CP_RECORD_END_OF_STREAM) {
		cp_catalog_end_stream(instant->catalog, record->stream);
	} else {
		cp_timeline_idle(instant->timeline, instant->now_ns);
	}
}

/*
 * A window holds the events at the very times of its begin and its end, whichever stream the merge
 * happened to take first. So begins go early and ends late, while each stream keeps its order.
 */
G_GNUC_NO_INLINE static void hand_over_in_order(const cp_instant *instant, size_t count)
{
	enum {
		EARLY,
		MIDDLE,
		LATE
	} turns[CP_MAX_SIMULTANEOUS];
	const cp_record *const *records = instant->records;

	for (size_t index = 0; index < count; index++) {
		const cp_cut cut = records[index]->type == CP_RECORD_EVENT
					   ? cp_timeline_preview(instant->timeline, records[index])
					   : CP_CUT_NONE;

		turns[index] = cut == CP_CUT_BEGINS ? EARLY : cut == CP_CUT_ENDS ? LATE : MIDDLE;
		for (size_t earlier = 0; earlier < index; earlier++) {
			const gboolean shares_stream =
				records[earlier]->stream == records[index]->stream;

			if (shares_stream && cut == CP_CUT_BEGINS) {
				turns[earlier] = EARLY;
			} else if (shares_stream) {
				turns[index] = MAX(turns[index], turns[earlier]);
			}
		}
	}
	for (unsigned turn = EARLY; turn <= LATE; turn++) {
		for (size_t index = 0; index < count; index++) {
			if (turns[index] == turn) {
				hand_over(instant, records[index]);
			}
		}
	}
}

void cp_instant_flush(cp_instant *instant)
{
	const size_t count = instant->count;

	instant->count = 0;
	if (G_LIKELY(count == 1)) {
		hand_over(instant, instant->records[0]);
	} else {
		hand_over_in_order(instant, count);
	}
}
