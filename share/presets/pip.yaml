description: The host's Python package indexes, or else the one that the guest's pip uses
mirrors-of: pip
