"""What two changes of one text give. A pull, a refresh and the catalog's editor all go by this."""
