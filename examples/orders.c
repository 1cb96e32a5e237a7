/* SPDX-License-Identifier: MIT */
/*
 * Usage: orders [BUCKETS [line|block]]
 *
 * The program that the guides measure. It totals orders by customer in a hash table, and writes a
 * receipt for each. Too few buckets make long chains, and too many take time to clear. Built with
 * -DAUDIT, it has a regression.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough for some tens of milliseconds. */
#define ORDER_COUNT 60000
#define CUSTOMER_COUNT 20000
#define DEFAULT_BUCKET_COUNT 16384

#ifdef AUDIT
#define CHECKSUM_ROUNDS 400
#else
#define CHECKSUM_ROUNDS 40
#endif

typedef struct customer {
	struct customer *next;
	uint32_t id;
	uint32_t total;
} customer;

static customer customers[CUSTOMER_COUNT];

static customer *find_customer(customer **bucket, uint32_t id)
{
	for (customer *known = *bucket; known; known = known->next) {
		if (known->id == id) {
			return known;
		}
	}
	customers[id] = (customer){*bucket, id, 0};
	*bucket = &customers[id];
	return *bucket;
}

/* Marsaglia's xorshift. */
static uint32_t checksum(uint32_t value)
{
	for (int round = 0; round < CHECKSUM_ROUNDS; round++) {
		value ^= value << 13;
		value ^= value >> 17;
		value ^= value << 5;
	}
	return value;
}

static void take_order(customer **buckets, size_t bucket_count, uint32_t order)
{
	const uint32_t id = (uint32_t)rand() % CUSTOMER_COUNT;
	customer *buyer = find_customer(&buckets[id % bucket_count], id);

	buyer->total += order;
	printf("%u %u\n", buyer->id, checksum(buyer->total));
}

int main(int argc, char **argv)
{
	const size_t bucket_count = argc > 1 ? strtoul(argv[1], NULL, 10) : DEFAULT_BUCKET_COUNT;
	customer **buckets = bucket_count ? calloc(bucket_count, sizeof(void *)) : NULL;

	if (!buckets) {
		fputs("Usage: orders [BUCKETS [line|block]]\n", stderr);
		return EXIT_FAILURE;
	}
	explicit_bzero(buckets, bucket_count * sizeof(void *));
	setvbuf(stdout, NULL, argc > 2 && strcmp(argv[2], "line") == 0 ? _IOLBF : _IOFBF, BUFSIZ);
	for (uint32_t order = 0; order < ORDER_COUNT; order++) {
		take_order(buckets, bucket_count, order);
	}
	free(buckets);
	return EXIT_SUCCESS;
}
