# Critical paths and queueing models.
