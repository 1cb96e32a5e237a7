/* SPDX-License-Identifier: MIT */
#include "analysis/requests/messages.h"

/* Where Linux starts the ports that it gives to clients. */
#define FIRST_EPHEMERAL_PORT 32768

/* Every host has a loopback of its own. */
static char *route_key(const cp_socket *socket, const cp_address *from, const cp_address *to)
{
	g_autofree char *source = cp_address_to_text(from);
	g_autofree char *destination = cp_address_to_text(to);

	return g_strdup_printf("%zu %s %s",
			       cp_address_is_loopback(from) ? socket->user->program->host + 1 : 0,
			       source, destination);
}

/* Ports are used again, so a socket pairs with the latest one of the opposite route. */
static void pair_by_address(const GPtrArray *sockets)
{
	g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (int pass = 0; pass < 2; pass++) {
		for (size_t index = 0; index < sockets->len; index++) {
			cp_socket *socket = sockets->pdata[index];
			g_autofree char *back = NULL;
			cp_socket *other;

			if (!socket->has_addresses || socket->peer) {
				continue;
			}
			back = route_key(socket, &socket->remote, &socket->local);
			other = g_hash_table_lookup(latest, back);
			if (other && !other->peer) {
				other->peer = socket;
				socket->peer = other;
			} else if (pass == 1) {
				/* A duplicate of a descriptor that is already paired. */
				socket->peer = other;
			}
			g_hash_table_insert(
				latest, route_key(socket, &socket->local, &socket->remote), socket);
		}
	}
}

static void pair_by_wakeup(const GPtrArray *sockets)
{
	for (size_t index = 0; index < sockets->len; index++) {
		cp_socket *socket = sockets->pdata[index];

		if (!socket->peer && socket->votes > 0) {
			socket->peer = socket->likely_peer;
		}
	}
	for (size_t index = 0; index < sockets->len; index++) {
		cp_socket *socket = sockets->pdata[index];

		if (socket->peer && !socket->peer->peer) {
			socket->peer->peer = socket;
		}
	}
}

static cp_socket_side find_side(const cp_socket *socket)
{
	gboolean is_local_fixed = socket->local.port < FIRST_EPHEMERAL_PORT;
	gboolean is_remote_fixed = socket->remote.port < FIRST_EPHEMERAL_PORT;

	if (socket->side != CP_SOCKET_UNKNOWN) {
		return socket->side;
	}
	if (socket->peer && socket->peer->side != CP_SOCKET_UNKNOWN) {
		return socket->peer->side == CP_SOCKET_CLIENT ? CP_SOCKET_SERVER : CP_SOCKET_CLIENT;
	}
	if (socket->has_addresses && is_local_fixed != is_remote_fixed) {
		return is_local_fixed ? CP_SOCKET_SERVER : CP_SOCKET_CLIENT;
	}
	return CP_SOCKET_UNKNOWN;
}

void cp_pair_sockets(cp_activity *activity)
{
	pair_by_address(activity->sockets);
	pair_by_wakeup(activity->sockets);
	for (size_t index = 0; index < activity->sockets->len; index++) {
		cp_socket *socket = activity->sockets->pdata[index];

		socket->side = find_side(socket);
	}
}
