description: The host's npm registries, or else the one that the guest's npm uses
mirrors-of: npm
