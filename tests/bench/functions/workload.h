/* SPDX-License-Identifier: MIT */
#pragma once

/* What the driver needs of a program under test. */

/* Called once. */
void workload_start(void);

/*
 * Makes an input from drand48(), about `scale` times the usual size, and returns its fixed
 * variables as marker text. `mode` is the workload's one option, 0 or 1.
 */
const char *workload_prepare(double scale, int mode);

/* The measured work. Returns 0 if it succeeded. */
int workload_run(void);
