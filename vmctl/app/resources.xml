<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/vmctl">
    <file alias="icons/scalable/apps/vmctl.svg">vmctl.svg</file>
    <file>style.css</file>
  </gresource>
</gresources>
