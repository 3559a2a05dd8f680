/* What vmctl-import and its caller agree on.
 *
 * usage: vmctl-import qcow2|raw */
#pragma once

/* Inside its jail: the image, an empty file system to fill, vmctl's own files, and the results. */
#define IMPORTER_IMAGE "/image"
#define IMPORTER_DISK "/disk.raw"
#define IMPORTER_IN "/in"
#define IMPORTER_OUT "/out"

/* The first character of each line of its standard output. */
#define IMPORTER_STEP '>'
#define IMPORTER_PROBLEM '!'
