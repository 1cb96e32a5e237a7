/* SPDX-License-Identifier: MIT */
#pragma once

#include "lttng-sessions/recipe.h"

/*
 * Remembers what builds have made. A build is kept if it wrote a file that the command or the
 * server names after all the build's options, as prog-{level}, and no other file that they name.
 * Any other may have been overwritten by the next.
 */
typedef struct cp_products cp_products;

/* Borrows the recipe. */
cp_products *cp_products_new(const cp_recipe *recipe);
void cp_products_free(cp_products *products);

/* Call these around a build. `key` stands for the values of the build's options. */
void cp_products_expect(cp_products *products, const cp_config *config);
void cp_products_note(cp_products *products, const cp_config *config, const char *key);

/* Whether that build was kept, and its files are as it left them. */
gboolean cp_products_have(const cp_products *products, const char *key);

/* Whether builds over these options look as if they will be kept. */
gboolean cp_products_look_separate(const cp_recipe *recipe, const cp_config *config);
