/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/window-set.h"

/* Open windows by key, to find the one that a later event means. */
typedef struct cp_matching cp_matching;

cp_matching *cp_matching_new(cp_window_set *window_set);
/* Drops the windows that are left, as unfinished. */
void cp_matching_free(cp_matching *matching);

void cp_matching_add(cp_matching *matching, const char *key, cp_window *window);
/* Call it before the window ends. */
void cp_matching_remove(cp_matching *matching, cp_window *window);

/*
 * Among the windows with this key (NULL for any): the latest of the event's thread, else the only
 * one of its process, else the only one. NULL if that leaves none or several.
 */
cp_window *cp_matching_find(const cp_matching *matching, const char *key, const cp_event *event);

/* Drops the window with this key that the event's thread, or its process, left unfinished. */
void cp_matching_supersede(cp_matching *matching, const char *key, const cp_event *event,
			   cp_scope scope);

/* The latest window with this key, whoever began it, or NULL. */
cp_window *cp_matching_latest(const cp_matching *matching, const char *key);
