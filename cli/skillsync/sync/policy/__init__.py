"""What may be installed: recalls and approvals, and what the registry is told."""
