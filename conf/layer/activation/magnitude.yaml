# |u|: the square root of what a camera sees.
name: magnitude
