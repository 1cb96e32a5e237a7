/* SPDX-License-Identifier: MIT */
#include "analysis/queueing/deck.h"

/* A deck of few samples holds each many times, or their order would be far from independent. */
#define LEAST_CARDS 4096

struct cp_deck {
	size_t *cards;
	size_t count;
	size_t dealt;
};

cp_deck *cp_deck_new(size_t count, gboolean is_resampled, gsl_rng *random)
{
	cp_deck *deck = g_new0(cp_deck, 1);

	deck->count = (LEAST_CARDS + count - 1) / count * count;
	deck->cards = g_new(size_t, deck->count);
	for (size_t index = 0; index < count; index++) {
		deck->cards[index] = is_resampled ? gsl_rng_uniform_int(random, count) : index;
	}
	for (size_t index = count; index < deck->count; index++) {
		deck->cards[index] = deck->cards[index - count];
	}
	return deck;
}

void cp_deck_free(cp_deck *deck)
{
	if (deck) {
		g_free(deck->cards);
		g_free(deck);
	}
}

size_t cp_deck_deal(cp_deck *deck, gsl_rng *random)
{
	size_t place = deck->dealt++ % deck->count;
	size_t chosen = place + gsl_rng_uniform_int(random, deck->count - place);
	size_t card = deck->cards[chosen];

	deck->cards[chosen] = deck->cards[place];
	deck->cards[place] = card;
	return card;
}
