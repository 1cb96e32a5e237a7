/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * A helper holds the symbols and debug information: in the command, they would be added to the peak
 * memory of every program that it forks. It answers each pair of paths, a perf.data and its folded
 * stacks, with an error or nothing, and their end with the code and text of each warning.
 */
#define CP_FOLDER "stack-folder"
/* Two paths, or a warning. */
#define CP_MESSAGE_BYTES 16384

/* A message is two texts. */
gboolean cp_send_pair(int socket, const char *first, const char *second);

/* Leaves the first text in `message` and returns the second, or NULL if there are no more. */
const char *cp_receive_pair(int socket, char message[CP_MESSAGE_BYTES]);
