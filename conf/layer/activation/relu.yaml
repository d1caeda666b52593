# max(Re u, 0), after an interferometric read-out.
name: relu
