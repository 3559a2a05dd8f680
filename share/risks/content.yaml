# Traits that a file has by its content, for the rules of project.yaml and disk.yaml.
# docs/disk.md explains the keys. The text is a guest's, so each gap in an expression has a bound,
# which keeps the time of a search in step with the size of the file.

# Machine code for Linux, Windows or macOS.
program:
  holds: ['\A(?:\x7fELF|MZ[\s\S]{0,1000}?PE\x00\x00|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe\x00\x00\x00[\x01-\x09])']

# For Java, WebAssembly, Python or Lua, and Python's pickles, which run code as they are loaded.
bytecode:
  holds: ['\A(?:\xca\xfe\xba\xbe|\x00asm|[\s\S][\x0a-\x0f]\r\n[\x00-\x03]\x00\x00\x00|\x1bL(?:ua|J)|\x80[\x02-\x05][\x95c])']

archive:
  holds: ['\A(?:PK\x03\x04|\x1f\x8b\x08|\xfd7zXZ\x00|BZh[1-9]1AY|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|!<arch>\n|\xed\xab\xee\xdb|hsqs|[\s\S]{257}ustar)']

script:
  holds: ['\A(?:\xef\xbb\xbf)?#!(?!\[)']

downloads-and-runs:
  adds:
    # A pipe into an interpreter that has no program of its own.
    - '\b(?:curl|wget|fetch(?= -))[ \t](?:[^\n;]|(?<=\\)\n){0,300}?\|[ \t]{0,9}(?:(?:sudo|env|doas)(?: -\S{1,20}| \w{1,30}=\S{0,60}){0,4} )?(?:[\w/]{0,20}/)?(?:(?:ba|da|z|k|fi|a)?sh\b(?! -c)|\$SHELL|(?:python[0-9.]{0,4}|perl|ruby|node|php)(?= -(?:\s|$)|[ \t]{0,9}(?:$|[;&)"\x27`>#])))'
    - '(?:\b(?:(?:ba|da|z|k)?sh|eval|source|python[0-9.]{0,4}|perl|ruby|node)|(?<!\S)\.)(?: -\w{1,8}){0,3} \\?["\x27]?(?:\$\(|<\(|`) ?(?:curl|wget)\b'
    # A file that is fetched, and then run or made executable.
    - '\b(?:curl|wget) (?=[^\n;&|]{0,300}?(?:-\w{0,6}[oO]\b|--output|>)|(?<=wget ))[^\n;&|]{1,300}+(?:&&|;|\n)\s{0,20}(?:\\\n\s{0,20})?(?:sudo )?(?:chmod (?:[ua]?\+x|0?7[0-7][0-7])|(?:ba|da|z)?sh [^-\s]|(?:python[0-9.]{0,4}|node|perl|source) /(?:tmp|dev/shm|var/tmp)/|/(?:tmp|dev/shm|var/tmp)/)'
    - '\b(?:eval|exec|Function|runIn\w{3,4}Context|instance_eval|(?:pickle|marshal)\.loads)\s?\(?\s?(?:await\s)?\(?(?:await\s)?(?:[\w.]{0,30}urlopen|requests\.get|httpx\.get|fetch|axios(?:\.get)?|Net::HTTP\.get|URI\.open|__import__\(["\x27](?:urllib|requests)|(?:file_get_contents|open)(?=\(["\x27]https?:))\b'
    - '\b(?:fetch|https?["\x27)]{0,2}\.get)\([^\n]{0,300}?(?:\.then\(\s?eval\b|=>\s?\{?\s?(?:eval|new Function)\()'
    - '(?i:\b(?:iex|invoke-expression) ?["&$ {]{0,5}\([^\n]{0,80}?\b(?:downloadstring|iwr|irm|invoke-webrequest|invoke-restmethod)\b|\b(?:iwr|irm|invoke-webrequest|invoke-restmethod) [^\n|]{0,300}+\| ?(?:iex|invoke-expression)\b)'

