/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What each target defines, for libFuzzer or replay.c to call. It aborts on a broken promise. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
