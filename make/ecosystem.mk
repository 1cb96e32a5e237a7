# Clusters, man pages, shell completion and the Debian package.

libcore_la_SOURCES += plugin/cluster.c plugin/cluster.h
