# HTML, Trace Compass, man pages, packages and clusters.
