/* SPDX-License-Identifier: MIT */
#include "cli/folder/messages.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

gboolean cp_send_pair(int socket, const char *first, const char *second)
{
	g_autoptr(GString) message = g_string_new(first);

	g_string_append(g_string_append_c(message, '\0'), second);
	return send(socket, message->str, MIN(message->len, CP_MESSAGE_BYTES - 2), MSG_NOSIGNAL) >
	       0;
}

const char *cp_receive_pair(int socket, char message[CP_MESSAGE_BYTES])
{
	const ssize_t length = TEMP_FAILURE_RETRY(recv(socket, message, CP_MESSAGE_BYTES - 2, 0));

	if (length <= 0) {
		return NULL;
	}
	message[length] = message[length + 1] = '\0';
	return message + strlen(message) + 1;
}
