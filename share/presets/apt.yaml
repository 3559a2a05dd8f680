description: Downloads from the template's Debian mirrors
mirrors-of: apt