reverse-shell:
  adds:
    - '\b(?:ba|da|z|k)?sh(?: -[il]{1,2})? {0,3}[0-2]?(?:>&?|&>|<>?) {0,3}/dev/(?:tcp|udp)/'
    - '/dev/(?:tcp|udp)/[^\n]{1,200}?(?:0[<>]&[1-9]|sh (?:-i )?[0-2]?<&[0-9]|while read)'
    - '\b(?:nc|ncat|netcat)(?:\.\w{1,12})? (?:[^\n|;]{0,100}? )?(?:-[a-z]{0,4}[ec]|--(?:sh-)?exec) ["\x27]?(?:[\w/]{0,20}/)?(?:(?:ba|da|z|k)?sh|cmd)\b'
    - '\b(?:ba|da|z|k)?sh -i\b[^\n|]{0,40}+\| ?(?:nc|ncat|netcat|telnet|openssl)\b'
    - '\b(?:nc|ncat|netcat|telnet|openssl s_client) [^\n|]{1,100}+\| ?(?:[\w/]{0,20}/)?(?:ba|da|z|k)?sh\b'
    - '\bsocat [^\n]{0,200}?(?i:exec|system):["\x27]?(?:[\w/]{0,20}/)?(?:ba|da|z|k)?sh\b'
    # In a program: a connection, and then a shell on it.
    - '\b(?:connect|create_connection|createConnection|fsockopen|TCPSocket\.(?:new|open)|net\.Dial|new (?:net\.)?Socket) ?\([\s\S]{0,400}?(?:\bpty\.spawn\(|["\x27](?:/usr)?/bin/(?:ba|da|z)?sh(?: -i[^"\x27\n]{0,40}["\x27]|["\x27](?!\s?,\s?\[?["\x27]-c))|["\x27](?:ba)?sh["\x27]\s?,\s?\[?["\x27]-i)'
    - '\bspawn\(["\x27](?:/bin/)?(?:ba|z)?sh["\x27][\s\S]{0,300}?\.connect\([\s\S]{0,200}?\.pipe\(\w{1,20}\.stdin'

# It decodes something and runs the result.
obfuscated:
  adds:
    - '\b(?:base(?:64|32) (?:-\w{0,2}[dD]\w{0,2}|--decode)|xxd -r|openssl (?:enc|base64)[^\n|]{0,60}? -d|rev(?= ?\|))[^\n;]{0,200}?\| ?(?:sudo )?(?:[\w/]{0,20}/)?(?:(?:ba|da|z|k)?sh|python[0-9.]{0,4}(?! -[mc])|perl|node)\b'
    - '\b(?:eval|(?:ba|da|z|k)?sh -c|source) \\?["\x27]?(?:\$\(|<\(|`)[^\n)]{0,1000}?\b(?:base(?:64|32) (?:-[dD]|--decode)|xxd -r)'
    - '(?:\\x[0-9a-fA-F]{2}|\\[0-7]{3})["\x27] ?\| ?(?:ba|da|z)?sh\b'
    - '(?:(?<![\w.])(?:eval|exec|Function|system|assert(?=\(base64_))|\b(?:execSync|runIn\w{3,4}Context|instance_eval|os\.system|os\.popen|_compile|(?:window|global|globalThis|cp|child_process["\x27)]{0,2})\.(?:eval|exec)))\s?\(\s{0,20}(?:[\w.]{1,30}\(\s?){0,2}(?:atob\(|unescape\(|String\.fromCharCode\(|Buffer\.from\([^\n]{1,2000}?["\x27](?:base64|hex)|[\w.]{0,20}(?:b(?:16|32|64|85)decode|a85decode|decodebytes|unhexlify|fromhex|decompress|decrypt|(?:inflate|gunzip)Sync)\(|(?:marshal\.loads|codecs\.decode|base64_decode|gzinflate|gzuncompress|str_rot13|decode_base64|Base64\.\w{0,10}decode64)\(|__import__\(["\x27](?:base64|zlib|marshal|codecs|binascii)|["\x27]{2}\.join\(\[?(?:chr\(|map\(chr)|b?["\x27](?:\\x[0-9a-fA-F]{2}){8})'
    - '\b(?:b64decode\(|atob\(|Buffer\.from\()b?["\x27][A-Za-z0-9+/=]{24,4000}+["\x27][\s\S]{0,120}?(?<![\w.])(?:eval|exec|execSync|new Function)\('
    - '\brequire\(\s?(?:atob\(|Buffer\.from\(|["\x27](?:\\x[0-9a-fA-F]{2}){2})'
    - '(?i:\b(?:powershell|pwsh)(?:\.exe)? [^\n]{0,80}?-e(?:nc|ncodedcommand)? [a-z0-9+/]{20})'
    # The names that JavaScript obfuscators give.
    - '\b_0x[0-9a-f]{4,6}\b(?:[^\n]{0,60}?\b_0x[0-9a-f]{4,6}\b){3}'

