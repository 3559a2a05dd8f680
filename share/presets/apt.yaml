description: The template's Debian mirrors
mirrors-of: apt
