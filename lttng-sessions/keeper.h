/* SPDX-License-Identifier: MIT */
#pragma once

/*
 * The helper between the command and a server. Whatever the server starts stays its descendant,
 * even a daemon, and it stops them all once its input ends, as happens if the command is killed.
 * It exits with the server's status, once no descendant is left.
 */
#define CP_KEEPER "server-keeper"

/*
 * It starts the server on reading a size_t and a GVariant of that size: the microseconds that the
 * server has between SIGTERM and SIGKILL, its words, and its environment.
 */
#define CP_KEEPER_ORDER_TYPE "(xaayaay)"
#define CP_KEEPER_ORDER_FORMAT "(x^aay^aay)"
