/* For g-ir-scanner alone: what bindings must know that the C types don't say. */

/**
 * vmctl_client_new:
 * @home: (nullable) (type filename):
 */

/**
 * vmctl_client_set_progress:
 * @func: (nullable) (scope notified) (closure user_data) (destroy destroy):
 */

/**
 * vmctl_client_start:
 *
 * Returns: (transfer full):
 */

/**
 * vmctl_client_exec:
 *
 * Returns: (transfer full):
 */

/**
 * vmctl_client_attach:
 *
 * Returns: (transfer full):
 */

/**
 * vmctl_client_allow:
 * @rules: (array zero-terminated=1):
 */

/**
 * vmctl_client_deny:
 * @rules: (array zero-terminated=1):
 */

/**
 * vmctl_client_read_log:
 * @func: (scope call) (closure user_data):
 */

/**
 * vmctl_client_replay:
 * @func: (scope call) (closure user_data):
 */

/**
 * vmctl_client_warm_agent:
 * @idle: (nullable):
 */

/**
 * vmctl_client_check:
 * @agent: (nullable):
 */

/**
 * vmctl_client_prune:
 * @older_than: (nullable):
 * @max_size: (nullable):
 */

/**
 * vmctl_client_diff:
 * @only: (nullable):
 * @engine: (nullable):
 */

/**
 * vmctl_client_undo:
 * @paths: (nullable) (array zero-terminated=1):
 */

/**
 * vmctl_client_redo:
 * @paths: (nullable) (array zero-terminated=1):
 */

/**
 * vmctl_client_apply:
 * @paths: (nullable) (array zero-terminated=1):
 */

/**
 * vmctl_client_list_versions:
 * @folder: (nullable) (type filename):
 */

/**
 * vmctl_client_verify:
 * @digest: (nullable):
 */

/**
 * vmctl_client_input:
 * @words: (array zero-terminated=1):
 */

/**
 * vmctl_client_eval:
 * @options: (nullable):
 */

/**
 * vmctl_client_capture:
 * @input: (nullable):
 */

/**
 * vmctl_options_set_agent:
 * @agent: (nullable):
 */

/**
 * vmctl_options_set_command:
 * @argv: (nullable) (array zero-terminated=1):
 */

/**
 * vmctl_process_wait:
 * @status: (out):
 */

/**
 * vmctl_terminal_filter_feed:
 * @data: (array length=size):
 */

/**
 * vmctl_client_resume:
 *
 * Returns: (transfer full):
 */

/**
 * vmctl_client_login_agent:
 *
 * Returns: (transfer full):
 */

/**
 * vmctl_client_edit_agent:
 *
 * Returns: (transfer full):
 */
