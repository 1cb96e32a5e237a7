# The manual and the Debian package.

dist_doc_DATA = \
	docs/architecture.md \
	docs/clusters.md \
	docs/compare.md \
	docs/debug.md \
	docs/effects.md \
	docs/explain.md \
	docs/fuzzing.md \
	docs/graph.md \
	docs/guide-regressions.md \
	docs/guide-settings.md \
	docs/guide-slow.md \
	docs/guide-tuning.md \
	docs/imports.md \
	docs/inputs.md \
	docs/install.md \
	docs/markers.md \
	docs/mechanism.md \
	docs/method.md \
	docs/model.md \
	docs/postgresql.md \
	docs/trace-formats.md \
	docs/prune.md \
	docs/rank.md \
	docs/rank.png \
	docs/readers.md \
	docs/record.md \
	docs/regress.md \
	docs/relate.md \
	docs/reports.md \
	docs/samples.md \
	docs/speed.md \
	docs/tables.md \
	docs/trace-compass.md \
	docs/tune.md \
	docs/verify.md \
	docs/waits.md

EXTRA_DIST += \
	examples/orders.c \
	debian/causalperf.docs \
	debian/causalperf.install \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/libcausalperf-mark-dev.install \
	debian/libcausalperf-mark1.install \
	debian/rules \
	debian/source/format \
	scripts/draw-pictures
