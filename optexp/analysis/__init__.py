"""From a finished run to the bench: pictures, tolerances and frames."""
