/* SPDX-License-Identifier: MIT */
#pragma once

#include <string.h>

#include "source/ctf/metadata.h"

/*
 * The tokens of TSDL, the language of CTF 1.8 metadata. After a failure there is only
 * CP_TOKEN_END, so a parser need not check each step.
 */

typedef enum {
	CP_TOKEN_END,
	CP_TOKEN_WORD,
	CP_TOKEN_NUMBER,
	CP_TOKEN_QUOTED,
	CP_TOKEN_SIGN,
} cp_token_kind;

typedef struct {
	/* The whole text, which ends with a NUL. */
	const char *text;
	const char *text_end;
	cp_token_kind kind;
	const char *start;
	size_t length;
	/* CP_CTF_ERROR_CUT, without a message, if the text ended too soon. */
	GError *error;
} cp_tokens;

cp_tokens cp_tokens_start(const char *text, size_t length);
void cp_tokens_next(cp_tokens *tokens);
/* Says that the present token is not the `expected` thing. */
void cp_tokens_fail(cp_tokens *tokens, const char *expected);

static inline gboolean cp_tokens_is(const cp_tokens *tokens, const char *spelling)
{
	return tokens->length == strlen(spelling) &&
	       memcmp(tokens->start, spelling, strlen(spelling)) == 0;
}

static inline gboolean cp_tokens_accept(cp_tokens *tokens, const char *spelling)
{
	if (!cp_tokens_is(tokens, spelling)) {
		return FALSE;
	}
	cp_tokens_next(tokens);
	return TRUE;
}

static inline void cp_tokens_expect(cp_tokens *tokens, const char *spelling)
{
	if (!cp_tokens_accept(tokens, spelling)) {
		cp_tokens_fail(tokens, spelling);
	}
}

/* Whether a list in braces has more. Otherwise its closing brace has been taken. */
static inline gboolean cp_tokens_goes_on(cp_tokens *tokens)
{
	if (tokens->kind != CP_TOKEN_END && !cp_tokens_is(tokens, "}")) {
		return TRUE;
	}
	cp_tokens_expect(tokens, "}");
	return FALSE;
}

/* A negative number keeps its bits. */
uint64_t cp_tokens_number(cp_tokens *tokens);
/* Quoted text, or words with dots between them. */
void cp_tokens_text(cp_tokens *tokens, GString *text);
/* Its position in the NULL-terminated list, for a word, number or quoted text that must be there.
 */
size_t cp_tokens_choice(cp_tokens *tokens, const char *const *choices);
gboolean cp_tokens_boolean(cp_tokens *tokens);
/* Passes over a value that is of no use here. */
void cp_tokens_skip_value(cp_tokens *tokens);
