# The marker library, and recording, verifying and debugging experiments.
