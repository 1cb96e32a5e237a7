/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

typedef enum {
	CP_FEED_CTF,
	/* In a format of source/registry.h. */
	CP_FEED_FILE,
	CP_FEED_LIVE,
} cp_feed_kind;

/* What one reader or source component reads. */
typedef struct {
	cp_feed_kind kind;
	/* Only a CTF trace has several: the folders of its rotated chunks. */
	GPtrArray *paths;
} cp_feed;

/* An empty array that owns its feeds. */
GPtrArray *cp_feeds_new(void);

/* What is read in one go: a table, or the feeds of one timeline. */
typedef struct {
	/* What the user called it, or its first part. */
	char *path;
	/* Of cp_feed. Empty for a table. */
	GPtrArray *feeds;
	/* Whether it is never joined with another into a timeline. */
	gboolean stands_alone;
} cp_input;

void cp_input_free(cp_input *input);

/* Adds to `inputs` what a path holds: one input, or one for each table in a folder. */
gboolean cp_discover(GPtrArray *inputs, const char *path, GError **error);

/* Makes one feed of the CTF folders that are chunks, or copies, of one trace. */
void cp_input_join_chunks(cp_input *input);

/* Text that is equal for such feeds, and for two names of one file. */
char *cp_feed_identity(const cp_feed *feed);

/* The paths in a folder, sorted, without hidden ones. */
GPtrArray *cp_list_folder(const char *folder, GError **error);

/* Makes an input of each labelled recording inside a folder, such as runs/threads=4 in runs. */
void cp_inputs_split_labelled(GPtrArray *inputs);

/* Makes an input of each feed, where an input has several. */
void cp_inputs_split_feeds(GPtrArray *inputs);
