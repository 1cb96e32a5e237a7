# Causal graphs, identification and single what-if queries.

jobs += graph

libcore_la_SOURCES += \
	analysis/graph/encode.c analysis/graph/encode.h \
	analysis/graph/equivalence.c \
	analysis/graph/families.c analysis/graph/families.h \
	analysis/graph/graph.c analysis/graph/graph.h \
	analysis/graph/knowledge.c analysis/graph/knowledge.h \
	analysis/graph/learn.c analysis/graph/learn.h \
	analysis/graph/learner.h \
	analysis/graph/missing.c analysis/graph/missing.h \
	analysis/graph/moments.c analysis/graph/moments.h \
	analysis/graph/order.c \
	analysis/graph/parse.c analysis/graph/parse.h \
	analysis/graph/variables.c analysis/graph/variables.h \
	plugin/jobs/graph.c \
	plugin/learning.c plugin/learning.h \
	report/graph.c report/graph.h
