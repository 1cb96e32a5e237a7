/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/ctf/metadata.h"

/* The file `metadata` of a CTF trace: plain or in packets, TSDL or JSON. Errors are CP_CTF_ERROR.
 */

cp_ctf_metadata *cp_ctf_metadata_read(const char *folder, GError **error);
/* The same for the file's bytes. `folder` is only for messages. */
cp_ctf_metadata *cp_ctf_metadata_parse(const char *folder, const void *bytes, size_t size,
				       GError **error);

/* What the folders of one trace have in common, as new text; or NULL. */
char *cp_ctf_identity(const char *folder);
