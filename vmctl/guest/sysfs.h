/* Small files, such as the kernel's, and waiting for the devices behind them. */
#pragma once

#include <stdbool.h>

/* Replaces the content of @path. */
bool write_text (const char *path, const char *format, ...) __attribute__ ((format (printf, 2, 3)));

/* Calls @is_ready at each of the kernel's device events until it holds. False, with errno set,
 * when the events stop before that. */
bool wait_for_devices (bool (*is_ready) (void *data), void *data);
