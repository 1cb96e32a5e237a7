/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/timeline.h"
#include "source/reader.h"

/* The traces, streams and event classes that readers find for a timeline, numbered as they turn up.
 */
typedef struct cp_catalog cp_catalog;

/* Without `input_path`, inputs are found from the traces' paths, and kept apart if need be. */
cp_catalog *cp_catalog_new(cp_timeline *timeline, const char *input_path);
/* Only once the timeline is finished. */
void cp_catalog_free(cp_catalog *catalog);

cp_consumer *cp_catalog_consumer(cp_catalog *catalog);
/* Of cp_trace. */
const GPtrArray *cp_catalog_traces(const cp_catalog *catalog);

/* Aligns the clocks of the traces met so far. Later ones are aligned as they come. */
void cp_catalog_align(cp_catalog *catalog);

/* Ends the stream's input if it was its last, and there are other inputs. */
void cp_catalog_end_stream(cp_catalog *catalog, cp_stream *stream);
