function __vmctl_candidates
    set -l begun (commandline -ct)
    vmctl --complete (commandline -opc)[2..-1] "$begun" 2>/dev/null
end
complete -c vmctl -f -n 'count (__vmctl_candidates) >/dev/null' -a '(__vmctl_candidates)'
