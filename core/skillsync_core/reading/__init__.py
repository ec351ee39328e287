"""The one reader: which packages a tree holds, what is in each, and what of it may leave this machine.

`reader.py` is the way in. `search.py` finds the packages, `gate.py` decides what is private, and `files.py` and
`including.py` read a package with what it needs from around it.
"""