# It reads keys, or the whole environment, in a file that also sends something.
sends-secrets:
  adds:
    - '(?:~|HOME\}?["\x27]?|/root|/home/[\w.*-]{1,32})/\.(?:ssh(?:/id_[\w*-]{1,20}+(?!\.pub)|/\*|/?(?=[\s"\x27]{1,3}[|~]))|aws\b|gnupg\b|netrc\b|git-credentials|kube/config|docker/config\.json|config/(?:gcloud|gh)\b|npmrc\b|pypirc\b|claude/\.credentials|codex/auth)'
    - '(?:homedir\(\)|home\(\)|HOME\b|expanduser\(|Dir\.home|UserHomeDir\(\)|home_dir\(\)|\bhome\b)[^\n]{0,40}?["\x27/]\.(?:ssh["\x27/][^\n]{0,8}?id_|aws\b|gnupg\b|git-credentials|npmrc["\x27]\))'
    - '\b(?:cat|base64|tar|cp)\b[^\n|]{0,40}? /etc/shadow\b|[@<] ?/etc/(?:shadow|passwd)\b'
    - '(?:\b(?:env|printenv)|\bcat (?:\S{0,40}/)?\.env\S{0,12}|/proc/\w{1,9}/environ) ?\|(?:[^\n|]{0,60}+\|){0,3} ?(?:curl|wget|nc|ncat|socat)\b'
    - '\b(?:curl|wget) [^\n]{0,300}?(?:(?:\$\(|`|<\()(?:env|printenv|cat (?:\S{0,40}/)?\.env)\b(?! \w)|(?:@|-T |--upload-file |--post-file[= ])(?:\S{0,40}/)?\.env\b|[?&]\w{1,20}=\$\{\{ ?secrets\.|(?:-d|--data[\w-]{0,10}) ["\x27]?(?:\w{1,20}=)?\$(?:\{\{ ?secrets\.|\{?\w{0,30}(?:TOKEN|SECRET|_KEY)))'
    - '\b(?:JSON\.stringify|URLSearchParams|querystring\.stringify)\((?:\{[^\n{}]{0,80}?)?process\.env\s?[,)}]|\b(?:body|data|json):\s?process\.env\s?[,}]'
    - '(?:\b(?:json\.dumps|urlencode|str|repr)\(|\b(?:data|json|params)=)(?:\{[^\n{}]{0,40}?)?(?:dict\()?os\.environ(?:\.copy\(\))?[,)}]'
    - '\bENV\.to_h(?:ash)?\.to_(?:json|s)|\b(?:JSON\.(?:dump|generate)|post_form)\([^\n]{0,100}?\bENV(?:\.to_h(?:ash)?)?\)|\b(?:strings\.Join|json\.Marshal)\(os\.Environ\(\)|\bjson_encode\((?:\$_ENV|getenv\(\))\)|\btoJSON\(secrets\)'
  holds:
    - '\b(?:curl|wget) [^\n]{0,300}?(?:(?<!\S)-[a-zA-Z]{0,4}[dFT]\b|--(?:data|form|upload-file|post-|json)|\$\(|=\$)|\| ?(?:nc|ncat|socat|mail|sendmail) |\b(?:nc|ncat) [^\n<]{1,80}+<|/dev/tcp/|\bscp (?!-i)[^\n]{0,100}?/\.(?:ssh|aws)'
    - '\b(?:fetch|urlopen|sendBeacon|post_form|curl_exec|sendall)\(|\b(?:requests|httpx|axios|https?)["\x27)]{0,2}\.(?:post|put|get|request|Post|PostForm|Get|NewRequest)\(|\bNet::HTTP\b|\bHTTPS?Connection\(|\breqwest::|\bdns\.(?:resolve|lookup)'

