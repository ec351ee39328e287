"""An author's own files: starting, fixing, publishing and exporting them."""
