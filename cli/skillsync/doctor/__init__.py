"""Why an agent does not see something: what each will load, and what is in the way."""
