/* SPDX-License-Identifier: MIT */
#include "sink/instant.h"

void cp_instant_order(cp_cutter_set *cutters, const cp_record *const *records, size_t count,
		      const cp_record **ordered)
{
	enum {
		EARLY,
		MIDDLE,
		LATE
	} turns[CP_MAX_SIMULTANEOUS];

	for (size_t index = 0; index < count; index++) {
		const cp_cut cut = records[index]->type == CP_RECORD_EVENT
					   ? cp_cutter_set_preview(cutters, records[index])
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
				*ordered++ = records[index];
			}
		}
	}
}
