"""Studies: labelled rows of jobs, and the table and figure that they give."""