# Text that reads otherwise than it acts: controls of direction, Unicode tags, a run of variation
# selectors or of zero-width characters, and an invisible character inside or as a name.
hidden-characters:
  adds:
    - '\xe2\x80[\xad\xae]'
    - '(?:\xe2\x80[\xaa\xab]|\xe2\x81[\xa6-\xa8])[\x20-\x7e]{0,80}?(?:\*/|//|[;{}]\s)'
    # The flags of England, Scotland and Wales are a black flag and five tags.
    - '(?:\xf3\xa0[\x80\x81][\x80-\xbf]){7}'
    - '(?:\xef\xb8[\x80-\x8f]|\xf3\xa0[\x84-\x87][\x80-\xbf]){4}'
    - '(?:\xe2\x80[\x8b-\x8d]|\xe2\x81[\xa0-\xa4]|\xef\xbb\xbf){4}'
    - '(?<=\w)(?:\xe2\x80[\x8b-\x8d]|\xe2\x81[\xa0-\xa4]|\xef\xbb\xbf){1,3}[\w("\x27]'
    - '(?<=[\x20-\x7e])(?:\xe3\x85\xa4|\xef\xbe\xa0)(?=[\x20-\x7e])'
  holds: ['\A[^\x00]{0,4000}+(?!\x00)']

# Code that follows more blanks than a screen is wide or high.
padded:
  adds:
    - '(?<![ \t])[ \t]{300,}+[^\s|#*/\\][^\n]{0,200}?[(|=]'
  holds: ['\A[^\x00]{0,4000}+(?!\x00)']

# It writes to a place from which the system or a shell starts things, or that lets someone in.
persists:
  adds:
    - '(?:>>?|\btee(?: -a)?) ?["\x27]?(?:(?:~|\$\{?HOME\}?["\x27]?|/root|/home/[\w.-]{1,32})/\.(?:(?:bash|zsh)rc|(?:bash_|z)?profile|zshenv|ssh/(?:authorized_keys|config|rc)|config/(?:autostart|systemd)/|gitconfig|claude/)|/etc/(?:cron|sudoers|ld\.so\.preload|profile|rc\.local|passwd|shadow)|\.git/(?:hooks/|config))'
    - '\| ?crontab -(?!l)'
    - '\b(?:appendFile|writeFile)(?:Sync)?\([^\n]{0,100}?(?:\.(?:bashrc|zshrc|bash_profile)|authorized_keys|\.git/hooks/)'
    - '\bopen\([^\n]{0,100}?(?:\.(?:bashrc|zshrc|bash_profile|profile)|authorized_keys|\.git/hooks/[\w-]{1,30})["\x27]\){0,2}, ?["\x27][aw]'
    - '\bgit config (?:--\w{1,9} ){0,2}(?i:core\.(?:fsmonitor|sshcommand)|url\.\S{1,200}\.insteadof) |\bgit config --(?:global|system) (?i:core\.hookspath)'
    - '\bchmod (?:[ug]?\+s|[46][0-7]{3}) '

destroys:
  adds:
    - '\brm -(?:rf|fr|r -f) (?:--no-preserve-root )?["\x27]?(?:/|~/?|\$\{?HOME\}?["\x27]?/?)\*?(?=["\x27]?(?:\s|;|$))'
    - '\bdd [^\n]{0,80}?of=/dev/(?:sd|nvme|vd)|:\(\) ?\{ ?: ?\| ?: ?& ?\}'
    - '\b(?:rmtree|rmSync|RemoveAll)\((?:os\.homedir\(\)|Path\.home\(\)|os\.path\.expanduser\(["\x27]~/?["\x27]\)|["\x27]/["\x27])\s?[,)]'

mines:
  adds: ['\bstratum[12]?\+(?:tcp|ssl|tls)://\w|\bxmrig [^\n]{0,100}?(?:-o|--url|--donate-level)\b']
