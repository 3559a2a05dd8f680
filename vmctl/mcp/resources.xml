<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/vmctl">
    <file>tools.json</file>
  </gresource>
</gresources>
