# A perfect bench.
{}
