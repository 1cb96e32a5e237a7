/* SPDX-License-Identifier: MIT */
#pragma once

/* What users come with, and where each starts. The help and the man page lead with these. */
typedef struct {
	const char *question;
	const char *commands;
} cp_starting_point;

static const cp_starting_point cp_starting_points[] = {
	{"Why is this slow?", "causalperf explain TRACE"},
	{"Which setting should I change?", "causalperf rank TRACE"},
	{"Did my change make it slower, and where?", "causalperf compare 'OLD' 'NEW'"},
	{"What is the best configuration?", "causalperf tune --budget 50 -- COMMAND"},
};
