/* SPDX-License-Identifier: MIT */
#include "analysis/kernel/event.h"

/* Addresses and ports are left out, since a router may rewrite them. */
uint64_t cp_packet_key(const cp_packet *packet)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
	uint64_t numbers = (uint64_t)packet->sequence << 32 | packet->acknowledgement;

	return (numbers * golden_ratio + packet->flags) * golden_ratio;
}
