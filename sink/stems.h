/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/pairs.h"

/*
 * What a name says of a span of work. This takes more habits of naming than cp_pair_side_of(),
 * whose pairs become columns unasked, since here the user or the events confirm the guess.
 */
typedef struct {
	/* An event without any such word is an entry, since `x` may go with `x_done`. */
	cp_pair_side side;
	/* Whether the word means nothing else: `begin` or `exit`, but not `send` or `close`. */
	gboolean is_certain;
	/* The name without that word: `shop:request` of shop:request_begin. */
	char *text;
	/* Whether the text is a span's own name, in which a colon ends no provider. */
	gboolean is_whole;
} cp_stem;

cp_stem cp_stem_of(const char *event_name);
/* The same for a class, whose format may have said which side it is. */
cp_stem cp_stem_of_class(const cp_event_class *class);
void cp_stem_clear(cp_stem *stem);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_stem, cp_stem_clear)

/* Whether a pattern names it, with or without its provider. */
gboolean cp_stem_matches(const cp_stem *stem, const char *pattern);

/*
 * Whether one of `words`, each with a space on both sides, is a word of the name after its
 * provider. Words end at punctuation, and where a capital follows a small letter.
 */
gboolean cp_name_has_word(const char *name, const char *words);
