import('i18n').gettext('vmctl', preset: 'glib')
