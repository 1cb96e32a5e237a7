/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/perf/header.h"

/* A cp_event_type for each attribute, with the name that `perf script` prints for it. */
GPtrArray *cp_perf_event_types(const cp_perf_header *header);
