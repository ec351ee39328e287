"""All use of git: starting it, asking about the user's checkouts, and fetching from other repositories."""
