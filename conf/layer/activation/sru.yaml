# |u|²: what a camera sees.
name: sru
