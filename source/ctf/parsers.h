/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/ctf/metadata.h"

/*
 * Each takes text that ends with a NUL. Parsing fills new metadata, whose types are shared until
 * cp_ctf_resolve(). A trace's identity is new text or NULL, and needs little of the metadata.
 */

gboolean cp_tsdl_parse(cp_ctf_metadata *metadata, const char *text, size_t length, GError **error);
char *cp_tsdl_identity(const char *text, size_t length);

/* CTF 2 is a sequence of JSON objects, each after this byte (RFC 7464). */
#define CP_CTF_SEPARATOR '\036'

gboolean cp_fragments_parse(cp_ctf_metadata *metadata, const char *text, size_t length,
			    GError **error);
char *cp_fragments_identity(const char *text, size_t length);

/*
 * Gives each field a type of its own, with its role, alignment and registers, and each stream class
 * its clock and events. It checks all that the decoder relies on.
 */
gboolean cp_ctf_resolve(cp_ctf_metadata *metadata, GError **error);
