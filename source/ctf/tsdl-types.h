/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/ctf/tokens.h"

/* The declarations of types in TSDL. After a failure they give a type that means nothing. */

typedef struct {
	cp_tokens tokens;
	cp_ctf_metadata *metadata;
	/* For each open brace, NULL or a table from a name such as "struct a" to its type. */
	GPtrArray *scopes;
	size_t depth;
	GString *scratch;
} cp_tsdl_parser;

void cp_tsdl_enter(cp_tsdl_parser *parser);
void cp_tsdl_leave(cp_tsdl_parser *parser);

cp_ctf_type *cp_tsdl_type(cp_tsdl_parser *parser);
/* Takes a typealias or a typedef with its semicolon, if one comes next. */
gboolean cp_tsdl_accept_alias(cp_tsdl_parser *parser);
cp_ctf_order cp_tsdl_order(cp_tokens *tokens);
/* What cp_tokens_text() gives, kept in the metadata. */
const char *cp_tsdl_text(cp_tsdl_parser *parser);
