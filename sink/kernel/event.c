/* SPDX-License-Identifier: MIT */
#include "sink/kernel/event.h"

#include <arpa/inet.h>
#include <string.h>

/* Addresses and ports are left out, since a router may rewrite them. */
uint64_t cp_packet_key(const cp_packet *packet)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
	uint64_t numbers = (uint64_t)packet->sequence << 32 | packet->acknowledgement;

	return (numbers * golden_ratio + packet->flags) * golden_ratio;
}

static struct in6_addr to_ipv6(const cp_address *end)
{
	struct in6_addr address;

	memcpy(&address, end->address, sizeof(address));
	return address;
}

gboolean cp_address_is_loopback(const cp_address *end)
{
	struct in6_addr address = to_ipv6(end);

	return IN6_IS_ADDR_LOOPBACK(&address) ||
	       (IN6_IS_ADDR_V4MAPPED(&address) && end->address[12] == IN_LOOPBACKNET);
}

char *cp_address_to_text(const cp_address *end)
{
	struct in6_addr address = to_ipv6(end);
	char text[INET6_ADDRSTRLEN];

	if (IN6_IS_ADDR_V4MAPPED(&address)) {
		return g_strdup_printf("%s:%u",
				       inet_ntop(AF_INET, &end->address[12], text, sizeof(text)),
				       end->port);
	}
	return g_strdup_printf("[%s]:%u", inet_ntop(AF_INET6, &address, text, sizeof(text)),
			       end->port);
}
